"""The level of a script's own logs. irgym writes none through `logging`."""

import logging
import os
import sys

_VARIABLE = "COMPILER_GYM_DEBUG"


def get_debug_level() -> int:
    return max(int(os.environ.get(_VARIABLE) or 0), 0)


def set_debug_level(level: int) -> None:
    os.environ[_VARIABLE] = str(level)


def get_logging_level() -> int:
    """`logging.ERROR` at debug level 0, and one lower at each level above."""
    return max(logging.ERROR - 10 * get_debug_level(), logging.DEBUG)


def init_logging(level: int = logging.INFO, logger: logging.Logger | None = None) -> None:
    """Sends a logger, by default the root, to standard output."""
    logger, handler = logger or logging.getLogger(), logging.StreamHandler(sys.stdout)
    handler.setFormatter(logging.Formatter("%(asctime)s %(name)s: %(message)s"))
    logger.addHandler(handler)
    logger.setLevel(level)
