"""What the Gymnasium env and the CompilerGym one have in common: all but their calling conventions."""

import contextlib
import copy
import dataclasses
import operator
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np

from irgym import _native
from irgym._actions import Action, ActionSpace
from irgym._benchmark import MADE, Benchmark, Extras, PathLike, Words, project_benchmark
from irgym._datasets import Datasets
from irgym._observations import ObservationSpec
from irgym._programs import BenchmarkLike, Programs, choices_of, programs_of, sample
from irgym._rewards import RewardSpec
from irgym._saved import SavedState, Validation
from irgym._score import DEFAULT_SPACES, Pipeline, Score, listed, scores
from irgym._session import Session, Settings
from irgym._views import View
from irgym.errors import InputError, LlvmError, ResetNeededError, UsageError

if TYPE_CHECKING:
    from typing_extensions import Self

DEFAULT_BENCHMARK = "benchmark://builtin/crc32"

Result = TypeVar("Result")


class BaseEnv:
    """An adapter over the Rust `Env`. docs/python.md describes the arguments."""

    datasets = Datasets()
    action_space: ActionSpace
    _np_random: np.random.Generator | None = None
    _episode_space: ActionSpace | None = None
    """The action space that the native env goes by."""
    _session_class = Session
    _default_actions = "default"
    _baselines = "clang"

    def __init__(
        self,
        benchmark: BenchmarkLike | None = None,
        observation_space: str | ObservationSpec | None = None,
        reward_space: str | RewardSpec | None = None,
        *,
        benchmarks: Iterable[Benchmark | PathLike] | PathLike | None = None,
        action_space: str | Iterable[Action] | ActionSpace | None = None,
        baselines: Literal["clang", "pipeline"] | None = None,
        max_episode_steps: int | None = None,
        step_limit: int | None = None,
        plugins: PathLike | Iterable[PathLike] | None = None,
        options: Mapping[str, object] | None = None,
        copt: Words | None = None,
        build: Words | None = None,
        run: Words | None = None,
        timeout: float | None = None,
        allow_read: Mapping[str, PathLike] | None = None,
        project: PathLike | None = None,
        plugin_timeout: float | None = None,
        plugin_memory: int | None = None,
        worker_memory: int | None = None,
        advisor: PathLike | None = None,
    ) -> None:
        if benchmark is not None and benchmarks is not None:
            raise UsageError("give benchmark= or benchmarks=, not both")
        limits = [operator.index(limit) for limit in (max_episode_steps, step_limit) if limit is not None]
        self._step_limit = min(limits, default=None)
        if self._step_limit is not None and self._step_limit < 1:
            raise UsageError(f"a step limit must be 1 or more, not {self._step_limit}")
        self.action_space = self._action_space_of(self._default_actions if action_space is None else action_space)
        if baselines not in (None, "clang", "pipeline"):
            raise UsageError(f"baselines must be 'clang' or 'pipeline', not {baselines!r:.100}")
        self._baselines = baselines or self._baselines

        self._settings = Settings.of(
            plugins, timeout, allow_read, project, plugin_timeout, plugin_memory, worker_memory, advisor
        )
        self._extras = dataclasses.replace(Extras.of(copt, build, run, timeout), project=self._settings.project)
        if benchmarks is not None:
            self._programs = choices_of(benchmarks)
        elif benchmark is not None:
            self._programs = programs_of(benchmark, self._extras)
        else:
            self._programs = project_benchmark(self._extras) or programs_of(DEFAULT_BENCHMARK, self._extras)
        self._current: Benchmark | None = None

        self._session: Session | None = None
        self._env: _native.Env | None = None
        self._options: dict[str, str] = {}
        self._open()
        self._set_observation(observation_space)
        self._set_reward(reward_space)
        for key, value in (options or {}).items():
            self.set_option(key, value)

    @property
    def benchmark(self) -> Benchmark | None:
        """The program of this episode, or before the first, of the next. What is assigned holds from the next reset."""
        if self._env is None and isinstance(self._programs, Benchmark):
            return self._programs
        return self._current

    @benchmark.setter
    def benchmark(self, benchmark: BenchmarkLike) -> None:
        self._programs = programs_of(benchmark, self._extras)

    @property
    def observation(self) -> View[ObservationSpec, Any]:
        """`observation[NAME]` measures the current state in any space."""
        return View(self._open().observations, self._observe)

    @property
    def reward(self) -> View[RewardSpec, float]:
        """`reward[NAME]` is what has been earned since that reward was last given, or else since the reset."""
        return View(self._open().rewards, self._reward)

    @property
    def reward_space(self) -> RewardSpec | None:
        return self.reward.spaces[self._rewarded[0]] if self._rewarded else None

    @reward_space.setter
    def reward_space(self, space: str | RewardSpec | None) -> None:
        self._set_reward(space)

    @property
    def actions(self) -> list[int | str]:
        """The actions since the reset. One that is not in the action space is here as its text."""
        return self._episode().actions() if self._env else []

    @property
    def episode_reward(self) -> float | None:
        """The sum of the env's reward since the reset, or None if it has no reward space."""
        if not self._rewarded:
            return None
        return self._env.episode_reward(self._rewarded[0]) if self._env else 0.0

    @property
    def steps_left(self) -> int | None:
        return self._env.steps_left() if self._env else self._step_limit

    @property
    def pipeline(self) -> str:
        """Text with which stock `opt -passes` takes the start module to this state."""
        return self._episode().pipeline()

    @property
    def ir(self) -> str:
        return self._episode().ir()

    @property
    def bitcode(self) -> bytes:
        return self._episode().bitcode()

    @property
    def functions(self) -> list[str]:
        """The names of the functions that the module defines."""
        return self._episode().functions()

    @property
    def compiler_version(self) -> str:
        return self._open().engine.llvm_version()

    @property
    def worker_pid(self) -> int | None:
        """The process that runs LLVM for this env and its forks, if there is one now."""
        return self._session.engine.worker_pid() if self._session else None

    def function_ir(self, name: str) -> str:
        """One function's definition, as it stands in `ir`."""
        return self._episode().function_ir(name)

    def score(
        self,
        pipelines: Iterable[Pipeline],
        spaces: str | Iterable[str] = DEFAULT_SPACES,
        *,
        jobs: int | None = None,
    ) -> list[Score]:
        """Measures each pipeline from the current state, which does not move. A bad pipeline is a row with an error.

        The work is shared among `jobs` workers: by default, one a core. They are kept until the env is closed.
        """
        return scores(self._episode(), str(self.benchmark), listed(pipelines), self._specs_of(spaces), jobs)

    def set_option(self, key: str, value: object) -> None:
        """Sets `SPACE.NAME` or `PLUGIN.NAME`, for this env and its later forks. It outlasts a reset."""
        text = str(value).lower() if isinstance(value, bool) else str(value)
        self._open().engine.check_option(key)
        if self._env:
            self._env.set_option(key, text)
        self._options = {**self._options, key: text}

    def write_bitcode(self, path: PathLike) -> Path:
        self._episode().write_bitcode(written := Path(path).expanduser())
        return written

    def write_ir(self, path: PathLike) -> Path:
        self._episode().write_ir(written := Path(path).expanduser())
        return written

    def write_object(self, path: PathLike) -> Path:
        """Writes the module lowered as `clang -Oz` lowers it, which is what `$OBJ` is."""
        self._episode().write_object(written := Path(path).expanduser())
        return written

    def snapshot(self) -> Benchmark:
        """The current module as a program of its own, with the same flags and commands."""
        return Benchmark._of(self._episode().snapshot())

    def save_state(self, path: PathLike | None = None) -> SavedState:
        """The episode so far. With a path, it is written there too."""
        state = SavedState(self._episode().save())
        if path is not None:
            state.write(path)
        return state

    def restore_state(self, state: SavedState | PathLike) -> None:
        """Replays a saved state, with its options and step limit. After an error the env is as it was.

        If the env's benchmark is not the saved program, that is loaded again and takes its place.
        """
        saved = state if isinstance(state, SavedState) else SavedState.read(state)
        engine, table = self._open().engine, self.action_space._table()
        self._current, self._env = self._on_program_of(
            saved, lambda it: (it, _native.Env.replay(engine, it._loaded(), table, saved._saved, None, self._baselines))
        )
        self._episode_space = self.action_space
        if isinstance(self._programs, Benchmark):
            self._programs = self._current
        self._options, self._step_limit = saved._fields["options"], saved._fields["step_limit"]

    def validate(self, state: SavedState | PathLike | None = None) -> Validation:
        """Compares the current or a saved state with the unoptimised program: its symbols, its build and its run.

        A saved state's rewards are checked too. The env is left as it is.
        """
        if state is None:
            return Validation(*self._episode().validate())
        saved, engine = state if isinstance(state, SavedState) else SavedState.read(state), self._open().engine
        return Validation(*self._on_program_of(saved, lambda it: saved._saved.validate(engine, it._loaded())))

    def fork(self) -> "Self":
        """An exact, independent copy. The two share a worker, so they take turns, and the `action_space` object."""
        fork = object.__new__(type(self))
        fork.__dict__.update(self.__dict__)
        fork._env = self._env.fork() if self._env else None
        # Copying a generator costs as much as a step, and only sampling programs draws on it.
        if not isinstance(self._programs, Benchmark):
            fork._np_random = copy.deepcopy(self._np_random)
        return fork

    __copy__ = fork

    def close(self) -> None:
        """Ends the episode, and the worker unless a fork still uses it. A later reset starts another."""
        self._env = self._session = None

    def __getstate__(self) -> dict[str, Any]:
        episode = (self._env.save(), self.actions) if self._env else None
        return {**self.__dict__, "_env": episode, "_session": None, "_spec": self._spec and self._spec.given}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _env=None)
        engine = self._open().engine
        self._set_observation(state["_spec"])
        if state["_env"] and self._current:
            program, table, (saved, actions) = self._current._loaded(), self.action_space._table(), state["_env"]
            self._env = _native.Env.replay(engine, program, table, saved, actions, self._baselines)

    def _sibling(self) -> "Self":
        """A copy of an env that has not been reset, with a worker of its own. Its programs are loaded only once."""
        sibling = self.fork()
        sibling.close()
        sibling._open()
        return sibling

    def _action_space_of(self, actions: str | Iterable[Action] | ActionSpace) -> ActionSpace:
        return ActionSpace(actions)

    def _set_observation(self, space: str | ObservationSpec | None) -> None:
        self._spec = None if space is None else self._open().observations[name_of(space)]
        self._observed: tuple[str, ...] = (self._spec.source,) if self._spec else ()

    def _specs_of(self, spaces: str | Iterable[str | ObservationSpec]) -> dict[str, ObservationSpec]:
        names = [spaces] if isinstance(spaces, str) else map(name_of, spaces)
        return {name: self._open().observations[name] for name in names}

    def _set_reward(self, space: str | RewardSpec | None) -> None:
        self._rewarded: tuple[str, ...] = () if space is None else (self._open().rewards[name_of(space)].id,)

    def _open(self) -> Session:
        if self._session is None:
            self._session = self._session_class(self._settings)
        return self._session

    def _episode(self) -> _native.Env:
        if self._env is None:
            raise ResetNeededError("the env has no episode: call reset() first")
        if self.action_space is not self._episode_space:
            self._follow_action_space(self._env)
        return self._env

    def _follow_action_space(self, env: _native.Env) -> None:
        """A plain Gymnasium space only narrows what an agent picks from, and leaves the actions as they are."""
        if isinstance(self.action_space, ActionSpace):
            env.set_space(self.action_space._table())
        self._episode_space = self.action_space

    def _start(self, benchmark: BenchmarkLike | None) -> Benchmark:
        """Begins an episode. After an error the env is as it was."""
        # Nothing else knows the URI of a program that was made in memory.
        current = self.benchmark
        if isinstance(benchmark, str) and current and current.uri.dataset == MADE and current.uri == benchmark:
            benchmark = current
        programs = self._programs if benchmark is None else programs_of(benchmark, self._extras)
        self._begin(chosen := self._choose(programs))
        self._programs, self._current = programs, chosen
        return chosen

    def _choose(self, programs: Programs) -> Benchmark:
        if isinstance(programs, Benchmark):
            return programs
        if self._np_random is None:
            self._np_random = np.random.default_rng()
        return sample(programs, self._np_random)._with(self._extras)

    def _begin(self, benchmark: Benchmark) -> None:
        if self._env:
            self._env.reset(benchmark._loaded())
        else:
            engine, table = self._open().engine, self.action_space._table()
            env = _native.Env(engine, benchmark._loaded(), table, self._step_limit, self._baselines)
            for key, value in self._options.items():
                env.set_option(key, value)
            self._env, self._episode_space = env, self.action_space

    def _on_program_of(self, saved: SavedState, work: Callable[[Benchmark], Result]) -> Result:
        """The env's own program is tried first: it has the user's commands, and may have no file."""
        if self.benchmark:
            with contextlib.suppress(InputError):
                return work(self.benchmark)
        return work(saved.benchmark()._with(self._extras))

    def _observe(self, name: str) -> Any:
        spec = self._open().observations[name]
        return spec.translate(self._episode().observe(spec.source))

    def _reward(self, name: str) -> float:
        return self._episode().reward(self._open().rewards[name].id)


def name_of(space: str | ObservationSpec | RewardSpec) -> str:
    if not isinstance(space, str | ObservationSpec | RewardSpec):
        raise UsageError(f"a space is given by its name, not as {space!r:.100}")
    return space if isinstance(space, str) else space.id


def failure_info(error: LlvmError) -> dict[str, Any]:
    """What `info` says of a step that LLVM did not survive."""
    reproducer = {"reproducer": str(error.reproducer)} if error.reproducer else {}
    return {"error_type": type(error).__name__, "error_details": str(error), **reproducer}
