"""The base classes of wrappers, and the time limit."""

import copy
from collections import deque
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from irgym._actions import Action
from irgym._observations import ObservationSpec
from irgym.compat._env import CompilerEnv, LlvmEnv, as_actions
from irgym.compat.gym import _wrappers
from irgym.compat.gym._core import Inner, Step, Wrapper

if TYPE_CHECKING:
    from typing_extensions import Self


class _Shared(Inner):
    """An attribute of the wrapped env, for assignment too."""

    def __set__(self, wrapper: Any, value: Any) -> None:
        # A `gym.Wrapper` in between would keep the value for itself.
        is_plain = isinstance(wrapper.env, Wrapper) and not isinstance(wrapper.env, CompilerEnv)
        setattr(wrapper.unwrapped if is_plain else wrapper.env, self._name, value)


class CompilerEnvWrapper(Wrapper, CompilerEnv):
    """Passes everything on to `env`. A `step` goes through `multistep`, so that is the one to override."""

    @property
    def observation_space(self) -> Any:
        """Assign a name or a spec to choose the env's space, or a Gymnasium space to describe what this returns."""
        own = vars(self).get("observation_space")
        return self.env.observation_space if own is None else own

    @observation_space.setter
    def observation_space(self, space: Any) -> None:
        is_name = space is None or isinstance(space, str | ObservationSpec)
        if is_name:
            _Shared("observation_space").__set__(self, space)
        vars(self)["observation_space"] = None if is_name else space

    def step(self, action: Action | Iterable[Action], *args: Any, **kwargs: Any) -> Step:
        return self.multistep(as_actions(action), *args, **kwargs)

    def multistep(self, actions: Iterable[Action], *args: Any, **kwargs: Any) -> Step:
        actions, given = list(actions), {name: value for name, value in kwargs.items() if value is not None}
        # A wrapper below may have overridden `step` alone.
        take, taken = (self.env.step, actions[0]) if len(actions) == 1 else (self.env.multistep, actions)
        step: Step = take(taken, *args, **given)
        return step

    def fork(self) -> "Self":
        """This wrapper around a fork of `env`. Lists, dicts, sets and arrays are copied, and the rest is shared."""
        fork = object.__new__(type(self))
        for name, value in vars(self).items():
            vars(fork)[name] = copy.copy(value) if isinstance(value, list | dict | set | deque | np.ndarray) else value
        fork.env = self.env.fork()
        return fork


_SHARED = """benchmark datasets episode_reward observation_space_spec reward_space reward_space_spec
    runtime_observation_count runtime_warmup_runs_count""".split()  # noqa: SIM905
for _name in {name for name in dir(LlvmEnv) if name[0] != "_"}.union(_SHARED) - set(dir(CompilerEnvWrapper)):
    setattr(CompilerEnvWrapper, _name, (_Shared if _name in _SHARED else Inner)(_name))


class ActionWrapper(CompilerEnvWrapper):
    """Override `action` to turn this wrapper's actions into those of `env`."""

    def action(self, action: Any) -> Any:
        raise NotImplementedError

    def reverse_action(self, action: Any) -> Any:
        raise NotImplementedError

    def multistep(self, actions: Iterable[Action], *args: Any, **kwargs: Any) -> Step:
        return super().multistep([self.action(action) for action in actions], *args, **kwargs)


class ObservationWrapper(CompilerEnvWrapper):
    """Override `convert_observation` to change what `reset` and `step` return."""

    def convert_observation(self, observation: Any) -> Any:
        raise NotImplementedError

    def reset(self, *args: Any, **kwargs: Any) -> Any:
        return self.convert_observation(super().reset(*args, **kwargs))

    def multistep(self, actions: Iterable[Action], *args: Any, **kwargs: Any) -> Step:
        observation, reward, done, info = super().multistep(actions, *args, **kwargs)
        return self.convert_observation(observation), reward, done, info


class RewardWrapper(CompilerEnvWrapper):
    """Override `convert_reward` to change each reward. `episode_reward` is the sum of the changed ones."""

    def convert_reward(self, reward: Any) -> Any:
        raise NotImplementedError

    def multistep(self, actions: Iterable[Action], *args: Any, **kwargs: Any) -> Step:
        before = self.unwrapped.episode_reward
        observation, reward, done, info = super().multistep(actions, *args, **kwargs)
        if reward is not None and not isinstance(reward, list):
            reward = self.convert_reward(reward)
            self.unwrapped.episode_reward = (before or 0.0) + reward
        return observation, reward, done, info


class TimeLimit(CompilerEnvWrapper, _wrappers.TimeLimit):
    """Ends an episode after so many actions. A fork has as many left as its parent."""

    def multistep(self, actions: Iterable[Action], *args: Any, **kwargs: Any) -> Step:
        actions = list(actions)
        return self._counted(super().multistep(actions, *args, **kwargs), len(actions))
