"""Splitting a program into pieces, and merging them again."""

import os
from collections.abc import Iterable
from typing import Any

import gymnasium

from irgym import _native
from irgym._base import BaseEnv
from irgym._benchmark import Benchmark, PathLike, made_uri, make_benchmark
from irgym._session import Session, Settings
from irgym.errors import UsageError

Piece = Benchmark | PathLike | BaseEnv | gymnasium.Env[Any, Any]


def split_benchmark(
    benchmark: Piece,
    *,
    plugin: str | None = None,
    plugins: PathLike | Iterable[PathLike] | None = None,
    timeout: float | None = None,
    worker_memory: int | None = None,
    **settings: object,
) -> list[Benchmark]:
    """Splits a program, or an env's current state. The globals piece is first.

    `settings` are the splitter's: for the built-in one, `strategy`, `pieces` and `limit`. A splitter of your own is
    given in `plugins`, or by name as `plugin`.
    """
    options = {name: str(value) for name, value in settings.items() if value is not None}
    engine = Session(Settings.of(plugins, timeout, worker_memory=worker_memory)).engine
    pieces = _native.split_program(engine, _program(benchmark), plugin, options)
    return [Benchmark._of(piece, f"{made_uri(piece)}/{piece.name()}") for piece in pieces]


def split_benchmark_by_function(
    benchmark: Piece, maximum_function_count: int = 0, timeout: float | None = None, *, worker_memory: int | None = None
) -> list[Benchmark]:
    """The globals piece, then a piece a function. Functions past `maximum_function_count` share the last piece."""
    limit = maximum_function_count or None
    return split_benchmark(benchmark, strategy="function", limit=limit, timeout=timeout, worker_memory=worker_memory)


def merge_benchmarks(
    benchmarks: Iterable[Piece], timeout: float | None = None, *, worker_memory: int | None = None
) -> Benchmark:
    """Joins all the pieces of a program, in any order. An env stands for its current state."""
    pieces = [_program(piece) for piece in benchmarks]
    engine = Session(Settings.of(None, timeout, worker_memory=worker_memory)).engine
    return Benchmark._of(_native.merge_programs(engine, pieces))


def _program(piece: Piece) -> _native.Program:
    given = getattr(piece, "unwrapped", piece)
    if isinstance(given, BaseEnv):
        given = given.snapshot()
    elif isinstance(given, str | os.PathLike):
        given = make_benchmark(given)
    if not isinstance(given, Benchmark):
        raise UsageError(f"{piece!r:.100} is no program: give a Benchmark, a path, a URI or an env")
    return given._loaded()
