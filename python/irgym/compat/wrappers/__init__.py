"""Wrappers for the envs of `irgym.compat`. For the Gymnasium env, use Gymnasium's."""

from irgym.compat.wrappers._actions import CommandlineWithTerminalAction, ConstrainedCommandline
from irgym.compat.wrappers._benchmarks import (
    CycleOverBenchmarks,
    CycleOverBenchmarksIterator,
    IterateOverBenchmarks,
    RandomOrderBenchmarks,
)
from irgym.compat.wrappers._core import ActionWrapper, CompilerEnvWrapper, ObservationWrapper, RewardWrapper, TimeLimit
from irgym.compat.wrappers._history import Counter, ForkOnStep
from irgym.compat.wrappers._running import RuntimePointEstimateReward, ValidateBenchmarkAfterEveryStep
from irgym.compat.wrappers._sqlite import SynchronousSqliteLogger

__all__ = [
    "ActionWrapper",
    "CommandlineWithTerminalAction",
    "CompilerEnvWrapper",
    "ConstrainedCommandline",
    "Counter",
    "CycleOverBenchmarks",
    "CycleOverBenchmarksIterator",
    "ForkOnStep",
    "IterateOverBenchmarks",
    "ObservationWrapper",
    "RandomOrderBenchmarks",
    "RewardWrapper",
    "RuntimePointEstimateReward",
    "SynchronousSqliteLogger",
    "TimeLimit",
    "ValidateBenchmarkAfterEveryStep",
]
