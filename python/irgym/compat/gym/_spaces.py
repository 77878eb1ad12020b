"""The names of `gym.spaces`. They are Gymnasium's, with a `Box` that takes the bounds that the old one did."""

import abc
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Dict, Discrete, MultiBinary, MultiDiscrete, Space, Tuple
from gymnasium.spaces.utils import flatdim, flatten, flatten_space, unflatten

__all__ = [
    "Box",
    "Dict",
    "Discrete",
    "MultiBinary",
    "MultiDiscrete",
    "Space",
    "Tuple",
    "flatdim",
    "flatten",
    "flatten_space",
    "unflatten",
]

_MOST = 2**62
"""The greatest int64 does not survive being a float, which it becomes where scripts join bounds."""


class Box(gymnasium.spaces.Box, abc.ABC):
    """Any of Gymnasium's boxes is an instance."""

    def __init__(self, low: Any, high: Any, shape: Any = None, dtype: Any = np.float32, seed: Any = None) -> None:
        if np.issubdtype(dtype, np.integer):
            limits = max(np.iinfo(dtype).min, -_MOST), min(np.iinfo(dtype).max, _MOST)
            low, high = (_clipped(bound, limits, dtype) for bound in (low, high))
        super().__init__(low, high, shape, dtype, seed)

    @classmethod
    def __subclasshook__(cls, other: type) -> Any:
        return True if cls is Box and gymnasium.spaces.Box in other.__mro__ else NotImplemented


def _clipped(bound: Any, limits: tuple[int, int], dtype: Any) -> Any:
    clipped = np.asarray(np.clip(np.asarray(bound, np.longdouble), *limits), dtype)
    return clipped.item() if np.isscalar(bound) else clipped
