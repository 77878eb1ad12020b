"""The env with CompilerGym's calling conventions."""

import copy
import dataclasses
import shlex
import time
from collections.abc import Iterable
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from irgym import __version__
from irgym._actions import Action, ActionSpace
from irgym._benchmark import PathLike
from irgym._observations import ObservationSpec
from irgym._programs import BenchmarkLike, programs_of
from irgym._rewards import RewardSpec
from irgym._saved import SavedState
from irgym.compat._benchmark import Benchmark, adopted, looking_up
from irgym.compat._command_line import make_benchmark, make_benchmark_from_command_line
from irgym.compat._hints import OptionalArgumentValue
from irgym.compat._measuring import EnvWithSpaces, StepFailed
from irgym.compat._paths import left_out
from irgym.compat._state import CompilerEnvState, same_reward
from irgym.compat._validation import ValidationResult
from irgym.compat.gym._core import Env, Step
from irgym.compat.spaces import Commandline
from irgym.errors import LlvmError, UsageError

if TYPE_CHECKING:
    from typing_extensions import Self

Observed: TypeAlias = Iterable[str | ObservationSpec] | None
Rewarded: TypeAlias = Iterable[str | RewardSpec] | None

_UNCHANGED: Any = OptionalArgumentValue.UNCHANGED
_COUNTS = {
    "runtimes_per_observation_count": "runtime_observation_count",
    "warmup_runs_count_per_runtime_observation": "runtime_warmup_runs_count",
}


class CompilerEnv(Env):
    """The class of `LlvmEnv` and of its wrappers."""


