"""The result of `validate`, under CompilerGym's names."""

from dataclasses import dataclass

from irgym._saved import Validation
from irgym.compat._state import CompilerEnvState


@dataclass(frozen=True, eq=False)
class ValidationResult(Validation):
    """It equals the `irgym.Validation` that has the same `ran` and `problems`."""

    state: CompilerEnvState | None = None
    """None for a saved state of irgym's own."""
    walltime: float = 0.0
    actions_replay_failed: bool = False
    reward_validated: bool = False
    reward_validation_failed: bool = False
    benchmark_semantics_validation_failed: bool = False

    @property
    def benchmark_semantics_validated(self) -> bool:
        return self.ran

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Validation) and (self.ran, self.problems) == (other.ran, other.problems)
