"""States as CompilerGym keeps them: a benchmark's URI, a command line, a time and a reward."""

import csv
import dataclasses
import json
import math
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TextIO

from irgym._benchmark import PathLike
from irgym.errors import InputError, UsageError

_COLUMNS = ["benchmark", "reward", "walltime", "commandline"]


@dataclasses.dataclass(eq=False, kw_only=True)
class CompilerEnvState:
    """Two states are equal whatever their times, and whatever their rewards unless both have one."""

    benchmark: str
    commandline: str
    walltime: float = 0.0
    reward: float | None = None

    def __post_init__(self) -> None:
        self.benchmark, self.walltime = str(self.benchmark), float(self.walltime)
        self.reward = None if self.reward is None else float(self.reward)
        if self.walltime < 0:
            raise UsageError(f"a walltime must be 0 or more, not {self.walltime}")

    @classmethod
    def parse_obj(cls, fields: Mapping[str, Any]) -> "CompilerEnvState":
        return cls(**fields)

    @classmethod
    def parse_raw(cls, text: str | bytes) -> "CompilerEnvState":
        return cls(**json.loads(text))

    def copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> "CompilerEnvState":
        return dataclasses.replace(self, **(update or {}))

    @property
    def has_reward(self) -> bool:
        return self.reward is not None

    def json(self) -> str:
        return json.dumps(dataclasses.asdict(self))

    def dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, CompilerEnvState):
            return NotImplemented
        if self.reward is not None and other.reward is not None and not same_reward(self.reward, other.reward):
            return False
        return (self.benchmark, self.commandline) == (other.benchmark, other.commandline)

    def __hash__(self) -> int:
        return hash((self.benchmark, self.commandline))


def same_reward(one: float, other: float) -> bool:
    """Files of states often hold rounded rewards."""
    return math.isclose(one, other, abs_tol=1e-5)


class CompilerEnvStateWriter:
    """Writes states as CSV. As a context manager it closes the file."""

    def __init__(self, f: TextIO, header: bool = True) -> None:
        self.f = f
        self._writer = csv.DictWriter(f, _COLUMNS, lineterminator="\n")
        self._needs_header = header

    def write_state(self, state: CompilerEnvState, flush: bool = False) -> None:
        if self._needs_header:
            self._writer.writeheader()
            self._needs_header = False
        self._writer.writerow(state.dict())
        if flush:
            self.f.flush()

    def __enter__(self) -> "CompilerEnvStateWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self.f.close()


class CompilerEnvStateReader:
    """Yields the states in CSV text, whose header is optional. As a context manager it closes the file."""

    def __init__(self, f: TextIO) -> None:
        self.f = f

    @staticmethod
    def read_paths(paths: Iterable[PathLike]) -> Iterator[CompilerEnvState]:
        """The path `-` is standard input."""
        for path in paths:
            if path == "-":
                yield from CompilerEnvStateReader(sys.stdin)
                continue
            with open(path, encoding="utf-8", newline="") as file:
                yield from CompilerEnvStateReader(file)

    def __iter__(self) -> Iterator[CompilerEnvState]:
        columns, rows = _COLUMNS, csv.reader(line.removeprefix("\ufeff") for line in self.f)
        for row in filter(None, rows):
            if sorted(cell.lower() for cell in row) == sorted(_COLUMNS):
                columns = [cell.lower() for cell in row]
                continue
            try:
                cells: dict[str, Any] = dict(zip(columns, row, strict=True))
                cells.update(walltime=cells["walltime"] or 0, reward=cells["reward"] or None)
                state = CompilerEnvState(**cells)
            except ValueError:
                place = f"line {rows.line_num} of {getattr(self.f, 'name', 'the text')}"
                raise InputError(f"{place} is not a state: that is {','.join(columns)}") from None
            yield state

    def __enter__(self) -> "CompilerEnvStateReader":
        return self

    def __exit__(self, *_: object) -> None:
        self.f.close()
