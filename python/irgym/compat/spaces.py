"""The names of `compiler_gym.spaces`, and the env's action space."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from irgym import _native
from irgym._actions import Action, ActionSpace
from irgym.compat._rewards import DefaultRewardFromObservation, Reward, RuntimeReward
from irgym.compat._spaces import Box, Dict, Discrete, NamedDiscrete, Permutation, Scalar, Sequence, SpaceSequence, Tuple

__all__ = [
    "Box",
    "Commandline",
    "CommandlineFlag",
    "DefaultRewardFromObservation",
    "Dict",
    "Discrete",
    "NamedDiscrete",
    "Permutation",
    "Reward",
    "RuntimeReward",
    "Scalar",
    "Sequence",
    "SpaceSequence",
    "Tuple",
]


class CommandlineFlag(NamedTuple):
    name: str
    flag: str
    description: str


@NamedDiscrete.register
class Commandline(ActionSpace):
    """An action space whose size and samples are Python integers."""

    n: Any
    _flags_from = "compilergym"

    def __init__(
        self, items: str | Iterable[Action | CommandlineFlag] | ActionSpace = "compilergym", name: str | None = None
    ) -> None:
        if isinstance(items, str) and items in ("compilergym", "PassesAll"):
            items, name = "compilergym", name or "PassesAll"
        listed = [] if isinstance(items, str | ActionSpace) else list(items)
        super().__init__(items if isinstance(items, str | ActionSpace) else map(_action_of, listed), name)
        self.n = len(self.flags)
        for index, item in enumerate(listed):
            if isinstance(item, CommandlineFlag):
                self.flags[index] = self.names[index] = item.flag
                self.descriptions[index] = item.description

    def __getitem__(self, flag: str) -> int:
        return self.flags.index(flag) if flag in self.flags else super().__getitem__(flag)

    def sample(self, *args: Any, **kwargs: Any) -> Any:
        return int(super().sample(*args, **kwargs))

    def from_string(self, flags: str | Iterable[str]) -> Any:
        """The index of one flag, or a list for several."""
        if not isinstance(flags, str):
            return [self[flag] for flag in flags]
        indices = self.from_commandline(flags)
        return indices[0] if len(indices) == 1 else indices

    def commandline(self, values: Action | Iterable[Action]) -> str:
        return self.to_string(values)

    def from_commandline(self, commandline: str) -> list[int]:
        return super().from_string(commandline)


def _action_of(item: Action | CommandlineFlag) -> Action:
    """A wrapper may make up a flag, which it handles itself. The engine is given text that no step can run."""
    if not isinstance(item, CommandlineFlag):
        return item
    is_made_up = item.flag.startswith("-") and _native.ActionSpace.named("compilergym").position(item.flag) is None
    return f"# {item.flag}" if is_made_up else item.flag
