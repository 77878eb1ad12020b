"""Wrappers that build and run the program after each step."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from irgym._actions import Action
from irgym.compat._rewards import RuntimeReward
from irgym.compat.gym._core import Step
from irgym.compat.wrappers._core import CompilerEnvWrapper


class RuntimePointEstimateReward(CompilerEnvWrapper):
    """Makes the reward the seconds by which `estimator` of `runtime_count` timed runs falls."""

    def __init__(
        self, env: Any, runtime_count: int = 30, warmup_count: int = 0, estimator: Callable[[Any], Any] = np.median
    ) -> None:
        super().__init__(env)
        inner = self.unwrapped
        inner.runtime_observation_count, inner.runtime_warmup_runs_count = runtime_count, warmup_count
        inner.reward.add_space(RuntimeReward(runtime_count, warmup_count, estimator))
        inner.reward_space = "runtime"


class ValidateBenchmarkAfterEveryStep(CompilerEnvWrapper):
    """A step that leaves the program invalid ends the episode, and earns `reward_penalty`."""

    def __init__(self, env: Any, reward_penalty: float = -1e3) -> None:
        super().__init__(env)
        self.reward_penalty = reward_penalty

    def multistep(self, actions: Iterable[Action], *args: Any, **kwargs: Any) -> Step:
        observation, reward, done, info = super().multistep(actions, *args, **kwargs)
        if "error_type" not in info and (errors := self.benchmark.validate(self.env)):
            reward = [self.reward_penalty] * len(reward) if isinstance(reward, list) else self.reward_penalty
            done, info["error_details"] = True, errors[0]
        return observation, reward, done, info
