"""The `gym` that CompilerGym's scripts import: version 0.21's calling conventions, with Gymnasium's spaces."""

from gymnasium import Space

from irgym.compat.gym._core import ActionWrapper, Env, ObservationWrapper, RewardWrapper, Wrapper
from irgym.compat.gym._registration import make, register, spec

__all__ = [
    "ActionWrapper",
    "Env",
    "ObservationWrapper",
    "RewardWrapper",
    "Space",
    "Wrapper",
    "make",
    "register",
    "spec",
]
# Libraries choose between four-value and five-value steps by this.
__version__ = "0.21.0"
