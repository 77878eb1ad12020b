"""States as small files, and the result of checking one."""

import json
from dataclasses import dataclass
from typing import Any

from irgym import _native
from irgym._benchmark import Benchmark, PathLike
from irgym.errors import _warn


class SavedState:
    """A program's name, the actions taken on it, and what they were worth. `env.save_state()` makes one."""

    def __init__(self, saved: _native.SavedState) -> None:
        self._saved = saved
        self._fields: dict[str, Any] = json.loads(saved.json())

    @classmethod
    def read(cls, path: PathLike) -> "SavedState":
        return cls(_native.SavedState.read(path))

    @classmethod
    def from_json(cls, text: str) -> "SavedState":
        return cls(_native.SavedState(text))

    @property
    def pipelines(self) -> list[str]:
        """The `opt -passes` text of each action."""
        return list(self._fields["actions"])

    @property
    def rewards(self) -> dict[str, float]:
        """The total of each reward that the episode asked for."""
        return dict(self._fields["rewards"])

    def to_json(self) -> str:
        return self._saved.json()

    def write(self, path: PathLike) -> None:
        self._saved.write(path)

    def benchmark(self) -> Benchmark:
        """Loads the program again. A state may come from anyone, so the commands in it are left out."""
        source = self._fields["source"]
        is_named = len(source["inputs"]) == 1 and not source["flags"]
        return Benchmark._of(self._saved.program(), source["inputs"][0] if is_named else None)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SavedState) and self._fields == other._fields

    def __hash__(self) -> int:
        return hash(self.to_json())

    def __repr__(self) -> str:
        return f"SavedState({self._fields['source']['name']}, {len(self.pipelines)} actions)"


@dataclass(frozen=True)
class Validation:
    """What checking a state found. Its truth is `okay()`, and it prints as a sentence that says whether it ran."""

    ran: bool
    """Whether the state was built and run. It is false without a run command, and if the state does not build."""
    problems: list[str]

    def okay(self, *, require_run: bool | None = None) -> bool:
        """Whether nothing is wrong. A program with no run command has had its IR and symbols checked, and no more.

        That is okay with `require_run=False`, as for a library, and is not with `require_run=True`. If you say
        neither, it is okay and you are warned.
        """
        if self.problems or self.ran:
            return not self.problems
        if require_run is None:
            _warn(
                "the program was not run, as it has no run command, so what it does is unchecked\n"
                "  give one with run=, or accept that with okay(require_run=False)"
            )
        return not require_run

    def __bool__(self) -> bool:
        return self.okay()

    def __str__(self) -> str:
        if self.problems:
            return f"failed: {self.error_details}"
        if self.ran:
            return "ran, and did what the unoptimised program does"
        return "NOT RUN, as there is no run command: the other checks found nothing"

    @property
    def error_details(self) -> str:
        return "\n".join(self.problems)
