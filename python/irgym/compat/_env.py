"""The env with CompilerGym's calling conventions."""

import copy
import dataclasses
import math
import shlex
import time
from collections.abc import Iterable
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeAlias

import gymnasium
import numpy as np

from irgym import __version__
from irgym._actions import Action, ActionSpace
from irgym._base import BaseEnv, failure_info, name_of
from irgym._benchmark import PathLike
from irgym._observations import ObservationSpec
from irgym._programs import BenchmarkLike, programs_of
from irgym._rewards import RewardSpec
from irgym._saved import SavedState
from irgym.compat._benchmark import Benchmark, adopted, looking_up
from irgym.compat._command_line import make_benchmark, make_benchmark_from_command_line
from irgym.compat._datasets import Datasets
from irgym.compat._hints import OptionalArgumentValue
from irgym.compat._observations import CompatSession
from irgym.compat._paths import left_out
from irgym.compat._rewards import PluginReward, Reward, RuntimeReward
from irgym.compat._state import CompilerEnvState, same_reward
from irgym.compat._validation import ValidationResult
from irgym.compat._views import ObservationSpaceSpec, ObservationView, RewardView, Spaces
from irgym.compat.gym._core import Env, Step
from irgym.compat.spaces import Commandline
from irgym.errors import CommandError, Error, LlvmError, PluginError, UsageError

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


