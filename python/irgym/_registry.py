"""The ids that `make` takes."""

from typing import Any, Literal, overload

import gymnasium
from gymnasium.envs.registration import EnvSpec

from irgym._env import LlvmEnv
from irgym._inline import InlineEnv
from irgym.errors import UnknownNameError

NAMESPACE = "irgym"
INLINE = "inline-v0"


def _ids() -> dict[str, dict[str, str]]:
    observations = {"": {}, "-autophase": {"observation_space": "Autophase"}, "-ir": {"observation_space": "Ir"}}
    rewards = {"-ic": "IrInstructionCountOz", "-codesize": "ObjectTextSizeOz"}
    return {"llvm-v0": {}} | {
        f"llvm{observed}{rewarded}-v0": {**observation, "reward_space": reward}
        for observed, observation in observations.items()
        for rewarded, reward in rewards.items()
    }


IDS = _ids()
"""CompilerGym's ids, each with the arguments that it stands for."""


def arguments_of(id: str) -> dict[str, Any]:
    arguments = IDS.get(id.removeprefix(f"{NAMESPACE}/"))
    if arguments is None:
        raise UnknownNameError(f"there is no env named {id}\n  the choices are {', '.join(IDS)}")
    return arguments


@overload
def make(id: Literal["inline-v0", "irgym/inline-v0"], **arguments: Any) -> InlineEnv: ...
@overload
def make(id: str = "llvm-v0", **arguments: Any) -> LlvmEnv: ...
def make(id: str = "llvm-v0", **arguments: Any) -> LlvmEnv | InlineEnv:
    """The env that `gymnasium.make("irgym/" + id)` gives, with no wrapper around it."""
    id = id.removeprefix(f"{NAMESPACE}/")
    arguments = arguments if id == INLINE else arguments_of(id) | arguments
    env = InlineEnv(**arguments) if id == INLINE else LlvmEnv(**arguments)
    env.spec = spec_of(f"{NAMESPACE}/{id}", f"irgym:{type(env).__name__}", arguments)
    return env


def spec_of(id: str, entry_point: str, arguments: dict[str, Any]) -> EnvSpec:
    limits = [arguments[key] for key in ("max_episode_steps", "step_limit") if arguments.get(key) is not None]
    return EnvSpec(
        id,
        entry_point,
        max_episode_steps=min(limits, default=None),
        order_enforce=False,
        disable_env_checker=True,
        kwargs=arguments,
    )


def register() -> None:
    for id, arguments in IDS.items():
        gymnasium.register(
            f"{NAMESPACE}/{id}", "irgym:LlvmEnv", vector_entry_point="irgym:LlvmVectorEnv", kwargs=arguments
        )
    gymnasium.register(f"{NAMESPACE}/{INLINE}", "irgym:InlineEnv")
