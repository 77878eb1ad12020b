"""`env.observation` and `env.reward`, to which a script may add spaces of its own."""

import contextlib
import copy
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from functools import partial
from typing import Any, TypeVar

import gymnasium
import numpy as np

from irgym._observations import ObservationSpec
from irgym._views import View
from irgym.compat._rewards import Reward, is_platform_dependent
from irgym.compat._spaces import Box
from irgym.errors import UnknownNameError

Spec = TypeVar("Spec")


class ObservationSpaceSpec(ObservationSpec):
    """One env's description of an observation, which a script may change. It holds nothing of a worker."""

    space: Any = None
    default_value: Any = None

    def __init__(self, spec: ObservationSpec) -> None:
        self.id = self.name = self.base_id = spec.id
        """`translate` is given the value of the worker's space `base_id`."""
        self.source, self.description, self.plugin, self.labels = (
            spec.source,
            spec.description,
            spec.plugin,
            spec.labels,
        )
        self.deterministic, self.platform_dependent = spec.deterministic, is_platform_dependent(spec.plugin)
        self.default_value = spec.default_value
        self.translate = _chained
        self.to_string: Callable[[Any], str] = str
        self.space = spec.space
        if isinstance(spec.space, gymnasium.spaces.Box):
            self.space = Box(spec.space.low, spec.space.high, spec.id, dtype=spec.space.dtype)

    def make_derived_space(
        self,
        id: str,
        translate: Callable[[Any], Any],
        space: gymnasium.Space[Any] | None = None,
        deterministic: bool | None = None,
        default_value: Any = None,
        platform_dependent: bool | None = None,
        to_string: Callable[[Any], str] | None = None,
    ) -> "ObservationSpaceSpec":
        """A space whose value is `translate` of this one's. What is not given is as it is here."""
        derived = copy.copy(self)
        derived.id = derived.name = id
        derived.translate = partial(_chained, functions=(self.translate, translate))
        given = {
            "space": space,
            "deterministic": deterministic,
            "platform_dependent": platform_dependent,
            "to_string": to_string,
        }
        vars(derived).update({name: value for name, value in given.items() if value is not None})
        derived.default_value = default_value
        if default_value is None:
            # A script's function need not work on an empty value, which only a failed step would show.
            with contextlib.suppress(Exception), np.errstate(all="ignore"):
                derived.default_value = translate(self.default_value)
        return derived

    def __repr__(self) -> str:
        return f"ObservationSpaceSpec({self.id})"


def _chained(value: Any, functions: tuple[Callable[[Any], Any], ...] = ()) -> Any:
    for function in functions:
        value = function(value)
    return value


class Spaces(MutableMapping[str, Spec]):
    """An env's own spaces, over the worker's. It gets its copy of one of those when it first asks for it."""

    def __init__(
        self, own: dict[str, Spec | None], declared: Callable[[], Mapping[str, Any]], describe: Callable[[Any], Spec]
    ) -> None:
        self._own = own
        """None for a space that has been deleted."""
        self._declared = declared
        self._describe = describe

    def __getitem__(self, name: str) -> Spec:
        if name not in self._own:
            self._own[name] = self._describe(self._declared()[name])
        if (spec := self._own[name]) is None:
            raise UnknownNameError(f"the space {name} has been deleted")
        return spec

    def __setitem__(self, name: str, spec: Spec) -> None:
        self._own[name] = spec

    def __delitem__(self, name: str) -> None:
        self[name]
        self._own[name] = None

    def __iter__(self) -> Iterator[str]:
        return (name for name, spec in (dict.fromkeys(self._declared(), True) | self._own).items() if spec is not None)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"Spaces({', '.join(self)})"


class ObservationView(View[Any, Any]):
    spaces: Spaces[ObservationSpaceSpec]

    def add_derived_space(self, id: str, base_id: str, **kwargs: Any) -> None:
        """Adds a space whose value is `translate=` of another's. `make_derived_space` has the other arguments."""
        self.spaces[id] = self.spaces[base_id].make_derived_space(id, **kwargs)


class RewardView(View[Any, float]):
    spaces: Spaces[Reward]

    def __init__(self, spaces: Spaces[Reward], measure: Callable[[str], float], add: Callable[[Reward], None]) -> None:
        super().__init__(spaces, measure)
        self._add = add

    def add_space(self, space: Reward) -> None:
        """Adds a reward, in place of any that has its name."""
        self._add(space)
