"""What irgym raises. Where one of Python's own exceptions fits, the error is that too."""

import os
import sys
import warnings
from pathlib import Path

import gymnasium


class Error(Exception):
    """The base of them all. The first line says what failed, and the others say why."""

    # KeyError would show the message's repr.
    __str__ = Exception.__str__


class UsageError(Error, ValueError):
    """An argument is wrong: an action, a pipeline, a command or an option."""


class UnknownNameError(UsageError, KeyError):
    """There is no space, reward, flag or dataset of that name."""


class ResetNeededError(Error, gymnasium.error.ResetNeeded):
    """The env has no episode."""


class InputError(Error, ValueError):
    """A program or another file cannot be used."""


class MissingFileError(InputError, FileNotFoundError):
    """A file does not exist."""


class PluginError(Error):
    """A plugin was refused, failed, trapped or went past a limit."""


class DeniedError(PluginError):
    """A plugin needs a capability that has not been granted."""


class CommandError(Error):
    """A build or run command failed or timed out."""


class LlvmError(Error):
    """LLVM crashed, hung or ran out of memory. The env is at its last good state."""

    reproducer: Path | None = None
    """The module on which it happened. The message has the command that shows it."""


class CrashError(LlvmError):
    """LLVM crashed, or stopped with a fatal error."""


class HangError(LlvmError, TimeoutError):
    """LLVM ran past the timeout."""


class OutOfMemoryError(LlvmError, MemoryError):
    """The worker went past `worker_memory`, or the machine had no more memory for it."""


class MachineError(Error, OSError):
    """The machine lacks something: a tool, disk space, a permission."""


class IrgymWarning(UserWarning):
    """Something will work, but perhaps not as intended."""


_BY_KIND: dict[str, type[BaseException]] = {
    "Usage": UsageError,
    "Input": InputError,
    "Plugin": PluginError,
    "Denied": DeniedError,
    "Command": CommandError,
    "Crash": CrashError,
    "Timeout": HangError,
    "Memory": OutOfMemoryError,
    "Interrupted": KeyboardInterrupt,
    "System": MachineError,
}


# The extension module calls the functions below.


def _from_native(kind: str, message: str, reproducer: Path | None) -> BaseException:
    error = _BY_KIND.get(kind, Error)(message)
    if isinstance(error, LlvmError):
        error.reproducer = reproducer
    return error


def _warn(message: str) -> None:
    package = os.path.dirname(__file__) + os.sep
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, IrgymWarning, stacklevel=level)


def _log(plugin: str, text: str) -> None:
    print(f"[{plugin}] {text}", file=sys.stderr)


def _print(text: str) -> None:
    sys.stderr.write(text)
