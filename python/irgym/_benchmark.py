"""Programs. CompilerGym's users call them benchmarks."""

import contextlib
import hashlib
import json
import os
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias
from urllib.parse import parse_qs, unquote

from irgym import _native
from irgym.errors import InputError, MissingFileError, UsageError

PathLike: TypeAlias = str | os.PathLike[str]
Words: TypeAlias = str | Iterable[PathLike]
"""A command line or flags: as one text that is split as a shell would, or as words."""

MADE = "user-v0"
"""The dataset in the URI of a program that no path or dataset names."""


@dataclass(frozen=True)
class Extras:
    """The flags and commands that a program is loaded with."""

    copt: tuple[str, ...] = ()
    build: str | None = None
    run: str | None = None
    timeout: float | None = None
    project: str | None = None

    @classmethod
    def of(cls, copt: Words | None, build: Words | None, run: Words | None, timeout: float | None) -> "Extras":
        flags = shlex.split(copt) if isinstance(copt, str) else [os.fspath(flag) for flag in copt or ()]
        return cls(tuple(flags), _command(build), _command(run), timeout)

    @property
    def changes_program(self) -> bool:
        return bool(self.copt or self.project) or self.build is not None or self.run is not None


class BenchmarkUri(str):
    """Text of the form `SCHEME://DATASET/PATH`, perhaps with `?dataset=N` after it."""

    @property
    def scheme(self) -> str:
        return self.partition("://")[0]

    @property
    def dataset(self) -> str:
        return self.partition("://")[2].partition("/")[0]

    @property
    def path(self) -> str:
        return "/" + self.partition("://")[2].partition("/")[2].removesuffix(self._query)

    @property
    def params(self) -> dict[str, list[str]]:
        return parse_qs(self._query.removeprefix("?"))

    @property
    def _query(self) -> str:
        _, mark, number = self.rpartition("?dataset=")
        return mark + number if mark and number.isdigit() and self.scheme != "file" else ""


class Benchmark:
    """A program with its flags and commands. Once loaded it is a snapshot: make another to see an edit.

    `Benchmark(uri)` loads nothing until it is used. It equals its URI as text, and another benchmark that has the same
    URI, contents, flags and commands.
    """

    _typed: tuple[str, str] | None = None
    """A relative path as it was given, and the directory that it starts at."""
    _file_digest: bytes | None = None

    def __init__(self, uri: PathLike) -> None:
        self.uri = canonical_uri(os.fspath(uri))
        self._program: _native.Program | None = None
        self._is_named = True
        if self.uri.scheme == "file" and "://" not in (name := os.fspath(uri)) and not os.path.isabs(name):
            self._typed = (name, os.getcwd())

    @classmethod
    def from_file(cls, uri: str, path: PathLike) -> "Benchmark":
        """The program in a file, under a name of your choice."""
        return cls._of(make_benchmark(path)._loaded(), uri)

    @classmethod
    def from_file_contents(cls, uri: str, data: bytes | str) -> "Benchmark":
        """The program in bitcode or IR text, under a name of your choice."""
        return cls._of(_native.Program.from_ir(uri, data.encode() if isinstance(data, str) else bytes(data)), uri)

    @property
    def copt(self) -> list[str]:
        return self._loaded().flags()

    @property
    def build(self) -> str | None:
        return self._loaded().commands()[0]

    @property
    def run(self) -> str | None:
        return self._loaded().commands()[1]

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Benchmark):
            return self is other or (self.uri == other.uri and self._has_contents_of(other))
        return isinstance(other, str) and self.uri == canonical_uri(other)

    def __hash__(self) -> int:
        # A key must stand for the file as it is now, even if it is never loaded.
        self._note_file()
        return hash(self.uri)

    def __lt__(self, other: "Benchmark | str") -> bool:
        return self.uri < str(other)

    def __repr__(self) -> str:
        return str(self.uri)

    def __deepcopy__(self, memo: object) -> "Benchmark":
        # Gymnasium copies an env's arguments several times, and a snapshot never changes.
        return self

    @classmethod
    def _of(cls, program: _native.Program, uri: str | None = None) -> "Benchmark":
        benchmark = cls(uri or made_uri(program))
        benchmark._program, benchmark._is_named = program, False
        return benchmark

    def _loaded(self) -> _native.Program:
        if self._program is None:
            self._note_file()
            self._program = _load([self._name()], Extras())
        return self._program

    def _name(self) -> str:
        """The path goes into the IR, so it is the one that was given if that still leads to the file."""
        return self._typed[0] if self._typed and self._typed[1] == os.getcwd() else self.uri

    def _note_file(self) -> bytes | None:
        if self._file_digest is None and self._program is None and self.uri.scheme == "file":
            with contextlib.suppress(OSError):
                path = Path(unquote(self.uri.path, errors="surrogateescape"))
                self._file_digest = hashlib.sha256(path.read_bytes()).digest() if path.is_file() else None
        return self._file_digest

    def _has_contents_of(self, other: "Benchmark") -> bool:
        files = self._note_file(), other._note_file()
        if all(files) and files[0] != files[1]:
            return False
        if self._program is None and other._program is None:
            return True
        try:
            return self._loaded().content() == other._loaded().content()
        except InputError:
            return False

    def _reloaded(self, extras: Extras) -> "Benchmark":
        """The named program with other flags or commands. If it has been loaded, it is still as it was then."""
        if self._program and self.uri.scheme == "file" and not self._program.is_current():
            if extras.copt or extras.project:
                raise InputError(
                    f"{self.uri} has changed since this benchmark was made, so it cannot be compiled with other flags\n"
                    "  make the benchmark again"
                )
            return Benchmark._of(self._program.with_commands(extras.build, extras.run), self.uri)
        return Benchmark._of(_load([self._name()], extras), self.uri)

    def _with(self, extras: Extras) -> "Benchmark":
        """This program, loaded for an env. One that was made with its own flags and commands keeps them."""
        if not extras.changes_program:
            self._loaded()
            return self
        if self._is_named:
            return self._reloaded(extras)
        build, run = self.build or extras.build, self.run or extras.run
        is_same = (build, run) == (self.build, self.run)
        return self if is_same else Benchmark._of(self._loaded().with_commands(build, run), self.uri)


