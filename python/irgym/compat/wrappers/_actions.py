"""Wrappers that change the action space."""

import operator
from collections.abc import Iterable
from typing import Any

from irgym._actions import Action
from irgym.compat._env import is_many
from irgym.compat.gym._core import Step
from irgym.compat.spaces import Commandline, CommandlineFlag
from irgym.compat.wrappers._core import ActionWrapper, CompilerEnvWrapper
from irgym.errors import UsageError

_TERMINAL = CommandlineFlag("end-of-episode", "# end-of-episode", "Ends the episode")


class ConstrainedCommandline(ActionWrapper):
    """Offers only some of the flags, numbered in the order given."""

    def __init__(self, env: Any, flags: Iterable[str], name: str | None = None) -> None:
        super().__init__(env)
        self._indices = [env.action_space[flag] for flag in flags]
        self.action_space = Commandline(_items(env.action_space, self._indices), name)

    @property
    def actions(self) -> list[int | str]:
        """An action from outside this space, such as one that `apply` took, is here as its flag."""
        return [
            self.reverse_action(action) if action in self._indices else self.env.action_space.to_string(action)
            for action in self.env.actions
        ]

    def action(self, action: Any) -> Any:
        """The wrapped env's index for an action, or a list for several."""
        if is_many(action):
            return [self.action(one) for one in action]
        index = self.action_space[action] if isinstance(action, str) else operator.index(action)
        if not 0 <= index < len(self._indices):
            raise UsageError(f"there is no action {index}: the actions are 0 to {len(self._indices) - 1}")
        return int(self._indices[index])

    def reverse_action(self, action: Any) -> Any:
        return [self.reverse_action(one) for one in action] if is_many(action) else self._indices.index(action)


class CommandlineWithTerminalAction(CompilerEnvWrapper):
    """Adds a last action, which ends the episode."""

    def __init__(self, env: Any, terminal: CommandlineFlag = _TERMINAL) -> None:
        super().__init__(env)
        self.action_space = Commandline([*_items(env.action_space, range(env.action_space.n)), terminal])

    def multistep(self, actions: Iterable[Action], *args: Any, **kwargs: Any) -> Step:
        actions, terminal = list(actions), (self.action_space.n - 1, self.action_space.flags[-1])
        end = next((position for position, action in enumerate(actions) if action in terminal), len(actions))
        observation, reward, done, info = super().multistep(actions[:end], *args, **kwargs)
        if end < len(actions) and not done:
            done, info["terminal_action"] = True, True
        return observation, reward, done, info


def _items(space: Commandline, indices: Iterable[int]) -> list[CommandlineFlag]:
    return [CommandlineFlag(space.names[index], space.flags[index], space.descriptions[index]) for index in indices]
