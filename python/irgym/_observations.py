"""The one place where what a plugin declares becomes a Gymnasium space, and its values Python objects."""

import copy
import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from irgym import _graphs, _native


class Instances(gymnasium.Space[Any]):
    """Values of no fixed size, such as text. They cannot be sampled, flattened or put in shared memory."""

    def __init__(self, kind: type) -> None:
        super().__init__()
        self.kind = kind

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def contains(self, x: object) -> bool:
        return isinstance(x, self.kind)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Instances) and other.kind is self.kind

    def __hash__(self) -> int:
        return hash(self.kind)

    def __repr__(self) -> str:
        return f"Instances({self.kind.__name__})"


def _same(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Form:
    """How the values of one space look in Python."""

    space: Callable[[], gymnasium.Space[Any]]
    empty: Callable[[], Any]
    """Stands in for a value that could not be measured."""
    translate: Callable[[Any], Any] = _same
    """From what the extension returns: a number, `str`, `bytes`, an array, or a dict of numbers or arrays."""
    to_member: Callable[[Any], Any] = _same
    """From a translated value to a member of `space`, where Gymnasium wants arrays in place of numbers."""


class ObservationSpec:
    """An observation space: its name, what it holds, and its Gymnasium `space`."""

    def __init__(self, name: str, declared: _native.Space) -> None:
        self.id = self.name = self.source = name
        """`source` is the space that is measured for this one."""
        self.description = declared.description
        self.plugin = declared.plugin
        self.labels = declared.labels
        self.deterministic = declared.deterministic
        self.needs_sample = declared.kind == "tensor" and declared.hints.get("shape") == "fixed"
        """Whether it has extents that the plugin cannot declare, but that any one value would show."""
        self._declared = declared
        self._take(_HINTED.get((declared.hints.get("python", ""), declared.kind), _KINDS[declared.kind])(declared))

    @property
    def given(self) -> Any:
        """What to give as `observation_space` to have this again."""
        return self.id

    def member_of(self, values: Sequence[Any]) -> Any:
        """From what the extension returns for an env's observed spaces."""
        return self.to_member(self.translate(values[0]))

    def in_form(self, form: Form) -> "ObservationSpec":
        spec = copy.copy(self)
        spec.needs_sample = False
        spec._take(form)
        return spec

    def shaped_as(self, value: Any) -> "ObservationSpec":
        shape, dtype, declared = value.shape, value.dtype, self._declared
        return self.in_form(Form(lambda: _box(declared, shape, dtype), lambda: np.zeros(shape, dtype)))

    def _take(self, form: Form) -> None:
        self._form, self.translate, self.to_member = form, form.translate, form.to_member
        self._space: gymnasium.Space[Any] | None = None

    @property
    def space(self) -> gymnasium.Space[Any]:
        # Before Python 3.12, `cached_property` takes a lock, which a forked process may find held for good.
        if self._space is None:
            self._space = self._form.space()
        return self._space

    @property
    def default_value(self) -> Any:
        return self._form.empty()

    def __eq__(self, other: object) -> bool:
        return self.id == (other.id if isinstance(other, ObservationSpec) else other)

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return f"ObservationSpec({self.id})"


class DictSpec(ObservationSpec):
    """Several spaces as one `Dict`, by their names."""

    def __init__(self, parts: dict[str, ObservationSpec]) -> None:
        self.parts = parts
        self.id = self.name = self.source = "+".join(parts)
        self.description, self.plugin, self.labels = f"A dict of {', '.join(parts)}", "", list(parts)
        self.deterministic = all(part.deterministic for part in parts.values())
        self.needs_sample = any(part.needs_sample for part in parts.values())
        self._take(
            Form(
                lambda: spaces.Dict([(name, part.space) for name, part in parts.items()]),
                lambda: {name: part.default_value for name, part in parts.items()},
                to_member=lambda values: {name: part.to_member(values[name]) for name, part in parts.items()},
            )
        )

    @property
    def given(self) -> list[str]:
        return list(self.parts)

    def member_of(self, values: Sequence[Any]) -> Any:
        return {name: part.member_of([value]) for (name, part), value in zip(self.parts.items(), values, strict=True)}

    def shaped_as(self, value: Any) -> "DictSpec":
        return DictSpec({name: it.shaped_as(value[name]) if it.needs_sample else it for name, it in self.parts.items()})


def _box(declared: _native.Space, shape: tuple[int, ...], dtype: Any) -> spaces.Box:
    low = -math.inf if declared.low is None else declared.low
    high = math.inf if declared.high is None else declared.high
    if np.issubdtype(dtype, np.integer):
        limits = np.iinfo(dtype)
        # Box adds 1 to its upper bound when it samples.
        low, high = (int(min(max(bound, limits.min), limits.max - 1)) for bound in (low, high))
    return spaces.Box(np.full(shape, low, dtype), np.full(shape, high, dtype), shape, dtype)


def _scalar(declared: _native.Space, number: type) -> Form:
    dtype = np.dtype(number)
    return Form(lambda: _box(declared, (), dtype), number, to_member=lambda value: np.array(value, dtype))


def _named(declared: _native.Space, number: type) -> Form:
    if not declared.labels:
        return _instances(dict)
    dtype = np.dtype(number)
    return Form(
        lambda: spaces.Dict([(label, _box(declared, (), dtype)) for label in declared.labels]),
        lambda: dict.fromkeys(declared.labels, number()),
        to_member=lambda values: {label: np.array(value, dtype) for label, value in values.items()},
    )


def _tensor(declared: _native.Space) -> Form:
    is_text = declared.element == "text"
    dtype = np.dtype("object" if is_text else declared.element)
    extents = tuple(extent or 0 for extent in declared.shape)

    def space() -> gymnasium.Space[Any]:
        if is_text or None in declared.shape[1:]:
            return Instances(np.ndarray)
        if None in declared.shape:
            return spaces.Sequence(_box(declared, extents[1:], dtype), stack=True)
        return _box(declared, extents, dtype)

    return Form(space, lambda: np.full(extents, "" if is_text else 0, dtype))


def _graph(declared: _native.Space) -> Form:
    nodes, edges = (len(declared.hints.get(f"{part}_columns", "").split(",")) for part in ("node", "edge"))
    return Form(
        lambda: spaces.Graph(_box(declared, (nodes,), np.int32), _box(declared, (edges,), np.int32)),
        lambda: _graphs.empty_instance(nodes, edges),
        lambda arrays: spaces.GraphInstance(**arrays),
    )


def _networkx(_: _native.Space) -> Form:
    return Form(lambda: Instances(_graphs.networkx_class()), lambda: _graphs.networkx_class()(), _graphs.from_node_link)


def _instances(kind: type) -> Form:
    return Form(lambda: Instances(kind), kind)


_KINDS: dict[str, Callable[[_native.Space], Form]] = {
    "integer": lambda declared: _scalar(declared, int),
    "real": lambda declared: _scalar(declared, float),
    "text": lambda _: _instances(str),
    "bytes": lambda _: _instances(bytes),
    "tensor": _tensor,
    "named integers": lambda declared: _named(declared, int),
    "named reals": lambda declared: _named(declared, float),
    "named tensors": lambda _: _instances(dict),
    "json": lambda _: Form(lambda: Instances(object), lambda: None, json.loads),
}

# By a space's hint `python` and its kind. A hint that is unknown, or on another kind, is ignored.
_HINTED: dict[tuple[str, str], Callable[[_native.Space], Form]] = {
    ("bool", "integer"): lambda _: Form(lambda: spaces.Discrete(2), bool, bool, np.int64),
    ("graph", "named tensors"): _graph,
    ("networkx", "json"): _networkx,
}
