"""Gymnasium environments that apply LLVM 22 passes to a program, and measure it through sandboxed plugins.

import gymnasium, irgym

env = gymnasium.make("irgym/llvm-v0", benchmark="builtin/crc32")
observation, info = env.reset(seed=0)
observation, reward, terminated, truncated, info = env.step(env.action_space["-mem2reg"])
"""

from irgym import _native, _registry, errors
from irgym._actions import ActionSpace
from irgym._benchmark import Benchmark, make_benchmark, make_benchmark_from_compile_commands
from irgym._datasets import Dataset, Datasets
from irgym._env import LlvmEnv
from irgym._inline import InlineEnv
from irgym._observations import ObservationSpec
from irgym._registry import make
from irgym._research import evaluate, score
from irgym._results import Results, Trial
from irgym._rewards import RewardSpec
from irgym._saved import SavedState, Validation
from irgym._score import Score
from irgym._split import merge_benchmarks, split_benchmark, split_benchmark_by_function
from irgym._tune import TuneProgress, TuneResult, cc, tune
from irgym._vector import LlvmVectorEnv
from irgym.errors import Error

__all__ = [
    "ActionSpace",
    "Benchmark",
    "Dataset",
    "Datasets",
    "Error",
    "InlineEnv",
    "LlvmEnv",
    "LlvmVectorEnv",
    "ObservationSpec",
    "Results",
    "RewardSpec",
    "SavedState",
    "Score",
    "Trial",
    "TuneProgress",
    "TuneResult",
    "Validation",
    "cc",
    "datasets",
    "errors",
    "evaluate",
    "make",
    "make_benchmark",
    "make_benchmark_from_compile_commands",
    "merge_benchmarks",
    "score",
    "split_benchmark",
    "split_benchmark_by_function",
    "tune",
]
__version__ = _native.VERSION

datasets = Datasets()

_registry.register()
