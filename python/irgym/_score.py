"""Many pipelines at once."""

import operator
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from irgym import _native
from irgym._actions import Action
from irgym._observations import ObservationSpec
from irgym.errors import UsageError

Pipeline: TypeAlias = Action | Iterable[Action]
"""What `step` or `multistep` takes."""

DEFAULT_SPACES = ("FlashBytes", "IrInstructionCount")


@dataclass(frozen=True)
class Score:
    """What one pipeline made of one program."""

    program: str
    pipeline: str | list[Action]
    values: dict[str, Any]
    """By the name of each space. One that could not be measured is None."""
    error: str | None


def listed(pipelines: Iterable[Pipeline]) -> list[str | list[Action]]:
    if isinstance(pipelines, str):
        raise UsageError(f"give a list of pipelines, such as [{pipelines!r:.100}]")
    return [_as_text_or_list(pipeline) for pipeline in pipelines]


def scores(
    env: _native.Env,
    program: str,
    pipelines: Sequence[str | list[Action]],
    specs: dict[str, ObservationSpec],
    jobs: int | None,
) -> list[Score]:
    jobs = len(os.sched_getaffinity(0)) if jobs is None else operator.index(jobs)
    if jobs < 1:
        raise UsageError(f"jobs must be 1 or more, not {jobs}")

    def translated(values: list[Any]) -> dict[str, Any]:
        pairs = zip(specs.items(), values, strict=True)
        return {name: None if value is None else spec.translate(value) for (name, spec), value in pairs}

    rows = zip(pipelines, env.score(pipelines, [spec.source for spec in specs.values()], jobs), strict=True)
    return [Score(program, pipeline, translated(values), error) for pipeline, (values, error) in rows]


def _as_text_or_list(pipeline: Any) -> str | list[Action]:
    if isinstance(pipeline, str):
        return pipeline if pipeline.strip() else []
    is_one = not isinstance(pipeline, Iterable) or getattr(pipeline, "ndim", 1) == 0
    return [pipeline] if is_one else list(pipeline)
