"""Action spaces."""

import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex, TypeAlias

import gymnasium

from irgym import _native
from irgym.errors import UnknownNameError, UsageError

Action: TypeAlias = SupportsIndex | str
"""An index, a flag such as `-mem2reg`, or `opt -passes` text."""


# Older versions of Gymnasium refuse a type argument here.
class ActionSpace(gymnasium.spaces.Discrete):
    """Numbered actions: `"default"` for CompilerGym's 124, `"size"`, or a list of flags and pipeline texts.

    An integer in that list is the action at that index of the default space. `"compilergym"` has the 124 with no
    guards, so that some can break a program.
    """

    _definition: str | tuple[str, ...]
    _flags_from = "default"
    """The named space that says what the flags of a list mean."""

    def __init__(self, actions: "str | Iterable[Action] | ActionSpace" = "default", name: str | None = None) -> None:
        if isinstance(actions, ActionSpace):
            self._flags_from = actions._flags_from
            name, actions = name or actions.name, actions._definition
        self._definition = actions if isinstance(actions, str) else tuple(map(_text_of, actions))
        self.name: str = name or (actions if isinstance(actions, str) else "custom")
        rows = self._table().rows()
        super().__init__(len(rows))
        self.flags = [row[0] for row in rows]
        self.names = list(self.flags)
        self.pipelines = [row[1] for row in rows]
        """The `opt -passes` text of each action."""
        self.descriptions = [row[2] or row[1] for row in rows]
        self.unsafe = {row[0]: row[3] for row in rows if row[3]}
        """The flags that can break a program or crash LLVM, each with the reason."""
        self.guarded = {row[0]: row[5] for row in rows if row[5]}
        """The flags that do nothing where they could break the program, each with when it runs."""
        self.nondeterministic = {row[0]: row[4] for row in rows if row[4]}
        """The flags that LLVM runs differently each time, each with the reason."""

    def __getitem__(self, flag: str) -> int:
        """The index of a flag, with or without its dash."""
        index = self._table().position(flag)
        if index is None:
            raise UnknownNameError(f"the action space {self.name} has no action {flag}")
        return index

    def __repr__(self) -> str:
        return f"ActionSpace({self.name}, n={self.n})"

    def to_string(self, actions: Action | Iterable[Action]) -> str:
        """The flags of one or more actions, with spaces between."""
        is_one = isinstance(actions, str) or not isinstance(actions, Iterable) or getattr(actions, "ndim", 1) == 0
        many: Any = [actions] if is_one else actions
        return " ".join(action if isinstance(action, str) else self.flags[action] for action in many)

    def from_string(self, flags: str) -> list[int]:
        """The indices of flags that have spaces between."""
        return [self[flag] for flag in flags.split()]

    def _table(self) -> _native.ActionSpace:
        # Not kept, because Gymnasium copies and pickles spaces.
        if isinstance(self._definition, str):
            return _native.ActionSpace.named(self._definition)
        return _native.ActionSpace.named(self._flags_from).custom(self._definition)


def _text_of(action: Action) -> str:
    if isinstance(action, str):
        return action
    rows = _native.ActionSpace.named("default").rows()
    if not 0 <= operator.index(action) < len(rows):
        raise UsageError(f"there is no action {action}: the actions are 0 to {len(rows) - 1}")
    return rows[action][0]
