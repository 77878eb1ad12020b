"""Where scripts keep their files. CompilerGym's environment variables move each place."""

import contextlib
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from irgym._benchmark import PathLike


def runfiles_path(relpath: PathLike) -> Path:
    """A path from the folder that packages are installed in."""
    return _place("COMPILER_GYM_RUNFILES", Path(__file__).parents[2]) / relpath


def site_data_path(relpath: PathLike) -> Path:
    return _place("COMPILER_GYM_SITE_DATA", "~/.local/share/compiler_gym") / relpath


def cache_path(relpath: PathLike) -> Path:
    return _place("COMPILER_GYM_CACHE", "~/.cache/compiler_gym") / relpath


def transient_cache_path(relpath: PathLike) -> Path:
    folder = _place("COMPILER_GYM_TRANSIENT_CACHE", cache_path(""))
    # Scripts make temporary folders in it without making it first.
    folder.mkdir(parents=True, exist_ok=True)
    return folder / relpath


def create_user_logs_dir(name: str, dir: PathLike | None = None) -> Path:
    """A new folder, `NAME/DAY/TIME...` under `dir` or else `~/logs/compiler_gym`."""
    day = Path(dir or _place("COMPILER_GYM_LOGS", "~/logs/compiler_gym"), name, time.strftime("%Y-%m-%d"))
    day.mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=time.strftime("%H-%M-%S-"), dir=day))


@contextlib.contextmanager
def temporary_working_directory(directory: PathLike | None = None) -> Iterator[Path]:
    """Works in a folder, or else in a new one that is removed afterwards."""
    with contextlib.ExitStack() as stack:
        folder = Path(directory or stack.enter_context(tempfile.TemporaryDirectory()))
        stack.callback(os.chdir, os.getcwd())
        os.chdir(folder)
        yield folder


def _place(variable: str, default: PathLike) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()
