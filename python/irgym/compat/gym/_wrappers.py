"""The names of `gym.wrappers`."""

from collections.abc import Callable
from typing import Any

from gymnasium import spaces

from irgym.compat.gym._core import ObservationWrapper, RewardWrapper, Step, Wrapper


class TimeLimit(Wrapper):
    """Ends an episode after so many steps."""

    def __init__(self, env: Any, max_episode_steps: int | None = None) -> None:
        super().__init__(env)
        self._max_episode_steps = max_episode_steps
        self._elapsed_steps = 0

    def reset(self, *args: Any, **kwargs: Any) -> Any:
        self._elapsed_steps = 0
        return super().reset(*args, **kwargs)

    def step(self, action: Any, *args: Any, **kwargs: Any) -> Step:
        return self._counted(super().step(action, *args, **kwargs), 1)

    def _counted(self, step: Step, count: int) -> Step:
        observation, reward, done, info = step
        self._elapsed_steps += count
        if self._max_episode_steps is not None and self._elapsed_steps >= self._max_episode_steps:
            info.setdefault("TimeLimit.truncated", not done)
            done = True
        return observation, reward, done, info


class TransformObservation(ObservationWrapper):
    def __init__(self, env: Any, f: Callable[[Any], Any]) -> None:
        super().__init__(env)
        self.f = f

    def observation(self, observation: Any) -> Any:
        return self.f(observation)


class TransformReward(RewardWrapper):
    def __init__(self, env: Any, f: Callable[[Any], Any]) -> None:
        super().__init__(env)
        self.f = f

    def reward(self, reward: Any) -> Any:
        return self.f(reward)


class FlattenObservation(ObservationWrapper):
    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.observation_space = spaces.flatten_space(env.observation_space)

    def observation(self, observation: Any) -> Any:
        return spaces.flatten(self.env.observation_space, observation)
