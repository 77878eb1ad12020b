"""The ids that `make` takes. They are kept apart from Gymnasium's, whose envs step in another way."""

import dataclasses
from typing import Any

import gymnasium
from gymnasium.envs import registration

from irgym import _registry
from irgym.compat.gym._wrappers import TimeLimit
from irgym.errors import UnknownNameError

COMPILER_GYM_ENVS = list(_registry.IDS)


class UnknownEnvError(UnknownNameError, gymnasium.error.UnregisteredEnv):
    """No env has that id."""


class EnvSpec(registration.EnvSpec):
    def make(self, **arguments: Any) -> Any:
        entry_point: Any = self.entry_point
        create = registration.load_env_creator(entry_point) if isinstance(entry_point, str) else entry_point
        arguments = self.kwargs | arguments
        env = create(**arguments)
        env.unwrapped.spec = dataclasses.replace(self, kwargs=arguments)
        return env if self.max_episode_steps is None else TimeLimit(env, self.max_episode_steps)


class EnvRegistry:
    def __init__(self) -> None:
        self.env_specs: dict[str, EnvSpec] = {}

    def all(self) -> list[EnvSpec]:
        return list(self.env_specs.values())


registry = EnvRegistry()


def register(id: str, entry_point: Any = None, kwargs: dict[str, Any] | None = None, **settings: Any) -> None:
    """Gives an id to an env class, or to its `module:name`."""
    registry.env_specs[id] = EnvSpec(id, entry_point, kwargs=dict(kwargs or {}), **settings)


def spec(id: str) -> EnvSpec:
    found = registry.env_specs.get(id.removeprefix(f"{_registry.NAMESPACE}/").removeprefix("compiler_gym:"))
    if found is None:
        raise UnknownEnvError(f"there is no env named {id}\n  the choices are {', '.join(registry.env_specs)}")
    return found


def make(id: str = "llvm-v0", **arguments: Any) -> Any:
    """An env with four-value steps. CompilerGym's ids take the arguments of `irgym.make`."""
    return spec(id).make(**arguments)


for _id in COMPILER_GYM_ENVS:
    register(_id, "irgym.compat:LlvmEnv", _registry.IDS[_id])
