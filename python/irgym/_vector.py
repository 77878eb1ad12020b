"""Many envs that step at once."""

import operator
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

import numpy as np
from gymnasium.spaces import MultiDiscrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array
from numpy.typing import NDArray

from irgym import _native
from irgym._actions import Action
from irgym._env import LlvmEnv
from irgym._flights import Flights
from irgym._observations import Instances
from irgym.errors import ResetNeededError, UsageError

Result = TypeVar("Result")
# An observation, a reward, whether the episode was truncated, and the info.
Landing = tuple[Any, float, bool, dict[str, Any]]
Transitions = tuple[Any, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], dict[str, Any]]


class LlvmVectorEnv(VectorEnv[Any, Any, Any]):
    """`num_envs` envs, each with a worker of its own. `num_threads` of them work at a time: by default, one a core.

    `step` moves them all in step. With `async_reset`, `send` and `recv` each goes at its own pace, and `recv` gives the
    first `batch_size` to finish. The other arguments are those of `LlvmEnv`, and `envs` has the envs themselves.
    """

    def __init__(
        self,
        num_envs: int = 1,
        *,
        num_threads: int | None = None,
        batch_size: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **settings: Any,
    ) -> None:
        self.num_envs = num_envs
        self.num_threads = len(os.sched_getaffinity(0)) if num_threads is None else num_threads
        if min(num_envs, self.num_threads) < 1:
            raise UsageError("num_envs and num_threads must be 1 or more")
        # Results are taken one by one, and a spare step keeps the core busy meanwhile.
        self._flight_threads = num_threads or 2 * self.num_threads
        self.batch_size = num_envs if batch_size is None else batch_size
        if not 1 <= self.batch_size <= num_envs:
            raise UsageError(f"batch_size must be from 1 to num_envs, which is {num_envs}")
        self._flights: Flights[Landing] | None = None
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
        options = dict(options or {})
        mask = options.pop("reset_mask", [True] * self.num_envs)
        if len(mask) != self.num_envs:
            raise UsageError(f"a reset_mask needs an item for each of the {self.num_envs} envs")
        seeds = self._seeds(seed)
        if all(mask):
            self._abandon()
        self._check_idle(np.flatnonzero(mask).tolist())
        infos = self._reset(np.flatnonzero(mask).tolist(), {}, seeds, options)
        return self._batch(self._observations), infos

    def step(self, actions: Iterable[Action]) -> Transitions:
        self._check_ready(range(self.num_envs))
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
        return self._batch(self._observations), rewards, np.zeros(self.num_envs, np.bool_), truncations, infos

    def async_reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> None:
        """Starts a reset of every env, and drops whatever was under way. `recv` gives the first observations."""
        seeds = self._seeds(seed)
        self._abandon()
        for index in range(self.num_envs):
            self._under_way().send(index, partial(self._reset_one, index, seeds[index], options))

    def send(self, actions: Iterable[Action], env_id: Iterable[int] | None = None) -> None:
        """Starts a step in each of these envs, by default all. None starts unless every action is valid."""
        chosen = actions.tolist() if isinstance(actions, np.ndarray) else list(actions)
        indices = list(range(self.num_envs) if env_id is None else map(operator.index, env_id))
        if len(chosen) != len(indices):
            raise UsageError(f"{len(indices)} envs need as many actions, not {len(chosen)}")
        if len(set(indices)) < len(indices) or not all(0 <= index < self.num_envs for index in indices):
            raise UsageError(f"env_id needs different numbers from 0 to {self.num_envs - 1}, not {indices}")
        self._check_ready(indices)
        for index, action in zip(indices, chosen, strict=True):
            self.envs[index]._episode().check((action,))
        flights = self._under_way()
        for index, action in zip(indices, chosen, strict=True):
            flights.send(index, partial(self._step_one, index, action))

    def recv(self) -> Transitions:
        """What `step` gives, for the first `batch_size` envs to finish. `info["env_id"]` says which they are."""
        landed = self._under_way().receive(self.batch_size)
        observations, rewards, truncations, each_info = zip(*(landing for _, landing in landed), strict=True)
        infos: dict[str, Any] = {}
        for row, info in enumerate(each_info):
            infos = self._add_info(infos, info, row)
        infos = _first_rows(infos, len(landed)) | {"env_id": np.array([index for index, _ in landed])}
        terminations = np.zeros(len(landed), np.bool_)
        return self._batch(observations), np.array(rewards, np.float64), terminations, np.array(truncations), infos

    def render(self) -> tuple[Any, ...]:
        return self.call("render")

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Calls a method of each env, or gets an attribute."""
        self._under_way().settle()
        found = (getattr(env, name) for env in self.envs)
        return tuple(value(*args, **kwargs) if callable(value) else value for value in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: object) -> None:
        """A list or tuple has a value for each env. Anything else goes to them all."""
        self._under_way().settle()
        each = values if isinstance(values, list | tuple) else [values] * self.num_envs
        for env, value in zip(self.envs, each, strict=True):
            setattr(env, name, value)
        if name == "action_space":
            self._follow_action_spaces()
        elif name == "observation_space":
            self._follow_observation_spaces()

    def close_extras(self, **kwargs: Any) -> None:
        self._abandon()
        for env in self.envs:
            env.close()

    def _seeds(self, seed: int | Sequence[int | None] | None) -> Sequence[int | None]:
        if seed is None or isinstance(seed, int | np.integer):
            super().reset(seed=None if seed is None else int(seed))
            return [None if seed is None else int(seed) + index for index in range(self.num_envs)]
        if len(seed) != self.num_envs:
            raise UsageError(f"a list of seeds needs an item for each of the {self.num_envs} envs")
        return seed

    def _under_way(self) -> Flights[Landing]:
        if self._flights is None or self._flights.is_inherited:
            self._flights = Flights(self._flight_threads)
        return self._flights

    def _abandon(self) -> None:
        self._under_way().abandon()
        self._flights = None

    def _check_idle(self, indices: Iterable[int]) -> None:
        if busy := sorted(self._under_way().calls.keys() & indices):
            raise UsageError(f"env {busy[0]} has a step or a reset under way: recv must give its result first")

    def _check_ready(self, indices: Sequence[int]) -> None:
        """For a step."""
        self._check_idle(indices)
        if self.autoreset_mode is AutoresetMode.DISABLED and (ended := [it for it in indices if self._ended[it]]):
            raise ResetNeededError(f"the episode of env {ended[0]} has ended: reset it, with a reset_mask")

    def _reset_one(self, index: int, seed: int | None = None, options: dict[str, Any] | None = None) -> Landing:
        self._observations[index], info = self.envs[index].reset(seed=seed, options=options)
        self._ended[index] = False
        return self._observations[index], 0.0, False, info

    def _step_one(self, index: int, action: Action) -> Landing:
        if self._ended[index] and self.autoreset_mode is AutoresetMode.NEXT_STEP:
            return self._reset_one(index)
        observation, reward, _, truncated, info = self.envs[index].step(action)
        self._observations[index], self._ended[index] = observation, truncated
        if truncated and self.autoreset_mode is AutoresetMode.SAME_STEP:
            first, _, _, start = self._reset_one(index)
            observation, info = first, start | {"final_obs": observation, "final_info": info}
        return observation, reward, truncated, info

    def _reset(
        self, indices: list[int], infos: dict[str, Any], seeds: Sequence[int | None], options: dict[str, Any]
    ) -> dict[str, Any]:
        starts = self._each(indices, lambda index: self._reset_one(index, seeds[index], options))
        for index, (*_, info) in zip(indices, starts, strict=True):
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

    def _batch(self, observations: Sequence[Any]) -> Any:
        # A space may also be set on one of `envs`.
        if self._specs != [env._spec for env in self.envs]:
            self._follow_observation_spaces()
        space = self.single_observation_space
        out: Any = create_empty_array(space, len(observations), np.empty)
        return concatenate(space, observations, out)


def _first_rows(infos: dict[str, Any], count: int) -> dict[str, Any]:
    """Gymnasium gives each key a row for every env."""
    return {key: _first_rows(rows, count) if isinstance(rows, dict) else rows[:count] for key, rows in infos.items()}
