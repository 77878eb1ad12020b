"""Wrappers that remember what was done."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from irgym._actions import Action
from irgym.compat.gym._core import Step
from irgym.compat.wrappers._core import CompilerEnvWrapper

if TYPE_CHECKING:
    from typing_extensions import Self


class Counter(CompilerEnvWrapper):
    """Counts the calls of four methods in `counters`, which its forks share."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.counters = dict.fromkeys(["close", "reset", "step", "fork"], 0)

    def close(self) -> None:
        self.counters["close"] += 1
        super().close()

    def reset(self, *args: Any, **kwargs: Any) -> Any:
        self.counters["reset"] += 1
        return super().reset(*args, **kwargs)

    def step(self, action: Action | Iterable[Action], *args: Any, **kwargs: Any) -> Step:
        self.counters["step"] += 1
        return super().step(action, *args, **kwargs)

    def fork(self) -> "Self":
        self.counters["fork"] += 1
        fork = super().fork()
        fork.counters = self.counters
        return fork


class ForkOnStep(CompilerEnvWrapper):
    """Keeps a fork from before each step in `stack`, so that `undo` can go back. A fork starts with none."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.stack: list[Any] = []

    def undo(self) -> Any:
        """Returns the env that it goes back to, or None at the start of the episode."""
        if not self.stack:
            return None
        self.env.close()
        self.env = self.stack.pop()
        return self.env

    def multistep(self, actions: Iterable[Action], *args: Any, **kwargs: Any) -> Step:
        before = self.env.fork()
        step = super().multistep(actions, *args, **kwargs)
        self.stack.append(before)
        return step

    def reset(self, *args: Any, **kwargs: Any) -> Any:
        self._forget()
        return super().reset(*args, **kwargs)

    def close(self) -> None:
        self._forget()
        super().close()

    def fork(self) -> "Self":
        fork = super().fork()
        fork.stack = []
        return fork

    def _forget(self) -> None:
        while self.stack:
            self.stack.pop().close()
