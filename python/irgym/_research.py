"""One call for many programs: `score` and `evaluate`."""

import contextlib
import itertools
import operator
import os
import random
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np

from irgym import _native
from irgym._benchmark import Benchmark, PathLike
from irgym._datasets import Dataset
from irgym._env import LlvmEnv
from irgym._results import Results
from irgym._score import DEFAULT_SPACES, Pipeline, Score, listed
from irgym.errors import Error, InputError, LlvmError, UsageError

Many: TypeAlias = Benchmark | Dataset | PathLike | Iterable[Benchmark | Dataset | PathLike]
"""Datasets, folders and programs. Each program is taken by itself."""


def score(
    pipelines: Iterable[Pipeline],
    benchmarks: Many,
    spaces: str | Iterable[str] = DEFAULT_SPACES,
    *,
    limit: int | None = None,
    jobs: int | None = None,
    **settings: Any,
) -> list[Score]:
    """`env.score` from the start of each program. One that cannot be loaded has that error in each of its rows.

    `limit` takes only the first programs of each dataset. The other arguments are those of `irgym.make`.
    """
    given, rows = listed(pipelines), []
    with LlvmEnv(None, None, None, **settings) as env:
        names = list(env._specs_of(spaces))
        for program in _programs(benchmarks, limit):
            try:
                env.reset(benchmark=program)
            except (InputError, LlvmError) as error:
                rows += [Score(str(program), pipeline, dict.fromkeys(names), str(error)) for pipeline in given]
            else:
                rows += env.score(given, names, jobs=jobs)
    return rows


def evaluate(
    policy: Callable[[LlvmEnv], object],
    benchmarks: Many,
    cost: str = "FlashBytes",
    *,
    beside: str = "IrInstructionCount",
    seeds: int | Iterable[int] = 0,
    limit: int | None = None,
    name: str | None = None,
    **settings: Any,
) -> Results:
    """Runs a policy on each program under each seed, and compares its results with what clang ships.

    `policy(env)` gets an env that has been reset, and takes whatever steps it likes. Its result is where it leaves that
    env, or the fork that it returns. The seed is that of the env, its action space, `random` and `numpy.random`.
    `limit` takes only the first programs of each dataset. The other arguments are those of `irgym.make`.
    """
    if not callable(policy):
        raise UsageError(f"a policy is a function of an env, such as `lambda env: env.multistep({policy!r:.100})`")
    seeds = list(dict.fromkeys(map(operator.index, seeds if isinstance(seeds, Iterable) else [seeds])))
    if not seeds or not all(0 <= seed < 2**32 for seed in seeds):
        raise UsageError(f"seeds must be one or more numbers from 0 to {2**32 - 1}")
    name = name or getattr(policy, "__name__", type(policy).__name__).replace("<lambda>", "policy")

    with LlvmEnv(**settings) as blank:
        engine = blank._open().engine
        results = _native.Results.empty(engine, name, (cost, beside), blank._options)
        for named in _programs(benchmarks, limit):
            try:
                program = named._with(blank._extras)
            except InputError as error:
                results.admit(engine, str(named), error)
                continue
            if results.admit(engine, str(named), program._loaded()):
                for seed in seeds:
                    _try(policy, blank.fork(), program, seed, results)
    found = Results(results)
    if not found.rows:
        raise InputError("\n  ".join(["no program could be evaluated", *itertools.islice(found.left_out.values(), 1)]))
    return found


def _try(
    policy: Callable[[LlvmEnv], object], env: LlvmEnv, program: Benchmark, seed: int, results: _native.Results
) -> None:
    with env, _seeded(seed):
        env.reset(seed=seed, benchmark=program)
        env.action_space.seed(seed)
        engine, given = env._open().engine, env.benchmark
        results.start(engine)
        returned = policy(env)
        last = getattr(returned, "unwrapped", None)
        last = last if isinstance(last, LlvmEnv) else env
        try:
            if last._open().engine is not engine or last.benchmark != given:
                raise UsageError("the policy must leave the env, or return a fork of it, open and on that program")
            results.add(last._episode(), seed)
        except Error as error:
            raise type(error)(f"cannot judge the result for {program}\n  {error}") from None


@contextlib.contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """The caller's generators go on afterwards as if nothing had drawn on them."""
    states = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


def _programs(benchmarks: Many, limit: int | None) -> Iterator[Benchmark]:
    given = [benchmarks] if isinstance(benchmarks, Benchmark | Dataset | str | os.PathLike) else benchmarks
    for item in given:
        if isinstance(item, Benchmark):
            yield item
        elif not isinstance(item, Dataset | str | os.PathLike):
            raise UsageError(f"{item!r:.100} is no program: give a Benchmark, a Dataset, a path or a URI")
        elif dataset := item._dataset if isinstance(item, Dataset) else _native.Dataset.find(os.fspath(item)):
            if limit is None and dataset.size() is None:
                raise UsageError(f"{item} has no end: give limit=")
            # A path goes into the IR, so a reviewer's copy gives the same IR only if that is relative.
            is_path = isinstance(item, str | os.PathLike) and os.path.isabs(dataset.uri()) and os.path.isdir(item)
            for name in itertools.islice(dataset.names(), limit):
                yield Benchmark(os.path.join(str(item), name) if is_path else dataset.uri_of(name))
        else:
            yield Benchmark(str(item))