class LlvmEnv(EnvWithSpaces, CompilerEnv):
    """It has no observation or reward space until one is given. docs/python.md describes the arguments."""

    metadata: Any = {"render.modes": ["human", "ansi"]}  # noqa: RUF012
    action_space: Commandline
    version = __version__
    episode_start_time = 0.0
    make_benchmark = staticmethod(make_benchmark)
    make_benchmark_from_command_line = staticmethod(make_benchmark_from_command_line)
    _has_failed = False
    _actions_at_close: tuple[int | str, ...] = ()
    _default_actions = "compilergym"
    _baselines = "pipeline"

    def __init__(self, *args: Any, connection_settings: object = None, **kwargs: Any) -> None:
        with looking_up():
            super().__init__(*args, **kwargs)

    @property
    def benchmark(self) -> Benchmark | None:
        """The program of this episode, or outside one, of the next. What is assigned holds from the next reset."""
        found = super().benchmark
        own = None if found is None else adopted(found)
        # What a script changes in it must last.
        if own is not None and self._programs is found:
            self._programs = own
        if self._current is found:
            self._current = own
        return own

    @benchmark.setter
    def benchmark(self, benchmark: BenchmarkLike) -> None:
        with looking_up():
            self._programs = programs_of(self._resolved(benchmark), self._extras)

    @property
    def actions(self) -> list[int | str]:
        """The actions since the reset, which outlast `close`. One that is not in the action space is here as text."""
        return super().actions if self._env else list(self._actions_at_close)

    @property
    def action_spaces(self) -> list[Commandline]:
        return [self.action_space]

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
        self.set_option("runtime.repeats", _checked("runtime_observation_count", count, 1))

    @property
    def runtime_warmup_runs_count(self) -> int:
        return int(self._options.get("runtime.warmups", 1))

    @runtime_warmup_runs_count.setter
    def runtime_warmup_runs_count(self, count: int) -> None:
        self.set_option("runtime.warmups", _checked("runtime_warmup_runs_count", count, 0))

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
        with looking_up():
            self._start(None if benchmark is None else self._resolved(benchmark))
        self._note_start()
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
        observed, rewarded = observation_spaces or observations, reward_spaces or rewards
        specs = [self._observation_spec(space) for space in observed] if observed else [*filter(None, [self._spec])]
        earners = [self._reward_spec(space) for space in rewarded or self._rewarded]
        try:
            values, earned, changed, done = self._advance(list(actions), specs, earners)
            info: dict[str, Any] = {"TimeLimit.truncated": True} if done else {}
        except StepFailed as failure:
            values = [copy.deepcopy(spec.default_value) for spec in specs]
            earned = [float(earner.reward_on_error(self._earned_by(earner))) for earner in earners]
            changed, done, info, self._has_failed = failure.changed, True, failure.info, True
        return (
            values if observed else next(iter(values), None),
            earned if rewarded else next(iter(earned), None),
            done,
            {"action_had_no_effect": not changed, "new_action_space": False, **info},
        )

    def apply(self, state: CompilerEnvState) -> None:
        """Takes the actions of a state, after this episode's own. It resets first if the state has another program."""
        actions = self.commandline_to_actions(state.commandline)
        if self.benchmark != state.benchmark:
            self.reset(state.benchmark)
        elif not self.in_episode:
            self.reset(self.benchmark)
        self._take(actions)

    def restore_state(self, state: SavedState | PathLike) -> None:
        """A reward of your own counts from the restored state."""
        super().restore_state(state)
        self._note_start()
        self._total = self._total_in_engine()

    def fork(self) -> "Self":
        """An exact, independent copy. Outside an episode, this env first starts one, and takes its `actions` again."""
        if self._env is None and self._actions_at_close and self._current:
            actions, total = self.actions, self._total
            self._begin(self._current)
            self._note_start()
            self._take(actions)
            self._total = total
        elif self._env is None:
            self.reset()
        self._has_failed = False
        return self._copy()

    __copy__ = fork

    def close(self) -> None:
        self._actions_at_close = tuple(self.actions)
        super().close()

    def send_param(self, key: str, value: str, resend_on_reset: bool = False) -> str:
        """Applies a baseline's passes as an action, or sets or gets a count of runs."""
        verb, _, name = key.removeprefix("llvm.").partition("_")
        if key == "llvm.apply_baseline_optimizations" and value in ("-Oz", "-O3"):
            self._advance_or_raise([f"clang<{value[1:]}>"], [])
            return ""
        if verb in ("get", "set") and name in _COUNTS:
            if verb == "set":
                setattr(self, _COUNTS[name], int(value))
            return str(getattr(self, _COUNTS[name]))
        raise UsageError(f"irgym has no parameter {key}={value}\n  env.set_option changes the settings of plugins")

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
        text = self._spec.to_string(self._observe(self._spec.id)) if self._spec else self.ir
        if mode == "ansi":
            return text
        print(text)
        return None

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(left_out(f"{type(self).__name__}.{name}"))

    def _action_space_of(self, actions: str | Iterable[Action] | ActionSpace) -> Commandline:
        return Commandline(actions)

    def _resolved(self, benchmark: BenchmarkLike) -> BenchmarkLike:
        """The engine does not know the datasets that a script has added."""
        if isinstance(benchmark, str) and (owner := self.datasets._owner_of(benchmark)):
            return owner if benchmark in self.datasets else owner.benchmark(benchmark)
        return benchmark

    def _note_start(self) -> None:
        self.episode_start_time, self._has_failed, self._actions_at_close = time.time(), False, ()
        self._reset_rewards()

    def _validate_own(self, state: SavedState | PathLike | None) -> ValidationResult:
        found, current = super().validate(state), self.state if state is None else None
        called = self.benchmark._call_back(self) if self.benchmark and state is None else ()
        problems = [*found.problems, *(error.type for error in called)]
        return ValidationResult(
            found.ran, problems, current, benchmark_semantics_validation_failed=bool(problems), callback_errors=called
        )

    def _validate_replay(self, state: CompilerEnvState) -> ValidationResult:
        with self._copy() as env:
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


def _checked(name: str, count: int, least: int) -> int:
    if not isinstance(count, Integral) or count < least:
        raise UsageError(f"{name} must be a whole number, {least} or more, not {count!r:.100}")
    return int(count)


def is_many(action: Any) -> bool:
    return isinstance(action, list | tuple | range) or getattr(action, "ndim", 0) > 0


def as_actions(action: Any) -> Iterable[Action]:
    """Older scripts give `step` a list."""
    return action if is_many(action) else (action,)
