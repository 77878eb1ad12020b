"""The type aliases with which scripts annotate their functions."""

import enum
from typing import Any, TypeAlias

ActionType: TypeAlias = Any
ObservationType: TypeAlias = Any
RewardType: TypeAlias = float
DoneType: TypeAlias = bool
InfoType: TypeAlias = dict[str, Any]
JsonDictType: TypeAlias = dict[str, Any]
StepType: TypeAlias = tuple[Any, Any, bool, dict[str, Any]]


class OptionalArgumentValue(enum.Enum):
    """The default of an argument for which None has a meaning."""

    UNCHANGED = 1
