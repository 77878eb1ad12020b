"""Searching for smaller objects than clang makes, and compiling with the recipe."""

import inspect
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from irgym import _native
from irgym._benchmark import PathLike
from irgym._keywords import Words, declare, flags, paths, words
from irgym._session import MOST_MEMORY, Session, Settings, worker_path

_KEYWORDS = _native.tune_keywords()


class TuneProgress(NamedTuple):
    seconds: float
    evaluations: int
    fraction: float
    """How much of the budget is spent, from 0 to 1."""
    baseline: float
    best: float


@dataclass(frozen=True)
class TuneResult:
    baseline: float
    best: float
    evaluations: int
    validated: bool
    """Whether the objects were built and run, and behaved as the baseline does."""
    objects: list[Path]
    recipe: Path
    report: Path
    remarks: list[str]
    """What the command line prints beside the figures."""
    details: dict[str, Any] = field(repr=False)
    """All that `irgym tune --json` prints."""


def tune(
    programs: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    progress: Callable[[TuneProgress], object] | None = None,
    **keywords: Any,
) -> TuneResult:
    """Does what `irgym tune` does, with a keyword for each of its options. `progress` is called after each round.

    The best result so far is saved in `output` as the search goes, and a later call goes on from it.
    Ctrl-C, or an exception from `progress`, ends the search and is raised once the result is saved.
    """
    inspect.signature(tune).bind(programs, output, **keywords)

    def report(*figures: Any) -> None:
        if progress is not None:
            progress(TuneProgress(*figures))

    folder = Path(output)
    given = flags(_KEYWORDS, {**keywords, "output": folder})
    text, remarks = _native.tune(worker_path(), paths(programs), given, report)
    details = json.loads(text)
    return TuneResult(
        baseline=details["baseline"],
        best=details["best"],
        evaluations=details["evaluations"],
        validated=details["validated"],
        objects=[folder / file["object"] for file in details["files"]],
        recipe=folder / "recipe.json",
        report=folder / "report.html",
        remarks=remarks,
        details=details,
    )


declare(tune, _KEYWORDS)


def cc(
    recipe: PathLike, arguments: Words, *, strict: bool = False, timeout: float = 3600, worker_memory: int = MOST_MEMORY
) -> int:
    """Does what `irgym cc --recipe` does with a compiler's arguments, and returns the compiler's exit status.

    With `strict`, a recipe that is stale or does not apply raises an error.
    """
    engine = Session(Settings.of(None, timeout, worker_memory=worker_memory)).engine
    return _native.cc(engine, recipe, words(arguments), strict)
