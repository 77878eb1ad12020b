"""CompilerGym's calling conventions on irgym's engine.

`python -m irgym.compat SCRIPT` supplies this package as `compiler_gym`. docs/migrating.md says what differs.
"""

from irgym import __version__
from irgym.compat import _modules, datasets, envs, errors, spaces, wrappers
from irgym.compat._folders import cache_path, site_data_path, transient_cache_path
from irgym.compat._logging import get_debug_level, get_logging_level, set_debug_level
from irgym.compat._random_search import random_search
from irgym.compat._state import CompilerEnvState, CompilerEnvStateReader, CompilerEnvStateWriter
from irgym.compat._validation import ValidationResult, validate_states
from irgym.compat.envs import COMPILER_GYM_ENVS, CompilerEnv, LlvmEnv
from irgym.compat.envs.llvm import make_benchmark, merge_benchmarks, split_benchmark_by_function
from irgym.compat.errors import ValidationError
from irgym.compat.gym import make

__all__ = [
    "COMPILER_GYM_ENVS",
    "CompilerEnv",
    "CompilerEnvState",
    "CompilerEnvStateReader",
    "CompilerEnvStateWriter",
    "LlvmEnv",
    "ValidationError",
    "ValidationResult",
    "__version__",
    "cache_path",
    "datasets",
    "envs",
    "errors",
    "get_debug_level",
    "get_logging_level",
    "make",
    "make_benchmark",
    "merge_benchmarks",
    "random_search",
    "set_debug_level",
    "site_data_path",
    "spaces",
    "split_benchmark_by_function",
    "transient_cache_path",
    "validate_states",
    "wrappers",
]

_modules.install()
