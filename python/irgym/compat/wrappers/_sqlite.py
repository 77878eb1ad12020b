"""A wrapper that writes every state to a database, under CompilerGym's table and column names."""

import contextlib
import pickle
import sqlite3
import time
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from irgym._actions import Action
from irgym._benchmark import PathLike
from irgym.compat.gym._core import Step
from irgym.compat.wrappers._core import CompilerEnvWrapper
from irgym.errors import InputError

if TYPE_CHECKING:
    from typing_extensions import Self

_TABLES = """
create table if not exists States (
    benchmark_uri text, done integer, ir_instruction_count_oz_reward real, state_id text, actions text,
    primary key (benchmark_uri, actions));
create table if not exists Observations (
    state_id text primary key, ir_instruction_count integer, compressed_llvm_ir blob, pickled_compressed_programl blob,
    autophase text, instcount text);
"""


class SynchronousSqliteLogger(CompilerEnvWrapper):
    """Rows wait in memory until `flush` or `close`, or until there are so many or so much time has passed."""

    def __init__(
        self, env: Any, db_path: PathLike, commit_frequency_in_seconds: float = 300, max_step_buffer_length: int = 5000
    ) -> None:
        super().__init__(env)
        self.db_path = Path(db_path).absolute()
        self.commit_frequency, self.max_step_buffer_length = commit_frequency_in_seconds, max_step_buffer_length
        self._states: list[tuple[Any, ...]] = []
        self._observations: dict[str, tuple[Any, ...]] = {}
        self.db_path.parent.mkdir(parents=True, exist_ok=True)
        self.flush()

    def flush(self) -> None:
        try:
            with contextlib.closing(sqlite3.connect(self.db_path)) as database, database:
                database.executescript(_TABLES)
                database.executemany("insert or ignore into States values (?,?,?,?,?)", self._states)
                database.executemany(
                    "insert or ignore into Observations values (?,?,?,?,?,?)", self._observations.values()
                )
        except sqlite3.Error as error:
            raise InputError(f"cannot write states to {self.db_path}: {error}") from None
        self._states, self._observations, self._flushed = [], {}, time.monotonic()

    def reset(self, *args: Any, **kwargs: Any) -> Any:
        observation = super().reset(*args, **kwargs)
        self._record(done=False)
        return observation

    def multistep(self, actions: Iterable[Action], *args: Any, **kwargs: Any) -> Step:
        observation, reward, done, info = super().multistep(actions, *args, **kwargs)
        if "error_type" not in info:
            self._record(done)
        return observation, reward, done, info

    def close(self) -> None:
        try:
            self.flush()
        finally:
            super().close()

    def fork(self) -> "Self":
        fork = super().fork()
        fork._states, fork._observations = [], {}
        return fork

    def _record(self, done: bool) -> None:
        env, seen = self.unwrapped, self.unwrapped.observation
        state = seen["IrSha1"]
        count, start, baseline = (seen[f"IrInstructionCount{level}"] for level in ("", "O0", "Oz"))
        # Reading the reward itself would take it from the script's next step.
        reward = (start - count) / max(start - baseline, 1)
        self._states.append((str(env.benchmark), done, reward, state, _spaced(env.actions)))
        if state not in self._observations:
            ir, graph = zlib.compress(seen["Ir"].encode()), zlib.compress(pickle.dumps(seen["Programl"]))
            self._observations[state] = (
                state,
                count,
                ir,
                graph,
                _spaced(seen["Autophase"]),
                _spaced(seen["InstCount"]),
            )
        if len(self._states) >= self.max_step_buffer_length or time.monotonic() - self._flushed > self.commit_frequency:
            self.flush()


def _spaced(values: Iterable[object]) -> str:
    return " ".join(map(str, values))
