"""CompilerGym's calling conventions on irgym's engine: `import irgym.compat as compiler_gym`.

docs/migrating.md says what differs.
"""

from typing import Any

from irgym import __version__, _registry
from irgym._benchmark import make_benchmark
from irgym._split import merge_benchmarks, split_benchmark_by_function
from irgym.compat import datasets, envs, errors, spaces, wrappers
from irgym.compat._env import LlvmEnv
from irgym.compat._env import LlvmEnv as CompilerEnv
from irgym.compat._state import CompilerEnvState, CompilerEnvStateReader, CompilerEnvStateWriter
from irgym.compat._validation import ValidationResult

__all__ = [
    "COMPILER_GYM_ENVS",
    "CompilerEnv",
    "CompilerEnvState",
    "CompilerEnvStateReader",
    "CompilerEnvStateWriter",
    "LlvmEnv",
    "ValidationResult",
    "__version__",
    "datasets",
    "envs",
    "errors",
    "make",
    "make_benchmark",
    "merge_benchmarks",
    "spaces",
    "split_benchmark_by_function",
    "wrappers",
]

COMPILER_GYM_ENVS = list(_registry.IDS)


def make(id: str = "llvm-v0", **arguments: Any) -> LlvmEnv:
    """An env with four-value steps. It takes the arguments of `irgym.make`."""
    env = LlvmEnv(**(_registry.arguments_of(id) | arguments))
    env.spec = _registry.spec_of(id, "irgym.compat:LlvmEnv", arguments)
    return env
