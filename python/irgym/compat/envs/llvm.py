"""The names of `compiler_gym.envs.llvm`."""

from collections.abc import Iterable
from typing import Any

from irgym import _split
from irgym._benchmark import PathLike
from irgym._observations import ObservationSpec
from irgym.compat._benchmark import Benchmark, adopted
from irgym.compat._command_line import BenchmarkFromCommandLine, ClangInvocation, make_benchmark
from irgym.compat._env import LlvmEnv

__all__ = [
    "BenchmarkFromCommandLine",
    "ClangInvocation",
    "LlvmEnv",
    "compute_observation",
    "get_system_library_flags",
    "make_benchmark",
    "merge_benchmarks",
    "split_benchmark_by_function",
]


def split_benchmark_by_function(benchmark: _split.Piece, *args: Any, **kwargs: Any) -> list[Benchmark]:
    """It takes the arguments of `irgym.split_benchmark_by_function`."""
    return [adopted(piece) for piece in _split.split_benchmark_by_function(benchmark, *args, **kwargs)]


def merge_benchmarks(benchmarks: Iterable[_split.Piece], *args: Any, **kwargs: Any) -> Benchmark:
    """It takes the arguments of `irgym.merge_benchmarks`."""
    return adopted(_split.merge_benchmarks(benchmarks, *args, **kwargs))


def compute_observation(observation_space: str | ObservationSpec, bitcode: PathLike, timeout: float = 300) -> Any:
    """Measures the module in a file."""
    with LlvmEnv(bitcode, observation_space, timeout=timeout) as env:
        return env.reset()


def get_system_library_flags(compiler: str | None = None) -> list[str]:
    """None are needed: irgym uses the machine's own clang, which knows where the headers and libraries are."""
    return []
