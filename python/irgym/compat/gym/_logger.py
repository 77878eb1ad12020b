"""The names of `gym.logger`."""

import logging

DEBUG, INFO, WARN, ERROR, DISABLED = logging.DEBUG, logging.INFO, logging.WARNING, logging.ERROR, logging.CRITICAL

_logger = logging.getLogger("gym")
set_level, debug, info, warn, error = _logger.setLevel, _logger.debug, _logger.info, _logger.warning, _logger.error
