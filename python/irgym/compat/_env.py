"""The env with CompilerGym's calling conventions."""

import dataclasses
import math
import shlex
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import gymnasium
import numpy as np

from irgym._actions import Action, ActionSpace
from irgym._base import BaseEnv, failure_info, name_of
from irgym._benchmark import PathLike, make_benchmark
from irgym._observations import ObservationSpec
from irgym._programs import BenchmarkLike
from irgym._rewards import RewardSpec
from irgym._saved import SavedState
from irgym.compat._observations import CompatSession
from irgym.compat._state import CompilerEnvState, same_reward
from irgym.compat._validation import ValidationResult
from irgym.compat.spaces import Commandline
from irgym.errors import Error, LlvmError, UsageError

if TYPE_CHECKING:
    from typing_extensions import Self

Step: TypeAlias = tuple[Any, Any, bool, dict[str, Any]]
Observed: TypeAlias = Iterable[str | ObservationSpec] | None
Rewarded: TypeAlias = Iterable[str | RewardSpec] | None

_UNCHANGED: Any = object()


class LlvmEnv(BaseEnv):
    """It has no observation or reward space until one is given. docs/python.md describes the arguments."""

    metadata: ClassVar[dict[str, Any]] = {"render.modes": ["human", "ansi"]}
    reward_range = (-math.inf, math.inf)
    action_space: Commandline
    spec: gymnasium.envs.registration.EnvSpec | None = None
    episode_start_time = 0.0
    make_benchmark = staticmethod(make_benchmark)
    _has_failed = False
    _session_class = CompatSession
    _default_actions = "compilergym"
    _baselines = "pipeline"

    @property
    def observation_space(self) -> gymnasium.Space[Any] | None:
        """Assign a name, a spec or None. What comes back is the Gymnasium space."""
        return self._spec.space if self._spec else None

    @observation_space.setter
    def observation_space(self, space: str | ObservationSpec | None) -> None:
        self._set_observation(space)

    @property
    def observation_space_spec(self) -> ObservationSpec | None:
        return self._spec

    @observation_space_spec.setter
    def observation_space_spec(self, space: str | ObservationSpec | None) -> None:
        self._set_observation(space)

    @property
    def reward_space_spec(self) -> RewardSpec | None:
        return self.reward_space

    @property
    def action_spaces(self) -> list[Commandline]:
        return [self.action_space]

    @property
    def unwrapped(self) -> "Self":
        return self

    @property
    def in_episode(self) -> bool:
        return self._env is not None and not self._has_failed

    @property
    def episode_walltime(self) -> float:
        return time.time() - self.episode_start_time if self.episode_start_time else 0.0

    @property
    def ir_sha1(self) -> str:
        return str(self._observe("IrSha1"))

    @property
    def runtime_observation_count(self) -> int:
        return int(self._options.get("runtime.repeats", 5))

    @runtime_observation_count.setter
    def runtime_observation_count(self, count: int) -> None:
        self.set_option("runtime.repeats", count)

    @property
    def runtime_warmup_runs_count(self) -> int:
        return int(self._options.get("runtime.warmups", 1))

    @runtime_warmup_runs_count.setter
    def runtime_warmup_runs_count(self, count: int) -> None:
        self.set_option("runtime.warmups", count)

    @property
    def state(self) -> CompilerEnvState:
        return CompilerEnvState(
            benchmark=str(self.benchmark),
            commandline=self.commandline(),
            walltime=self.episode_walltime,
            reward=self.episode_reward,
        )

    def reset(
        self,
        benchmark: BenchmarkLike | None = None,
        action_space: str | Iterable[str] | ActionSpace | None = None,
        observation_space: str | ObservationSpec | None = _UNCHANGED,
        reward_space: str | RewardSpec | None = _UNCHANGED,
        timeout: float | None = None,
    ) -> Any:
        """Starts an episode, and returns its first observation. What is given holds for later episodes too.

        `timeout` is accepted and unused, here and in steps: the env's own `timeout` is for each pass.
        """
        if action_space is not None:
            self.action_space, self._env = self._action_space_of(action_space), None
        if observation_space is not _UNCHANGED:
            self._set_observation(observation_space)
        if reward_space is not _UNCHANGED:
            self._set_reward(reward_space)
        self._start(benchmark)
        self.episode_start_time, self._has_failed = time.time(), False
        return self._observe(self._spec.id) if self._spec else None

    def step(
        self,
        action: Action | Iterable[Action],
        observation_spaces: Observed = None,
        reward_spaces: Rewarded = None,
        observations: Observed = None,
        rewards: Rewarded = None,
        timeout: float | None = None,
    ) -> Step:
        """Returns the observation, the reward, whether the episode is over, and `info`."""
        return self.multistep(as_actions(action), observation_spaces, reward_spaces, observations, rewards)

    def multistep(
        self,
        actions: Iterable[Action],
        observation_spaces: Observed = None,
        reward_spaces: Rewarded = None,
        observations: Observed = None,
        rewards: Rewarded = None,
        timeout: float | None = None,
    ) -> Step:
        """Applies all the actions or none. Given a list of spaces, it returns a list of values in place of one."""
        observation_spaces, reward_spaces = observation_spaces or observations, reward_spaces or rewards
        if observation_spaces or reward_spaces:
            return self._step_in(actions, observation_spaces, reward_spaces)
        changed, is_at_limit, values, earned, error = self._episode().step(actions, self._observed, self._rewarded)
        info = {"action_had_no_effect": not changed, "new_action_space": False}
        spec = self._spec
        if error:
            info |= self._fail(error)
            loss = self._loss(self._rewarded[0]) if self._rewarded else None
            return spec.default_value if spec else None, loss, True, info
        if is_at_limit:
            info["TimeLimit.truncated"] = True
        return spec.translate(values[0]) if spec else None, earned[0] if earned else None, is_at_limit, info

    def apply(self, state: CompilerEnvState) -> None:
        """Takes the actions of a state, after this episode's own. It resets first if the state has another program."""
        actions = self.commandline_to_actions(state.commandline)
        if self.benchmark != state.benchmark:
            self.reset(state.benchmark)
        elif not self.in_episode:
            self.reset(self.benchmark)
        error = self._episode().step(actions, (), self._rewarded)[-1]
        if error:
            raise error

    def restore_state(self, state: SavedState | PathLike) -> None:
        super().restore_state(state)
        self._has_failed = False

    def validate(self, state: CompilerEnvState | SavedState | PathLike | None = None) -> ValidationResult:
        """Compares the current or a given state with the unoptimised program: its symbols, its build and its run."""
        started = time.monotonic()
        result = self._validate_replay(state) if isinstance(state, CompilerEnvState) else self._validate_own(state)
        return dataclasses.replace(result, walltime=time.monotonic() - started)

    def commandline(self, textformat: bool = False) -> str:
        """The actions as CompilerGym writes them. LLVM 22's `opt` takes `pipeline` instead."""
        flags = (action if isinstance(action, str) else self.action_space.flags[action] for action in self.actions)
        files = "-S input.ll -o output.ll" if textformat else "input.bc -o output.bc"
        return f"opt {shlex.join(flags)} {files}"

    def commandline_to_actions(self, commandline: str) -> list[int | str]:
        """The reverse of `commandline`."""
        match shlex.split(commandline):
            case ["opt", *flags, "input.bc", "-o", "output.bc"] | ["opt", *flags, "-S", "input.ll", "-o", "output.ll"]:
                table = self.action_space._table()
                return [flag if (index := table.position(flag)) is None else index for flag in flags]
        raise UsageError(f"a command line is `opt FLAG... input.bc -o output.bc`, not {commandline!r:.100}")

    def seed(self, seed: int | None = None) -> list[int | None]:
        """Seeds the choice of programs from a dataset. The action space has its own `seed`."""
        self._np_random = np.random.default_rng(seed)
        return [seed]

    def render(self, mode: str = "human") -> str | None:
        """Prints the observation, or else the IR. The mode `ansi` returns that text instead."""
        if mode not in self.metadata["render.modes"]:
            raise UsageError(f"there is no render mode {mode}: the choices are ansi and human")
        text = str(self._observe(self._spec.id)) if self._spec else self.ir
        if mode == "ansi":
            return text
        print(text)
        return None

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _action_space_of(self, actions: str | Iterable[Action] | ActionSpace) -> Commandline:
        return Commandline("compilergym" if isinstance(actions, str) and actions == "PassesAll" else actions)

    def _validate_own(self, state: SavedState | PathLike | None) -> ValidationResult:
        found, current = super().validate(state), self.state if state is None else None
        has_failed = bool(found.problems)
        return ValidationResult(found.ran, found.problems, current, benchmark_semantics_validation_failed=has_failed)

    def _validate_replay(self, state: CompilerEnvState) -> ValidationResult:
        with self.fork() as env:
            env.reset(self.benchmark if self.benchmark == state.benchmark else state.benchmark)
            try:
                env.apply(state)
            except LlvmError as error:
                return ValidationResult(False, [str(error)], state, actions_replay_failed=True)
            result, total = dataclasses.replace(env._validate_own(None), state=state), env.episode_reward
        if state.reward is None or total is None:
            return result
        is_wrong = not same_reward(total, state.reward)
        wrong = [f"the reward comes to {total}, and the state has {state.reward}"] if is_wrong else []
        return dataclasses.replace(
            result, problems=result.problems + wrong, reward_validated=True, reward_validation_failed=is_wrong
        )

    def _step_in(self, actions: Iterable[Action], observed: Observed, rewarded: Rewarded) -> Step:
        session = self._open()
        specs = [session.observations[name_of(space)] for space in observed or filter(None, [self._spec])]
        names = [session.rewards[name_of(space)].id for space in rewarded or self._rewarded]
        changed, done, values, earned, error = self._episode().step(actions, [spec.source for spec in specs], names)
        info: dict[str, Any] = {"action_had_no_effect": not changed, "new_action_space": False}
        if error:
            info |= self._fail(error)
            values, earned, done = [spec.default_value for spec in specs], [self._loss(name) for name in names], True
        else:
            values = [spec.translate(value) for spec, value in zip(specs, values, strict=True)]
            info |= {"TimeLimit.truncated": True} if done else {}
        return (
            values if observed else next(iter(values), None),
            earned if rewarded else next(iter(earned), None),
            done,
            info,
        )

    def _fail(self, error: Error) -> dict[str, Any]:
        if not isinstance(error, LlvmError):
            raise error
        self._has_failed = True
        return failure_info(error)

    def _loss(self, reward: str) -> float:
        """A step that LLVM does not survive takes back what the episode has earned."""
        return 0.0 - self._episode().episode_reward(reward)


def as_actions(action: Any) -> Iterable[Action]:
    """Older scripts give `step` a list."""
    is_many = isinstance(action, list | tuple | range) or getattr(action, "ndim", 0) > 0
    return action if is_many else (action,)
