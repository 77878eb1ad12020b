"""Many envs that step at once."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from gymnasium.spaces import MultiDiscrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array
from numpy.typing import NDArray

from irgym import _native
from irgym._actions import Action
from irgym._env import LlvmEnv
from irgym._observations import Instances
from irgym.errors import UsageError

Result = TypeVar("Result")


class LlvmVectorEnv(VectorEnv[Any, Any, Any]):
    """`num_envs` envs, each with a worker of its own. `num_threads` of them work at a time: by default, one a core.

    The other arguments are those of `LlvmEnv`, and `envs` has the envs themselves.
    """

    def __init__(
        self,
        num_envs: int = 1,
        *,
        num_threads: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **settings: Any,
    ) -> None:
        self.num_envs = num_envs
        self.num_threads = len(os.sched_getaffinity(0)) if num_threads is None else num_threads
        if min(num_envs, self.num_threads) < 1:
            raise UsageError("num_envs and num_threads must be 1 or more")
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**LlvmEnv.metadata, "autoreset_mode": self.autoreset_mode}

        first = LlvmEnv(**settings)
        self.envs = [first, *self._each(range(1, num_envs), lambda _: first._sibling())]
        self.render_mode = first.render_mode
        self._follow_action_spaces()
        self._follow_observation_spaces()
        self._observations: list[Any] = [None] * num_envs
        self._ended = np.zeros(num_envs, np.bool_)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """An integer seeds the envs with `seed`, `seed + 1` and so on. `options["reset_mask"]` picks envs to reset."""
        if seed is None or isinstance(seed, int | np.integer):
            super().reset(seed=None if seed is None else int(seed))
            seed = [None if seed is None else int(seed) + index for index in range(self.num_envs)]
        options = dict(options or {})
        mask = options.pop("reset_mask", [True] * self.num_envs)
        if not len(seed) == len(mask) == self.num_envs:
            raise UsageError(f"a list of seeds or a reset_mask needs an item for each of the {self.num_envs} envs")
        infos = self._reset(np.flatnonzero(mask).tolist(), {}, seed, options)
        return self._batch(), infos

    def step(
        self, actions: Iterable[Action]
    ) -> tuple[Any, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], dict[str, Any]]:
        chosen = actions.tolist() if isinstance(actions, np.ndarray) else list(actions)
        if len(chosen) != self.num_envs:
            raise UsageError(f"{self.num_envs} envs need as many actions, not {len(chosen)}")
        resetting = self._ended.tolist() if self.autoreset_mode is AutoresetMode.NEXT_STEP else [False] * self.num_envs
        moving = [index for index in range(self.num_envs) if not resetting[index]]
        envs, moves = [self.envs[index] for index in moving], [(chosen[index],) for index in moving]
        observed, rewarded = [env._observed for env in envs], [env._rewarded for env in envs]
        outcomes = _native.step_all([env._episode() for env in envs], moves, observed, rewarded, self.num_threads)

        rewards, truncations = np.zeros(self.num_envs), np.zeros(self.num_envs, np.bool_)
        no_effect = np.zeros(self.num_envs, np.bool_)
        infos: dict[str, Any] = {"action_had_no_effect": no_effect, "_action_had_no_effect": ~np.array(resetting)}
        for index, outcome in zip(moving, outcomes, strict=True):
            self._observations[index], rewards[index], _, truncated, info = self.envs[index]._transition(outcome)
            truncations[index], no_effect[index] = truncated, info["action_had_no_effect"]
            if truncated:
                is_final = self.autoreset_mode is AutoresetMode.SAME_STEP
                resetting[index] = is_final
                final = {"final_obs": self._observations[index], "final_info": info}
                infos = self._add_info(infos, final if is_final else info, index)
        self._ended = truncations.copy()
        if any(resetting):
            infos = self._reset(np.flatnonzero(resetting).tolist(), infos, [None] * self.num_envs, {})
        return self._batch(), rewards, np.zeros(self.num_envs, np.bool_), truncations, infos

    def render(self) -> tuple[Any, ...]:
        return tuple(env.render() for env in self.envs)

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Calls a method of each env, or gets an attribute."""
        found = (getattr(env, name) for env in self.envs)
        return tuple(value(*args, **kwargs) if callable(value) else value for value in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: object) -> None:
        """A list or tuple has a value for each env. Anything else goes to them all."""
        each = values if isinstance(values, list | tuple) else [values] * self.num_envs
        for env, value in zip(self.envs, each, strict=True):
            setattr(env, name, value)
        if name == "action_space":
            self._follow_action_spaces()
        elif name == "observation_space":
            self._follow_observation_spaces()

    def close_extras(self, **kwargs: Any) -> None:
        for env in self.envs:
            env.close()

    def _reset(
        self, indices: list[int], infos: dict[str, Any], seeds: Sequence[int | None], options: dict[str, Any]
    ) -> dict[str, Any]:
        starts = self._each(indices, lambda index: self.envs[index].reset(seed=seeds[index], options=options))
        for index, (observation, info) in zip(indices, starts, strict=True):
            self._observations[index], self._ended[index] = observation, False
            infos = self._add_info(infos, info, index)
        return infos

    def _each(self, indices: Sequence[int], work: Callable[[int], Result]) -> list[Result]:
        if min(len(indices), self.num_threads) < 2:
            return [work(index) for index in indices]
        with ThreadPoolExecutor(self.num_threads) as pool:
            return list(pool.map(work, indices))

    def _follow_action_spaces(self) -> None:
        self.single_action_space = self.envs[0].action_space
        sizes = [int(env.action_space.n) for env in self.envs]
        is_same = len(set(sizes)) == 1
        self.action_space = batch_space(self.single_action_space, self.num_envs) if is_same else MultiDiscrete(sizes)

    def _follow_observation_spaces(self) -> None:
        """Observations that do not fit one array come as a tuple."""
        by_spec = {env._spec: env for env in self.envs}
        first, *others = (env.observation_space for env in by_spec.values())
        self.single_observation_space = first if all(other == first for other in others) else Instances(object)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._specs = [env._spec for env in self.envs]

    def _batch(self) -> Any:
        # A space may also be set on one of `envs`.
        if self._specs != [env._spec for env in self.envs]:
            self._follow_observation_spaces()
        space = self.single_observation_space
        out: Any = create_empty_array(space, self.num_envs, np.empty)
        return concatenate(space, self._observations, out)
