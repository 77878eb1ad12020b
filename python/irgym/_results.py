"""What `evaluate` found."""

import json
from dataclasses import dataclass
from typing import Any

from irgym import _native
from irgym._benchmark import PathLike


@dataclass(frozen=True)
class Comparison:
    """One cost of a result, and clang's."""

    value: float | None
    baseline: float
    ratio: float
    """The baseline over the value, or 0 if the result is wrong."""


@dataclass(frozen=True)
class Trial:
    """What a policy did with one program under one seed."""

    program: str
    seed: int
    actions: list[str]
    cost: Comparison
    beside: Comparison
    ran: bool
    """Whether the result was built, run, and compared with the unoptimised program."""
    problems: list[str]
    steps: int
    """Those that the policy spent, in its forks too. Each pipeline that it scored is one."""
    observations: int
    seconds: float


class Results:
    """A policy's results. It prints as their table."""

    def __init__(self, results: _native.Results) -> None:
        self._results = results
        fields = json.loads(results.json())
        self.policy: str = fields["policy"]
        self.cost: str = fields["cost"]
        self.geomean: float = fields["geomean"]
        """The baseline's cost over the policy's: above 1 is better. One wrong result makes it 0."""
        self.geomean_beside: float = fields["geomean_beside"]
        self.seeds: list[int] = fields["seeds"]
        self.rows = [_trial(row) for row in fields["rows"]]
        self.left_out: dict[str, str] = fields["left_out"]
        """The programs that could not be loaded or have no baseline, each with the reason."""

    @classmethod
    def read(cls, path: PathLike) -> "Results":
        """Refuses a file whose checksum does not fit. Only `irgym evaluate` replays it."""
        return cls(_native.Results.read(path))

    def save(self, path: PathLike) -> None:
        self._results.write(path)

    def to_markdown(self) -> str:
        return self._results.markdown()

    def to_csv(self) -> str:
        return self._results.csv()

    def to_svg(self) -> str:
        return self._results.svg()

    _repr_markdown_ = to_markdown

    def __str__(self) -> str:
        return self._results.text().rstrip()

    def __repr__(self) -> str:
        return f"Results({self.policy!r}, {len(self.rows)} rows, geomean={self.geomean:.4f})"


def _trial(row: dict[str, Any]) -> Trial:
    plain = {key: row[key] for key in ("seed", "actions", "ran", "problems", "seconds")}
    costs: dict[str, Any] = {key: Comparison(**row[key]) for key in ("cost", "beside")}
    effort = {key: row["effort"][key] for key in ("steps", "observations")}
    return Trial(row["program"]["name"], **plain, **costs, **effort)
