"""The rows of the tables of what the compiler knows."""

from typing import NamedTuple


class Loop(NamedTuple):
    """`header` is a block, and `parent` the loop that it lies directly in. A count is of runs of the header."""

    header: int
    parent: int | None
    trip_count: int | None
    max_trip_count: int | None


class Place(NamedTuple):
    """A place in the source."""

    file: str
    line: int
    column: int


class Remark(NamedTuple):
    """`kind` is `passed`, `missed` or `analysis`."""

    kind: str
    pass_name: str
    name: str
    function: str
    message: str
    place: Place | None
    arguments: list[tuple[str, str]]


class Routine(NamedTuple):
    """A function of machine code, and the most stack that it takes by itself.

    `gap` says why that is no bound: `absent`, `dynamic` or `unreadable`. Each call is the callee's index, or `None` for
    one through a pointer, and the most stack that is held meanwhile.
    """

    name: str
    bytes: int
    gap: str | None
    calls: list[tuple[int | None, int]]
