"""Envs and wrappers whose `step` gives four values, and whose `reset` gives one."""

import math
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from typing_extensions import Self

Step: TypeAlias = tuple[Any, Any, bool, dict[str, Any]]


class Env:
    metadata: Any = {"render.modes": []}  # noqa: RUF012
    reward_range: Any = (-math.inf, math.inf)
    spec: Any = None
    action_space: Any = None
    observation_space: Any = None

    @property
    def unwrapped(self) -> Any:
        return self

    def reset(self) -> Any:
        raise NotImplementedError

    def step(self, action: Any) -> Step:
        raise NotImplementedError

    def render(self, mode: str = "human") -> Any:
        raise NotImplementedError

    def seed(self, seed: int | None = None) -> Any:
        return None

    def close(self) -> None:
        pass

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __str__(self) -> str:
        return f"<{type(self).__name__}{f'<{self.spec.id}>' if self.spec else ' instance'}>"


class Inner:
    """An attribute of the wrapped env, until the wrapper is given its own. Unlike `__getattr__`, `super()` finds it."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, wrapper: Any, owner: type | None = None) -> Any:
        return self if wrapper is None else getattr(wrapper.env, self._name)


class Wrapper(Env):
    """Passes everything on to `env`."""

    metadata = Inner("metadata")
    reward_range = Inner("reward_range")
    spec = Inner("spec")
    action_space: Any = Inner("action_space")
    observation_space: Any = Inner("observation_space")

    def __init__(self, env: Any) -> None:
        self.env = env

    @classmethod
    def class_name(cls) -> str:
        return cls.__name__

    @property
    def unwrapped(self) -> Any:
        return self.env.unwrapped

    def reset(self, *args: Any, **kwargs: Any) -> Any:
        return self.env.reset(*args, **kwargs)

    def step(self, action: Any, *args: Any, **kwargs: Any) -> Step:
        step: Step = self.env.step(action, *args, **kwargs)
        return step

    def render(self, mode: str = "human", **kwargs: Any) -> Any:
        return self.env.render(mode, **kwargs)

    def seed(self, seed: int | None = None) -> Any:
        return self.env.seed(seed)

    def close(self) -> None:
        self.env.close()

    def __getattr__(self, name: str) -> Any:
        if name == "env" or name.startswith("_"):
            raise AttributeError(f"{type(self).__name__} has no attribute {name}")
        return getattr(self.env, name)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}{self.env}>"

    __str__ = __repr__


class ObservationWrapper(Wrapper):
    def observation(self, observation: Any) -> Any:
        raise NotImplementedError

    def reset(self, *args: Any, **kwargs: Any) -> Any:
        return self.observation(super().reset(*args, **kwargs))

    def step(self, action: Any, *args: Any, **kwargs: Any) -> Step:
        observation, reward, done, info = super().step(action, *args, **kwargs)
        return self.observation(observation), reward, done, info


class RewardWrapper(Wrapper):
    def reward(self, reward: Any) -> Any:
        raise NotImplementedError

    def step(self, action: Any, *args: Any, **kwargs: Any) -> Step:
        observation, reward, done, info = super().step(action, *args, **kwargs)
        return observation, self.reward(reward), done, info


class ActionWrapper(Wrapper):
    def action(self, action: Any) -> Any:
        raise NotImplementedError

    def step(self, action: Any, *args: Any, **kwargs: Any) -> Step:
        return super().step(self.action(action), *args, **kwargs)
