"""CompilerGym's absl flags. Each is defined only when its module is imported, as a script may have one of that name."""

import os
import sys
from functools import cache
from typing import Any

from irgym.compat._benchmark import Benchmark
from irgym.compat._command_line import make_benchmark
from irgym.compat._connection import ConnectionOpts
from irgym.compat._extra import from_extra
from irgym.compat.gym._registration import COMPILER_GYM_ENVS, make

with from_extra():
    from absl import app, flags

FLAGS = flags.FLAGS

_UNUSED = "Accepted and unused: irgym has no RPC service."
_DEFINITIONS: dict[str, list[tuple[Any, str, Any, str]]] = {
    "benchmark_from_flags": [(flags.DEFINE_string, "benchmark", None, "The URI or path of the program.")],
    "episode_length": [(flags.DEFINE_integer, "episode_length", 5, "How many steps an episode has.")],
    "episodes": [(flags.DEFINE_integer, "episodes", 2000, "How many episodes to run.")],
    "learning_rate": [(flags.DEFINE_float, "learning_rate", 0.008, "The optimiser's step size.")],
    "nproc": [(flags.DEFINE_integer, "nproc", os.cpu_count(), "How many jobs run at a time.")],
    "output_dir": [(flags.DEFINE_string, "output_dir", None, "The folder for results.")],
    "seed": [(flags.DEFINE_integer, "seed", 204, "The seed of random choices.")],
    "env_from_flags": [
        (flags.DEFINE_string, "env", None, "The env's id, such as llvm-v0."),
        (flags.DEFINE_string, "observation", None, "The observation space."),
        (flags.DEFINE_string, "reward", None, "The reward space."),
        (flags.DEFINE_boolean, "ls_env", False, "Print the ids of the envs, and exit."),
        (flags.DEFINE_float, "service_rpc_call_max_seconds", 300, _UNUSED),
        (flags.DEFINE_float, "service_init_max_seconds", 10, _UNUSED),
        (flags.DEFINE_integer, "service_init_max_attempts", 5, _UNUSED),
        (flags.DEFINE_float, "service_rpc_init_max_seconds", 3, _UNUSED),
        (flags.DEFINE_float, "local_service_port_init_max_seconds", 10, _UNUSED),
        (flags.DEFINE_float, "local_service_exit_max_seconds", 10, _UNUSED),
    ],
    "llvm_instcount": [
        (flags.DEFINE_string, "test_dataset", "cbench-v1", "The dataset or folder to evaluate on."),
        (flags.DEFINE_integer, "max_benchmarks", 0, "Take only so many programs. 0 takes all."),
        (flags.DEFINE_integer, "n", 10, "How many times the policy runs on each program."),
        (flags.DEFINE_string, "leaderboard_results", "llvm_instcount-results.csv", "The file of states to write."),
        (flags.DEFINE_string, "leaderboard_logfile", "llvm_instcount-results.log", "The file for progress lines."),
        (flags.DEFINE_boolean, "resume", False, "Keep the states that the file has, and add the rest."),
        (flags.DEFINE_boolean, "validate", True, "Replay and check each state at the end."),
    ],
}


@cache
def define(module: str) -> None:
    if module == "llvm_instcount":
        # Leaderboard entries read these without importing their modules.
        define("nproc")
        define("env_from_flags")
    for definer, name, default, description in _DEFINITIONS[module]:
        definer(name, default, description, module_name=f"compiler_gym.{module}")


def benchmark_from_flags() -> Benchmark | str | None:
    """The program of `--benchmark`. What follows `file:///` may be a relative path, as in CompilerGym."""
    name: str | None = FLAGS.benchmark
    if not name or not name.startswith("file:///"):
        return name
    path = name.removeprefix("file:///")
    return make_benchmark(path if os.path.isfile(path) else name)


def connection_settings_from_flags() -> ConnectionOpts:
    return ConnectionOpts()


def env_from_flags(benchmark: Benchmark | str | None = None) -> Any:
    """The env of `--env`, with the spaces of `--observation` and `--reward`."""
    if FLAGS.ls_env:
        print(*COMPILER_GYM_ENVS, sep="\n")
        sys.exit(0)
    if not FLAGS.env:
        raise app.UsageError("give the env's id, such as --env=llvm-v0")
    given = {"benchmark": benchmark, "observation_space": FLAGS.observation, "reward_space": FLAGS.reward}
    return make(FLAGS.env, **{name: value for name, value in given.items() if value})


env_session_from_flags = env_from_flags
