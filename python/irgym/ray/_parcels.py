"""On the caller's machine: lists programs, and packs each with the files that it needs."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from irgym import _native
from irgym._benchmark import PathLike
from irgym._datasets import Dataset
from irgym.errors import Error, InputError, UsageError

Programs: TypeAlias = Dataset | PathLike | Iterable[Dataset | PathLike]
"""Datasets, folders, `compile_commands.json` files and single programs."""

Files: TypeAlias = dict[str, bytes]
"""Contents by absolute path."""

MAX_FILE_BYTES = 256 << 20


@dataclass(frozen=True)
class Job:
    """One program to load. host/python/src/each.rs describes the fields."""

    name: str
    title: str
    input: str
    flags: list[str]
    directory: str
    within: str | None
    dataset_run: str | None
    error: str | None

    @property
    def path(self) -> str | None:
        """The file, unless the program is built in or generated."""
        name = self.input.removeprefix("file://")
        return None if name.startswith(("benchmark://", "generator://")) else os.path.join(self.directory, name)

    @property
    def paths(self) -> list[str]:
        """That file, and for a module of a corpus, the file of its flags."""
        if self.path is None:
            return []
        flags = self.path.removesuffix(".bc") + ".cmd"
        return [self.path, flags] if self.path.endswith(".bc") and os.path.isfile(flags) else [self.path]

    @property
    def is_source(self) -> bool:
        return not self.input.endswith((".ll", ".bc"))


@dataclass(frozen=True)
class Parcel:
    job: Job
    files: Files | None
    """None if they could not be read. Loading the program where it is then tells why."""


def inputs_of(programs: Programs) -> list[str]:
    given = [programs] if isinstance(programs, Dataset | str | os.PathLike) else list(programs)
    if not given or not all(isinstance(item, Dataset | str | os.PathLike) for item in given):
        raise UsageError(f"give programs as datasets, folders, paths or URIs, not as {programs!r:.100}")
    return [item.name if isinstance(item, Dataset) else os.fspath(item) for item in given]


def select(programs: Programs, flags: Sequence[str], limit: int | None) -> _native.Selection:
    inputs = inputs_of(programs)
    if limit is not None and limit < 0:
        raise UsageError(f"a limit must be 0 or more, not {limit}")
    return _native.Selection(inputs, flags, limit)


def pack(selection: _native.Selection, count: int) -> Iterator[list[Parcel]]:
    """Parcels in order, `count` at a time."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        while jobs := [Job(**fields) for fields in selection.take(count)]:
            # A header that several programs share is then one object, and is pickled once.
            read = functools.cache(read_file)
            started = [_start_packing(job, read, pool) for job in jobs]
            yield [finish() for finish in started]


def read_file(path: str) -> bytes:
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            raise InputError(f"cannot send {path}: it is not a regular file")
        if os.path.getsize(path) > MAX_FILE_BYTES:
            raise InputError(f"cannot send {path}: it is over the limit of {MAX_FILE_BYTES >> 20} MiB")
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot send {path}: {error.strerror}") from None


def read_trees(paths: Iterable[PathLike]) -> Files:
    """Files, and all that is under folders. A link out of a folder is left out, as a plugin could not follow it."""
    files: Files = {}
    for path in (os.path.abspath(path) for path in paths):
        inside = [os.path.join(folder, name) for folder, _, names in os.walk(path) for name in sorted(names)]
        inside = [file for file in inside if Path(file).resolve().is_relative_to(Path(path).resolve())]
        files |= {file: read_file(file) for file in (inside if os.path.isdir(path) else [path])}
    return files


def _start_packing(job: Job, read: Callable[[str], bytes], pool: ThreadPoolExecutor) -> Callable[[], Parcel]:
    """Only a source that may have headers of its own costs a run of clang, and those run in parallel."""
    try:
        files = {path: read(path) for path in job.paths}
    except InputError:
        return lambda: Parcel(job, None)
    path = job.path
    if not path or not _native.may_read_more(job.flags, path, files[path]):
        return lambda: Parcel(job, files)

    def with_headers() -> Parcel:
        try:
            headers = map(os.fspath, _native.files_read(job.flags, path, job.directory))
            return Parcel(job, files | {header: read(header) for header in headers})
        except Error:
            return Parcel(job, None)

    return pool.submit(with_headers).result
