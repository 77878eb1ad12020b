"""Spaces that have names. Where Gymnasium has the kind, they are Gymnasium's."""

import abc
import collections.abc
from collections.abc import Iterable
from typing import Any

import gymnasium
import numpy as np

from irgym.compat.gym import _spaces
from irgym.errors import UnknownNameError, UsageError


class Box(_spaces.Box):
    def __init__(self, low: Any, high: Any, name: str = "", shape: Any = None, dtype: Any = np.float32) -> None:
        super().__init__(low, high, shape, dtype)
        self.name = name


class Dict(gymnasium.spaces.Dict):
    def __init__(self, spaces: Any, name: str = "") -> None:
        super().__init__(spaces)
        self.name = name


# Older versions of Gymnasium refuse a type argument here.
class Tuple(gymnasium.spaces.Tuple):  # type: ignore[type-arg]
    def __init__(self, spaces: Any, name: str = "") -> None:
        super().__init__(spaces)
        self.name = name


class Discrete(gymnasium.spaces.Discrete, abc.ABC):
    """Its size and samples are Python integers."""

    n: Any

    def __init__(self, n: int, name: str = "") -> None:
        super().__init__(n)
        self.n, self.name = int(n), name

    def sample(self, *args: Any, **kwargs: Any) -> Any:
        return int(super().sample(*args, **kwargs))


class NamedDiscrete(Discrete):
    def __init__(self, items: Iterable[str], name: str = "") -> None:
        self.names = [str(item) for item in items]
        super().__init__(len(self.names), name)

    def __getitem__(self, name: str) -> int:
        if name not in self.names:
            raise UnknownNameError(f"the space {self.name} has no item {name}")
        return self.names.index(name)

    def to_string(self, values: int | Iterable[int]) -> str:
        return " ".join(self.names[value] for value in (values if isinstance(values, Iterable) else [values]))

    def from_string(self, values: str | Iterable[str]) -> int | list[int]:
        return self[values] if isinstance(values, str) else [self[value] for value in values]

    def __repr__(self) -> str:
        return f"NamedDiscrete([{', '.join(self.names)}])"


class Scalar(gymnasium.Space[Any]):
    """One number. A bound of None is no bound."""

    dtype: Any

    def __init__(self, name: str = "", min: Any = None, max: Any = None, dtype: Any = np.float64) -> None:
        super().__init__(())
        self.name, self.min, self.max, self.dtype = name, min, max, dtype

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        low = self.min if self.min is not None else 0 if self.max is None else min(0, self.max)
        high = low + 1 if self.max is None else self.max
        if np.issubdtype(self.dtype, np.integer):
            return int(self.np_random.integers(low, high, endpoint=True))
        return self.np_random.uniform(low, high)

    def contains(self, x: Any) -> bool:
        return _is_a(x, self.dtype) and _is_within(x, self.min, self.max)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scalar) and _settings(self) == _settings(other)

    def __repr__(self) -> str:
        return f"Scalar({self.min}, {self.max}, {np.dtype(self.dtype)})"


class Sequence(gymnasium.Space[Any]):
    """Text, bytes or a list of numbers, whose length is within `size_range`."""

    dtype: Any

    def __init__(
        self,
        name: str = "",
        size_range: tuple[int, int | None] = (0, None),
        dtype: Any = bytes,
        opaque_data_format: str | None = None,
        scalar_range: Scalar | None = None,
    ) -> None:
        super().__init__()
        self.name, self.size_range, self.dtype = name, size_range, dtype
        self.opaque_data_format, self.scalar_range = opaque_data_format, scalar_range

    def contains(self, x: Any) -> bool:
        if not isinstance(x, collections.abc.Sized) or not _is_within(len(x), *self.size_range):
            return False
        return isinstance(x, self.dtype) if self.dtype in (str, bytes) else all(map(self._holds, x))  # type: ignore[call-overload]

    def _holds(self, item: Any) -> bool:
        return _is_a(item, self.dtype) and (self.scalar_range is None or item in self.scalar_range)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and _settings(self) == _settings(other)


class SpaceSequence(Sequence):
    """A list of members of `space`."""

    def __init__(self, name: str, space: gymnasium.Space[Any], size_range: tuple[int, int | None] = (0, None)) -> None:
        super().__init__(name, size_range, object)
        self.space = space

    def _holds(self, item: Any) -> bool:
        return item in self.space


class Permutation(Sequence):
    """The orders of the integers in `scalar_range`."""

    def __init__(self, name: str, scalar_range: Scalar) -> None:
        if not np.issubdtype(scalar_range.dtype, np.integer):
            raise UsageError(f"a permutation is of integers, not of {np.dtype(scalar_range.dtype)}")
        self._items = range(scalar_range.min, scalar_range.max + 1)
        super().__init__(name, (len(self._items),) * 2, scalar_range.dtype, scalar_range=scalar_range)

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        return self.np_random.permutation(self._items)

    def contains(self, x: Any) -> bool:
        return super().contains(x) and len(set(x)) == len(x)


def _is_a(value: Any, dtype: Any) -> bool:
    kind = next((kind for kind in (np.integer, np.floating) if np.issubdtype(dtype, kind)), dtype)
    return bool(np.issubdtype(type(value), kind))


def _is_within(value: Any, low: Any, high: Any) -> bool:
    return bool((low is None or low <= value) and (high is None or value <= high))


def _settings(space: gymnasium.Space[Any]) -> dict[str, Any]:
    return {name: value for name, value in vars(space).items() if not name.startswith("_")}