class LlvmEnv(BaseEnv, CompilerEnv):
    """It has no observation or reward space until one is given. docs/python.md describes the arguments."""

    metadata: Any = {"render.modes": ["human", "ansi"]}  # noqa: RUF012
    action_space: Commandline
    datasets: Datasets
    version = __version__
    episode_start_time = 0.0
    make_benchmark = staticmethod(make_benchmark)
    make_benchmark_from_command_line = staticmethod(make_benchmark_from_command_line)
    _spec: ObservationSpaceSpec | None
    _has_failed = False
    _total = 0.0
    _actions_at_close: tuple[int | str, ...] = ()
    _session_class = CompatSession
    _default_actions = "compilergym"
    _baselines = "pipeline"

    def __new__(cls, *args: Any, **kwargs: Any) -> "Self":
        # Here, because unpickling does not call `__init__`, and an older pickle has none of these.
        env = super().__new__(cls)
        env.datasets, env._observation_specs, env._reward_specs = Datasets(), {}, {}
        return env

    def __init__(self, *args: Any, connection_settings: object = None, **kwargs: Any) -> None:
        self._observation_specs: dict[str, ObservationSpaceSpec | None]
        self._reward_specs: dict[str, Reward | None]
        self._rewarded = ()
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
    def observation(self) -> ObservationView:
        return ObservationView(self._observation_spaces(), self._observe)

    @property
    def reward(self) -> RewardView:
        return RewardView(self._reward_spaces(), self._reward, self._start_reward)

    @property
    def observation_space(self) -> gymnasium.Space[Any] | None:
        """Assign a name, a spec or None. What comes back is the Gymnasium space."""
        return self._spec.space if self._spec else None

    @observation_space.setter
    def observation_space(self, space: str | ObservationSpec | None) -> None:
        self._set_observation(space)

    @property
    def observation_space_spec(self) -> ObservationSpaceSpec | None:
        return self._spec

    @observation_space_spec.setter
    def observation_space_spec(self, space: str | ObservationSpec | None) -> None:
        self._set_observation(space)

    @property
    def reward_space_spec(self) -> RewardSpec | None:
        return self.reward_space

    @reward_space_spec.setter
    def reward_space_spec(self, space: str | RewardSpec | None) -> None:
        self._set_reward(space)

    @property
    def reward_range(self) -> tuple[float, float]:
        return self.reward_space.range if self.reward_space else (-math.inf, math.inf)

    @property
    def episode_reward(self) -> float | None:
        """The sum of the env's reward since the reset, or None if it has no reward space. A wrapper may adjust it."""
        return self._total if self._rewarded else None

    @episode_reward.setter
    def episode_reward(self, total: float | None) -> None:
        self._total = total or 0.0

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
        self._start_accounts()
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
        except _StepFailed as failure:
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
        self._start_accounts()
        self._total = self._total_in_engine()

    def fork(self) -> "Self":
        """An exact, independent copy. Outside an episode, this env first starts one, and takes its `actions` again."""
        if self._env is None and self._actions_at_close and self._current:
            actions, total = self.actions, self._total
            self._begin(self._current)
            self._start_accounts()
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

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_total" not in state:
            self._total = self._total_in_engine()

    def _action_space_of(self, actions: str | Iterable[Action] | ActionSpace) -> Commandline:
        return Commandline(actions)

    def _resolved(self, benchmark: BenchmarkLike) -> BenchmarkLike:
        """The engine does not know the datasets that a script has added."""
        if isinstance(benchmark, str) and (owner := self.datasets._owner_of(benchmark)):
            return owner if benchmark in self.datasets else owner.benchmark(benchmark)
        return benchmark

    def _copy(self) -> "Self":
        fork = super().fork()
        fork.datasets = copy.copy(self.datasets)
        fork._observation_specs = {name: copy.copy(spec) for name, spec in self._observation_specs.items()}
        fork._spec = self._spec and fork._observation_specs.get(self._spec.id)
        # A reward that refers to this env must refer to the fork, and not to a third env.
        fork._reward_specs = {
            name: copy.copy(spec) if isinstance(spec, PluginReward) else copy.deepcopy(spec, {id(self): fork})
            for name, spec in self._reward_specs.items()
        }
        return fork

    def _observation_spaces(self) -> Spaces[ObservationSpaceSpec]:
        return Spaces(self._observation_specs, lambda: self._open().observations, ObservationSpaceSpec)

    def _reward_spaces(self) -> Spaces[Reward]:
        return Spaces(self._reward_specs, lambda: self._open().rewards, PluginReward)

    def _observation_spec(self, space: str | ObservationSpec) -> ObservationSpaceSpec:
        """A derived space that has not been added is added."""
        if isinstance(space, ObservationSpaceSpec) and space.id != space.base_id:
            self._observation_specs.setdefault(space.id, space)
        return self._observation_spaces()[name_of(space)]

    def _reward_spec(self, space: str | RewardSpec) -> Reward:
        """A reward of the script's own that has not been added is added."""
        if isinstance(space, Reward) and not isinstance(space, PluginReward) and space.name not in self._reward_specs:
            self.reward.add_space(space)
        return self._reward_specs.get(name_of(space)) or self._reward_spaces()[name_of(space)]

    def _set_observation(self, space: str | ObservationSpec | None) -> None:
        self._spec = None if space is None else self._observation_spec(space)

    def _set_reward(self, space: str | RewardSpec | None) -> None:
        before, self._rewarded = self._rewarded, () if space is None else (self._reward_spec(space).name,)
        if self._rewarded != before:
            self._total = self._total_in_engine()

    def _observe(self, name: str) -> Any:
        spec = self._observation_spec(name)
        return spec.translate(super()._observe(spec.base_id))

    def _reward(self, name: str) -> float:
        earner = self._reward_spec(name)
        if isinstance(earner, PluginReward):
            return super()._reward(name)
        return earner.update(None, [self._observe(space) for space in earner.observation_spaces], self.observation)

    def _start_accounts(self) -> None:
        self.episode_start_time, self._has_failed, self._total, self._actions_at_close = time.time(), False, 0.0, ()
        for earner in list(filter(None, self._reward_specs.values())):
            self._start_reward(earner)

    def _start_reward(self, earner: Reward) -> None:
        if self._env and not isinstance(earner, PluginReward):
            earner.reset(benchmark=self.benchmark, observation_view=self.observation)

    def _total_in_engine(self) -> float:
        return self._given_by_engine(self._reward_spec(self._rewarded[0])) if self._rewarded else 0.0

    def _given_by_engine(self, earner: Reward) -> float:
        return self._env.episode_reward(earner.name) if self._env and isinstance(earner, PluginReward) else 0.0

    def _earned_by(self, earner: Reward) -> float:
        return self._total if earner.name in self._rewarded else self._given_by_engine(earner)

    def _advance(
        self, actions: list[Action], specs: list[ObservationSpaceSpec], earners: list[Reward]
    ) -> tuple[list[Any], list[float], bool, bool]:
        """The observations, the rewards, whether the module changed, and whether the step limit is reached."""
        names = [earner.name for earner in earners if isinstance(earner, PluginReward)]
        needed = [*specs, *(self._observation_spec(space) for it in earners for space in it.observation_spaces)]
        changed, is_at_limit, raw, given, error = self._episode().step(actions, [it.source for it in needed], names)
        if error:
            # The program ran at the reset, so it is the actions that broke it.
            is_broken = isinstance(error, CommandError | PluginError) and any(
                isinstance(earner, RuntimeReward) for earner in earners
            )
            raise _StepFailed(error, changed) if is_broken or isinstance(error, LlvmError) else error
        declared = self._open().observations
        values = (it.translate(declared[it.base_id].translate(value)) for it, value in zip(needed, raw, strict=True))
        observed, earned = [next(values) for _ in specs], []
        for earner in earners:
            if isinstance(earner, PluginReward):
                earned.append(given.pop(0))
            else:
                inputs = [next(values) for _ in earner.observation_spaces]
                earned.append(float(earner.update(actions, inputs, self.observation)))
            if earner.name in self._rewarded:
                self._total += earned[-1]
        return observed, earned, changed, is_at_limit

    def _take(self, actions: Iterable[Action]) -> None:
        self._advance_or_raise(list(actions), [self._reward_spec(name) for name in self._rewarded])

    def _advance_or_raise(self, actions: list[Action], earners: list[Reward]) -> None:
        try:
            self._advance(actions, [], earners)
        except _StepFailed as failure:
            raise failure.error from None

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


class _StepFailed(Exception):
    """A step ended the episode with an error."""

    def __init__(self, error: Error, changed: bool) -> None:
        self.error, self.changed = error, changed
        plain = {"error_type": type(error).__name__, "error_details": str(error)}
        self.info = failure_info(error) if isinstance(error, LlvmError) else plain


def _checked(name: str, count: int, least: int) -> int:
    if not isinstance(count, Integral) or count < least:
        raise UsageError(f"{name} must be a whole number, {least} or more, not {count!r:.100}")
    return int(count)


def is_many(action: Any) -> bool:
    return isinstance(action, list | tuple | range) or getattr(action, "ndim", 0) > 0


def as_actions(action: Any) -> Iterable[Action]:
    """Older scripts give `step` a list."""
    return action if is_many(action) else (action,)
