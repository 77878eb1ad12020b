"""The names of `compiler_gym.envs`."""

from irgym.compat._env import CompilerEnv, LlvmEnv
from irgym.compat.envs import llvm
from irgym.compat.gym._registration import COMPILER_GYM_ENVS

__all__ = ["COMPILER_GYM_ENVS", "CompilerEnv", "LlvmEnv", "llvm"]
