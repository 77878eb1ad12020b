"""Evaluates a policy as CompilerGym's instruction count leaderboard did."""

import itertools
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from absl import app, flags

from irgym.compat._datasets import Dataset
from irgym.compat._env import LlvmEnv
from irgym.compat._state import CompilerEnvState, CompilerEnvStateReader, CompilerEnvStateWriter
from irgym.compat._statistics import arithmetic_mean, geometric_mean
from irgym.compat._timer import Timer
from irgym.compat._validation import validate_states
from irgym.compat.gym import make
from irgym.errors import Error, UsageError

FLAGS = flags.FLAGS
Policy = Callable[[LlvmEnv], object]

_ENV, _REWARD = "llvm-ic-v0", "IrInstructionCountOz"


def eval_llvm_instcount_policy(policy: Policy) -> None:
    """Reads the flags, runs `policy(env)` on each program, writes and checks the states, and exits."""

    def main(arguments: list[str]) -> int:
        if len(arguments) > 1:
            raise app.UsageError(f"these are not flags: {' '.join(arguments[1:])}")
        if FLAGS.n < 1 or FLAGS.max_benchmarks < 0:
            raise app.UsageError("--n must be 1 or more, and --max_benchmarks 0 or more")
        results = Path(FLAGS.leaderboard_results)
        try:
            uris = _programs()
            states = list(CompilerEnvStateReader.read_paths([results])) if FLAGS.resume and results.exists() else []
        except Error as error:
            sys.exit(f"error: {error}")
        to_do = Counter(uris * FLAGS.n) - Counter(state.benchmark for state in states)
        _evaluate(policy, list(to_do.elements()), results, states)
        print(f"Wrote {len(states)} results to {results}")
        print(f"Mean walltime: {arithmetic_mean(state.walltime for state in states):.3f}s")
        print(f"Geometric mean of {_REWARD}: {geometric_mean(state.reward or 0 for state in states):.3f}")
        return 0 if not FLAGS.validate or _are_valid(states) else 1

    app.run(main)


def _programs() -> list[str]:
    dataset = Dataset(FLAGS.test_dataset)
    dataset.install()
    if not dataset.size and not FLAGS.max_benchmarks:
        raise UsageError(f"{dataset} has no programs, or no end: give --max_benchmarks, or another --test_dataset")
    return sorted(itertools.islice(dataset.benchmark_uris(), FLAGS.max_benchmarks or None))


def _evaluate(policy: Policy, uris: list[str], results: Path, states: list[CompilerEnvState]) -> None:
    """Adds to `states`, and to their file as each is ready."""
    has_open_line = bool(states) and not results.read_bytes().endswith(b"\n")
    with (
        make(_ENV) as env,
        open(FLAGS.leaderboard_logfile, "a" if states else "w", encoding="utf-8") as log,
        results.open("a" if states else "w", encoding="utf-8", newline="") as file,
    ):
        file.write("\n" * has_open_line)
        writer = CompilerEnvStateWriter(file, header=not states)
        for number, uri in enumerate(uris, 1):
            env.reset(uri)
            with Timer() as timer:
                policy(env)
            if not env.in_episode or env.benchmark != uri or env.reward_space != _REWARD:
                raise UsageError(f"the policy must leave the env in an episode on {uri}, with the reward {_REWARD}")
            states.append(state := env.state.copy(update={"walltime": timer.time}))
            writer.write_state(state, flush=True)
            for stream in (sys.stdout, log):
                print(f"{number}/{len(uris)}  {uri}  {state.reward:.4f}  {timer}", file=stream, flush=True)


def _are_valid(states: list[CompilerEnvState]) -> bool:
    results = list(validate_states(lambda: make(_ENV), states, FLAGS.nproc, inorder=True))
    failures = [(state, result) for state, result in zip(states, results, strict=True) if result.problems]
    for state, result in failures:
        print(f"{state.benchmark} {result}", file=sys.stderr)
    not_run = sum(not (result.ran or result.problems) for result in results)
    print(f"Validated {len(results)} results: {len(failures)} failed, and {not_run} had no run command")
    return not failures
