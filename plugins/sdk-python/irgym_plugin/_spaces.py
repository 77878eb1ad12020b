"""The decorators that declare spaces."""

import inspect
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from wit_world.imports import types

from . import _settings
from ._module import Module
from ._values import Converter, kind_of

Function = TypeVar("Function", bound=Callable[..., object])


@dataclass
class Registered:
    space: types.Space
    function: Callable[..., object]
    defaults: _settings.Defaults
    convert: Converter

    def observe(self, options: list[tuple[str, str]]) -> types.Value:
        return self.convert(self.function(Module(), **_settings.parse(self.defaults, options)))


REGISTERED: list[Registered] = []


def observation(
    name: str,
    *,
    labels: Sequence[str] = (),
    length: int | None = None,
    low: float | None = None,
    high: float | None = None,
    deterministic: bool = True,
    hints: Mapping[str, str] | None = None,
    reads: Sequence[str] = (),
    per_step: bool = False,
) -> Callable[[Function], Function]:
    """Declares a function of a `Module` as a space.

    Its return annotation gives the kind of value, and its docstring the description. Each further parameter needs a
    default, and is an option. A list has `length` elements, or one for each label, or else any number.

    `reads` names the other spaces that it gets with `Module.read`. With `per_step` it may read `Module.remarks`.
    """
    advice = dict(hints or {})
    if reads:
        advice["reads"] = reads if isinstance(reads, str) else ",".join(reads)
    if per_step:
        advice["per-step"] = "true"

    def register(function: Function) -> Function:
        signature = inspect.signature(function, eval_str=True)
        extent = (len(labels) or None) if length is None else operator.index(length)
        kind, convert = kind_of(signature.return_annotation, extent)
        defaults = _settings.defaults_of(function, skip=1)
        space = types.Space(
            name=name,
            description=(inspect.getdoc(function) or "").partition("\n")[0],
            kind=kind,
            low=None if low is None else float(low),
            high=None if high is None else float(high),
            labels=[*map(str, labels)],
            cost_floor=None,
            deterministic=bool(deterministic),
            settings=_settings.declare(defaults),
            hints=[(str(key), str(value)) for key, value in advice.items()],
        )
        REGISTERED.append(Registered(space, function, defaults, convert))
        return function

    if not isinstance(name, str):
        raise TypeError('give the space a name, as in @cost("MemoryOps")')
    return register


def cost(
    name: str,
    *,
    floor: float = 1,
    deterministic: bool = True,
    hints: Mapping[str, str] | None = None,
    reads: Sequence[str] = (),
    per_step: bool = False,
) -> Callable[[Function], Function]:
    """Declares a function that returns `int` or `float` as a cost. The host derives its baselines and rewards.

    `floor` is the smallest divisor that a reward may use, such as the cost's resolution. `hints` describe the cost to
    the tuner, as `{"baseline": "O3"}` does.
    """
    declare: Callable[[Function], Function] = observation(
        name, deterministic=deterministic, hints=hints, reads=reads, per_step=per_step
    )

    def register(function: Function) -> Function:
        declare(function)
        REGISTERED[-1].space.cost_floor = float(floor)
        return function

    return register
