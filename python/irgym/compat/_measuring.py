"""The part of the env that measures: the plugins' spaces together with those that a script has added."""

import copy
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import gymnasium

from irgym._actions import Action
from irgym._base import BaseEnv, failure_info, name_of
from irgym._observations import ObservationSpec
from irgym._rewards import RewardSpec
from irgym.compat._datasets import Datasets
from irgym.compat._observations import CompatSession
from irgym.compat._rewards import PluginReward, Reward, RuntimeReward
from irgym.compat._views import ObservationSpaceSpec, ObservationView, RewardView, Spaces
from irgym.errors import CommandError, Error, LlvmError, PluginError

if TYPE_CHECKING:
    from typing_extensions import Self


class StepFailed(Exception):
    """A step ended the episode with an error."""

    def __init__(self, error: Error, changed: bool) -> None:
        self.error, self.changed = error, changed
        plain = {"error_type": type(error).__name__, "error_details": str(error)}
        self.info = failure_info(error) if isinstance(error, LlvmError) else plain


class EnvWithSpaces(BaseEnv):
    datasets: Datasets
    _spec: ObservationSpaceSpec | None
    _observation_specs: dict[str, ObservationSpaceSpec | None]
    _reward_specs: dict[str, Reward | None]
    _rewarded: tuple[str, ...] = ()
    _unstarted: frozenset[str] = frozenset()
    """The script's rewards whose `reset` is due."""
    _total = 0.0
    _session_class = CompatSession

    def __new__(cls, *args: Any, **kwargs: Any) -> "Self":
        # Here, because unpickling does not call `__init__`, and an older pickle has none of these.
        env = super().__new__(cls)
        env.datasets, env._observation_specs, env._reward_specs = Datasets(), {}, {}
        return env

    @property
    def observation(self) -> ObservationView:
        return ObservationView(self._observation_spaces(), self._observe)

    @property
    def reward(self) -> RewardView:
        return RewardView(self._reward_spaces(), self._reward, self._add_reward)

    @property
    def observation_space(self) -> gymnasium.Space[Any] | None:
        """Assign a name, a spec or None. What comes back is the Gymnasium space."""
        return self._spec.space if self._spec else None

    @observation_space.setter
    def observation_space(self, space: str | ObservationSpec | None) -> None:
        self._set_observation(space)

    @property
    def observation_space_spec(self) -> ObservationSpaceSpec | None:
        return self._spec

    @observation_space_spec.setter
    def observation_space_spec(self, space: str | ObservationSpec | None) -> None:
        self._set_observation(space)

    @property
    def reward_space_spec(self) -> RewardSpec | None:
        return self.reward_space

    @reward_space_spec.setter
    def reward_space_spec(self, space: str | RewardSpec | None) -> None:
        self._set_reward(space)

    @property
    def reward_range(self) -> tuple[float, float]:
        return self.reward_space.range if self.reward_space else (-math.inf, math.inf)

    @property
    def episode_reward(self) -> float | None:
        """The sum of the env's reward since the reset, or None if it has no reward space. A wrapper may adjust it."""
        return self._total if self._rewarded else None

    @episode_reward.setter
    def episode_reward(self, total: float | None) -> None:
        self._total = total or 0.0

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_total" not in state:
            self._total = self._total_in_engine()

    def _copy(self) -> "Self":
        fork = super().fork()
        fork.datasets = copy.copy(self.datasets)
        fork._observation_specs = {name: copy.copy(spec) for name, spec in self._observation_specs.items()}
        fork._spec = self._spec and fork._observation_specs.get(self._spec.id)
        # A reward that refers to this env must refer to the fork, and not to a third env.
        fork._reward_specs = {
            name: copy.copy(spec) if isinstance(spec, PluginReward) else copy.deepcopy(spec, {id(self): fork})
            for name, spec in self._reward_specs.items()
        }
        return fork

    def _observation_spaces(self) -> Spaces[ObservationSpaceSpec]:
        return Spaces(self._observation_specs, lambda: self._open().observations, ObservationSpaceSpec)

    def _reward_spaces(self) -> Spaces[Reward]:
        return Spaces(self._reward_specs, lambda: self._open().rewards, PluginReward)

    def _observation_spec(self, space: str | ObservationSpec) -> ObservationSpaceSpec:
        """A derived space that has not been added is added."""
        if isinstance(space, ObservationSpaceSpec) and space.id != space.base_id:
            self._observation_specs.setdefault(space.id, space)
        return self._observation_spaces()[name_of(space)]

    def _reward_spec(self, space: str | RewardSpec) -> Reward:
        """A reward of the script's own that has not been added is added."""
        if isinstance(space, Reward) and not isinstance(space, PluginReward) and space.name not in self._reward_specs:
            self._add_reward(space)
        return self._reward_specs.get(name_of(space)) or self._reward_spaces()[name_of(space)]

    def _set_observation(self, space: str | ObservationSpec | None) -> None:
        self._spec = None if space is None else self._observation_spec(space)

    def _set_reward(self, space: str | RewardSpec | None) -> None:
        before, self._rewarded = self._rewarded, () if space is None else (self._reward_spec(space).name,)
        if self._rewarded != before:
            self._total = self._total_in_engine()

    def _observe(self, name: str) -> Any:
        spec = self._observation_spec(name)
        return spec.translate(super()._observe(spec.base_id))

    def _reward(self, name: str) -> float:
        earner = self._reward_spec(name)
        if isinstance(earner, PluginReward):
            return super()._reward(name)
        self._start_rewards([earner])
        return earner.update(None, [self._observe(space) for space in earner.observation_spaces], self.observation)

    def _reset_rewards(self) -> None:
        self._total = 0.0
        own = [it for it in self._reward_specs.values() if it is not None and not isinstance(it, PluginReward)]
        self._unstarted = frozenset(earner.name for earner in own)
        self._start_rewards(own)

    def _add_reward(self, earner: Reward) -> None:
        self._reward_specs[earner.name] = earner
        self._unstarted |= {earner.name}

    def _start_rewards(self, earners: list[Reward]) -> None:
        """Resets those that this episode has not. One that was added during it counts from its first use."""
        for earner in earners:
            if earner.name in self._unstarted:
                is_late = bool(self._episode().actions())
                earner.reset(benchmark=self.benchmark, observation_view=self.observation)
                self._unstarted -= {earner.name}
                if is_late and isinstance(earner, RuntimeReward):
                    # What it has timed is not the program's start, so the next episode must not reuse it.
                    earner.current_benchmark = None

    def _total_in_engine(self) -> float:
        return self._given_by_engine(self._reward_spec(self._rewarded[0])) if self._rewarded else 0.0

    def _given_by_engine(self, earner: Reward) -> float:
        return self._env.episode_reward(earner.name) if self._env and isinstance(earner, PluginReward) else 0.0

    def _earned_by(self, earner: Reward) -> float:
        return self._total if earner.name in self._rewarded else self._given_by_engine(earner)

    def _advance(
        self, actions: list[Action], specs: list[ObservationSpaceSpec], earners: list[Reward]
    ) -> tuple[list[Any], list[float], bool, bool]:
        """The observations, the rewards, whether the module changed, and whether the step limit is reached."""
        self._start_rewards(earners)
        names = [earner.name for earner in earners if isinstance(earner, PluginReward)]
        needed = [*specs, *(self._observation_spec(space) for it in earners for space in it.observation_spaces)]
        changed, is_at_limit, raw, given, error = self._episode().step(actions, [it.source for it in needed], names)
        if error:
            # The program ran at the reset, so it is the actions that broke it.
            is_broken = isinstance(error, CommandError | PluginError) and any(
                isinstance(earner, RuntimeReward) for earner in earners
            )
            raise StepFailed(error, changed) if is_broken or isinstance(error, LlvmError) else error
        declared = self._open().observations
        values = (it.translate(declared[it.base_id].translate(value)) for it, value in zip(needed, raw, strict=True))
        observed, earned = [next(values) for _ in specs], []
        for earner in earners:
            if isinstance(earner, PluginReward):
                earned.append(given.pop(0))
            else:
                inputs = [next(values) for _ in earner.observation_spaces]
                earned.append(float(earner.update(actions, inputs, self.observation)))
            if earner.name in self._rewarded:
                self._total += earned[-1]
        return observed, earned, changed, is_at_limit

    def _take(self, actions: Iterable[Action]) -> None:
        self._advance_or_raise(list(actions), [self._reward_spec(name) for name in self._rewarded])

    def _advance_or_raise(self, actions: list[Action], earners: list[Reward]) -> None:
        try:
            self._advance(actions, [], earners)
        except StepFailed as failure:
            raise failure.error from None
