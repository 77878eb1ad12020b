"""The action space of `irgym.compat`."""

from collections.abc import Iterable
from typing import Any

from irgym._actions import Action, ActionSpace


class Commandline(ActionSpace):
    """An action space whose size and samples are Python integers."""

    n: Any
    _flags_from = "compilergym"

    def __init__(self, actions: str | Iterable[Action] | ActionSpace = "compilergym", name: str | None = None) -> None:
        super().__init__(actions, name)
        self.n = len(self.flags)

    def sample(self, *args: Any, **kwargs: Any) -> Any:
        return int(super().sample(*args, **kwargs))

    def commandline(self, actions: Action | Iterable[Action]) -> str:
        return self.to_string(actions)

    def from_commandline(self, flags: str) -> list[int]:
        return self.from_string(flags)