def make_benchmark(
    inputs: PathLike | Iterable[PathLike] | Benchmark,
    copt: Words | None = None,
    system_includes: bool = True,
    timeout: float | None = None,
    *,
    build: Words | None = None,
    run: Words | None = None,
) -> Benchmark:
    """Loads `.c`, `.cc`, `.cpp`, `.ll` and `.bc` files or dataset programs, and links them into one program.

    Source is compiled as for `-Oz` with the optimiser off, unless `copt` gives another `-O`. `build` and `run` are
    commands that may use `$CC`, `$CXX`, `$IN`, `$OBJ`, `$OUT` and `$BIN`. `timeout` is for compiling each file.
    A `Benchmark` may be given to change its commands.
    """
    if isinstance(inputs, Benchmark):
        if inputs._is_named:
            return make_benchmark(inputs._name(), copt, system_includes, timeout, build=build, run=run)
        if copt:
            raise UsageError(f"{inputs} has been compiled already, so it takes no flags")
        commands = (_command(build) or inputs.build, _command(run) or inputs.run)
        return Benchmark._of(inputs._loaded().with_commands(*commands))
    names = [os.fspath(name) for name in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    extras = Extras.of(copt, build, run, timeout)
    if not system_includes:
        extras = replace(extras, copt=("-nostdlibinc", *extras.copt))
    is_named = len(names) == 1 and not extras.changes_program
    return named_benchmark(names[0], extras) if is_named else linked_benchmark(names, extras)


def make_benchmark_from_compile_commands(
    entry: Mapping[str, object] | PathLike,
    file: PathLike | None = None,
    *,
    copt: Words | None = None,
    build: Words | None = None,
    run: Words | None = None,
    timeout: float | None = None,
) -> Benchmark:
    """Loads a source file with the flags and the directory that its build uses.

    Give one entry of a `compile_commands.json`, or else the path of that file or its folder and the source `file`.
    """
    extras = Extras.of(copt, build, run, timeout)
    if isinstance(entry, Mapping):
        text = json.dumps(dict(entry), default=os.fspath, ensure_ascii=False)
        return Benchmark._of(_native.Program.from_entry(text, extras))
    if file is None:
        raise UsageError(f"say which source file of {os.fspath(entry)} to load, with file=")
    return Benchmark._of(_native.Program.from_database(entry, file, extras))


def named_benchmark(name: str, extras: Extras) -> Benchmark:
    """Loads what a path or URI names, and keeps that as its URI."""
    benchmark = Benchmark(name)
    benchmark._note_file()
    benchmark._program, benchmark._is_named = _load([name], extras), not extras.changes_program
    return benchmark


def linked_benchmark(names: list[str], extras: Extras) -> Benchmark:
    return Benchmark._of(_load(names, extras))


def project_benchmark(extras: Extras) -> Benchmark | None:
    """The program that the project file names, if there is one."""
    program = _native.Program.in_project(extras.project, [], extras) if extras.project else None
    return program and Benchmark._of(program)


def made_uri(program: _native.Program) -> str:
    return f"benchmark://{MADE}/{program.digest()[:16]}"


def canonical_uri(name: str) -> BenchmarkUri:
    if "://" not in name and _is_path(name):
        return BenchmarkUri(Path(os.path.abspath(name)).as_uri())
    return BenchmarkUri(_native.Dataset.generated_uri(name) or (name if "://" in name else f"benchmark://{name}"))


def _is_path(name: str) -> bool:
    is_file_name = name.endswith((".c", ".cc", ".cpp", ".ll", ".bc")) or name.startswith(("/", "."))
    return is_file_name or os.path.exists(name)


def _load(names: list[str], extras: Extras) -> _native.Program:
    try:
        # A project's paths start at its own folder, and the caller's don't.
        if extras.project and names:
            program = _native.Program.in_project(extras.project, [canonical_uri(name) for name in names], extras)
            assert program, "there are inputs"
            return program
        return _native.Program.load(names, extras)
    except InputError as error:
        paths = [uri.removeprefix("file://") for uri in map(canonical_uri, names) if uri.scheme == "file"]
        if all(os.path.exists(path) or os.path.exists(unquote(path, errors="surrogateescape")) for path in paths):
            raise
        raise MissingFileError(*error.args) from None


def _command(words: Words | None) -> str | None:
    return words if words is None or isinstance(words, str) else shlex.join(os.fspath(word) for word in words)
