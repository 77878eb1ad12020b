"""The env in which a step decides about one call."""

import operator
from typing import Any, SupportsIndex

import gymnasium
import numpy as np
from gymnasium import spaces

from irgym import _native
from irgym._base import failure_info
from irgym._env import LlvmEnv, Transition
from irgym._programs import BenchmarkLike
from irgym.errors import LlvmError, ResetNeededError, UsageError

NOT_TAKEN = {"observation_space", "reward_space", "action_space", "advisor", "max_episode_steps", "step_limit"}


class InlineEnv(gymnasium.Env[dict[str, Any], Any]):
    """Compiles a program as `clang -Oz` does, and asks about each call: 1 inlines it, and 0 keeps it.

    The rewards add up to clang's `cost` less the result's. They come at the last step, or with `dense`, at each answer
    that is not LLVM's. The other arguments are those of `LlvmEnv` that say which programs, and how to measure them.
    """

    def __init__(
        self,
        benchmark: BenchmarkLike | None = None,
        *,
        cost: str = "FlashBytes",
        dense: bool = False,
        render_mode: None = None,
        **settings: Any,
    ) -> None:
        if render_mode is not None:
            raise UsageError("this env has no render mode: `result().ir` is the module")
        if unused := sorted(settings.keys() & NOT_TAKEN):
            raise UsageError(f"this env takes no {unused[0]}=: it asks about every call, and its reward is of cost=")
        self._programs = LlvmEnv(benchmark, None, cost, **settings)
        self._programs.reward_space = None
        self._cost, self._is_dense = cost, dense
        self._episode: _native.Inlining | None = None

        self.feature_names = self._programs._open().engine.inlining_features()
        """MLGO's names for the items of an observation's `features`."""
        limits = np.iinfo(np.int64)
        features = spaces.Box(limits.min + 1, limits.max - 1, (len(self.feature_names),), np.int64)
        self.observation_space = spaces.Dict(features=features, stock=spaces.Discrete(2))
        self.action_space = spaces.Discrete(2)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """A program with no call to decide about gives zeros, and its first step ends the episode."""
        super().reset(seed=None if seed is None else operator.index(seed))
        self._episode, self._programs.np_random = None, self.np_random
        _, start = self._programs.reset(options=options)
        self._episode = _native.Inlining(self._programs._episode(), self._cost, self._is_dense)
        observation, info = self._call()
        return observation, start | info

    def step(self, action: SupportsIndex) -> Transition:
        if action not in (0, 1):
            raise UsageError(f"there is no action {action!r:.100}: 1 inlines the call, and 0 keeps it")
        try:
            reward = self._under_way().answer(bool(action))
        except LlvmError as error:
            observation, info = self._call()
            return observation, 0.0, False, True, info | failure_info(error)
        observation, info = self._call()
        return observation, reward, not info, False, info

    def result(self) -> LlvmEnv:
        """An env at what the answers so far compile to, if LLVM decides about the other calls."""
        action, env = self._under_way().action(), self._programs.fork()
        if error := env._episode().step(action, (), ())[4]:
            raise error
        return env

    def close(self) -> None:
        self._episode = None
        self._programs.close()

    def _under_way(self) -> _native.Inlining:
        if self._episode is None:
            raise ResetNeededError("the env has no episode: call reset() first")
        return self._episode

    def _call(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The observation, and an info that is empty if no call is left."""
        site = self._under_way().site()
        caller, callee, stock, features = site or ("", "", False, [0] * len(self.feature_names))
        observation = {"features": np.array(features, np.int64), "stock": np.int64(stock)}
        return observation, {"caller": caller, "callee": callee, "stock": int(stock)} if site else {}
