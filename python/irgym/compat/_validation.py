"""Validation under CompilerGym's names."""

import dataclasses
import json
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from os import cpu_count
from typing import Any

from irgym._saved import Validation
from irgym.compat._state import CompilerEnvState
from irgym.compat.errors import ValidationError


@dataclasses.dataclass(frozen=True, eq=False)
class ValidationResult(Validation):
    """It equals the `irgym.Validation` that has the same `ran` and `problems`."""

    state: CompilerEnvState | None = None
    """None for a saved state of irgym's own."""
    walltime: float = 0.0
    actions_replay_failed: bool = False
    reward_validated: bool = False
    reward_validation_failed: bool = False
    benchmark_semantics_validation_failed: bool = False
    callback_errors: tuple[ValidationError, ...] = ()
    """What the benchmark's callbacks gave. `problems` has the type of each."""

    @property
    def benchmark_semantics_validated(self) -> bool:
        return self.ran

    @property
    def errors(self) -> list[ValidationError]:
        called = {error.type for error in self.callback_errors}
        return [*(ValidationError(it) for it in self.problems if it not in called), *self.callback_errors]

    def json(self) -> str:
        return json.dumps(self.dict(), default=str)

    def dict(self) -> dict[str, Any]:
        fields = {name: value for name, value in dataclasses.asdict(self).items() if name != "callback_errors"}
        errors = [dataclasses.asdict(error) for error in self.errors]
        return fields | {"benchmark_semantics_validated": self.ran, "errors": errors}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Validation) and (self.ran, self.problems) == (other.ran, other.problems)


def validate_states(
    make_env: Callable[[], Any], states: Iterable[CompilerEnvState], nproc: int | None = None, inorder: bool = False
) -> Iterator[ValidationResult]:
    """Replays each state in an env of its own, `nproc` at a time. Results come as they are ready, unless `inorder`."""

    def validate(state: CompilerEnvState) -> ValidationResult:
        with make_env() as env:
            result: ValidationResult = env.validate(state)
            return result

    pool = ThreadPoolExecutor(nproc or cpu_count())
    try:
        futures = [pool.submit(validate, state) for state in states]
        yield from (future.result() for future in (futures if inorder else as_completed(futures)))
    finally:
        pool.shutdown(cancel_futures=True)
