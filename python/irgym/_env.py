"""The Gymnasium env."""

import operator
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import gymnasium

from irgym._actions import Action, ActionSpace
from irgym._base import DEFAULT_BENCHMARK, BaseEnv, failure_info
from irgym._observations import DictSpec, Instances, ObservationSpec
from irgym._programs import BenchmarkLike
from irgym._rewards import RewardSpec
from irgym.errors import Error, LlvmError, UsageError

if TYPE_CHECKING:
    from irgym._native import _Outcome

Transition: TypeAlias = tuple[Any, float, bool, bool, dict[str, Any]]
Observed: TypeAlias = str | ObservationSpec | Sequence[str | ObservationSpec] | None
"""One space, or a list of them for a `Dict`."""


class LlvmEnv(BaseEnv, gymnasium.Env[Any, Action]):
    """Applies LLVM passes to a program. docs/python.md describes the arguments.

    An episode never terminates. It is truncated at the step limit, or when LLVM crashes or hangs.
    """

    metadata = {"render_modes": ["ansi", "human"], "render_fps": 1}  # noqa: RUF012 (Gymnasium's own declaration)
    action_space: ActionSpace

    def __init__(
        self,
        benchmark: BenchmarkLike | None = None,
        observation_space: Observed = "InstCount",
        reward_space: str | RewardSpec | None = "IrInstructionCountOz",
        *,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise UsageError(f"there is no render mode {render_mode}: the choices are ansi and human")
        super().__init__(benchmark, None, reward_space, **settings)
        self._set_observation(observation_space)
        self.render_mode = render_mode

    @property
    def observation_space(self) -> gymnasium.Space[Any]:
        """Assign a name to change it. Wrappers that are already around the env will not notice."""
        if self._spec and self._spec.needs_sample:
            # Learners size their networks before the first reset.
            self._spec = self._spec.shaped_as(self.fork().reset(benchmark=DEFAULT_BENCHMARK)[0])
        return self._spec.space if self._spec else Instances(type(None))

    @observation_space.setter
    def observation_space(self, space: Any) -> None:
        self._set_observation(space)

    def reset(
        self,
        *,
        seed: int | None = None,
        options: dict[str, Any] | None = None,
        benchmark: BenchmarkLike | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """Starts an episode. `benchmark`, or `options["benchmark"]` under wrappers, holds for later ones too."""
        gymnasium.Env.reset(self, seed=None if seed is None else operator.index(seed))
        if benchmark is None and options:
            benchmark = options.get("benchmark")
        program = self._start(benchmark)
        return self._current_observation(), {"benchmark": str(program.uri)}

    def step(self, action: Action) -> Transition:
        return self._transition(self._episode().step((action,), self._observed, self._rewarded))

    def multistep(self, actions: Iterable[Action]) -> Transition:
        """Applies all the actions or none, and measures once at the end."""
        return self._transition(self._episode().step(actions, self._observed, self._rewarded))

    def render(self) -> Any:
        """The module as IR text: returned in the mode `ansi`, and printed in the mode `human`."""
        if self.render_mode == "human":
            print(self.ir)
        return self.ir if self.render_mode == "ansi" else None

    def _set_observation(self, space: Observed) -> None:
        if isinstance(space, DictSpec):
            space = space.given
        if isinstance(space, str) or not isinstance(space, Sequence):
            return super()._set_observation(space)
        if not space:
            raise UsageError("observation_space is an empty list: give None to observe nothing")
        parts = self._specs_of(space)
        self._spec, self._observed = DictSpec(parts), tuple(part.source for part in parts.values())

    def _current_observation(self) -> Any:
        return self._spec.member_of([self._episode().observe(name) for name in self._observed]) if self._spec else None

    def _transition(self, outcome: "_Outcome") -> Transition:
        changed, truncated, observations, rewards, error = outcome
        info = {"action_had_no_effect": not changed}
        if error:
            return self._truncate(error, info)
        observation = self._spec.member_of(observations) if self._spec else None
        return observation, rewards[0] if rewards else 0.0, False, truncated, info

    def _truncate(self, error: Error, info: dict[str, Any]) -> Transition:
        if not isinstance(error, LlvmError):
            raise error
        try:
            observation = self._current_observation()
        except LlvmError:
            observation = self._spec.to_member(self._spec.default_value) if self._spec else None
        return observation, 0.0, False, True, info | failure_info(error)
