"""Measures a dataset into Parquet, through Ray Data."""

import functools
import pickle
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import ray

from irgym import _native
from irgym._benchmark import Extras, PathLike, Words
from irgym._session import Session, Settings
from irgym.errors import Error
from irgym.ray._mirror import Kit, Mirror, plugin_files
from irgym.ray._parcels import Parcel, Programs, inputs_of, pack, select
from irgym.ray._table import Row, schema_of, table_of

DEFAULT_SPACES = ("IrInstructionCount", "TextSizeBytes", "FlashBytes")

# Enough tasks that no core waits long for the last, and few enough that starting them costs little.
TASKS_A_CORE = 8
MAX_PROGRAMS_A_TASK = 256
ROW_GROUP_BYTES = 32 << 20


@dataclass(frozen=True)
class Observed:
    path: Path
    rows: int
    failed: int
    """How many rows have an error."""


@dataclass(frozen=True)
class _Request:
    """What to measure, and how."""

    spaces: tuple[str, ...]
    passes: str | None
    options: tuple[tuple[str, str], ...]
    commands: tuple[str | None, str | None]

    def batch(self, session: Session) -> _native.Batch:
        return _native.Batch(session.engine, self.spaces, self.passes, dict(self.options), self.commands)


def observe(
    programs: Programs,
    output: PathLike,
    spaces: str | Iterable[str] = DEFAULT_SPACES,
    *,
    passes: str | None = None,
    limit: int | None = None,
    copt: Words | None = None,
    build: Words | None = None,
    run: Words | None = None,
    files: Iterable[PathLike] = (),
    plugins: PathLike | Iterable[PathLike] | None = None,
    allow_read: Mapping[str, PathLike] | None = None,
    options: Mapping[str, object] | None = None,
    timeout: float | None = None,
    worker_memory: int | None = None,
) -> Observed:
    """Writes the rows of `irgym observe --each`, in the same order, to one Parquet file on this machine.

    `files` are the files and folders that `build` and `run` need. The work of a node that dies is done again.
    """
    extras = Extras.of(copt, build, run, timeout)
    settings = Settings.of(plugins, timeout, allow_read, worker_memory=worker_memory)
    names = tuple(dict.fromkeys([spaces] if isinstance(spaces, str) else spaces))
    given = tuple((key, str(it).lower() if isinstance(it, bool) else str(it)) for key, it in (options or {}).items())
    request = _Request(names, passes, given, (extras.build, extras.run))

    session = Session(settings)
    batch = request.batch(session)
    schema = schema_of({name: session.engine.observation(name) for name in names})
    kit = Kit.of(settings, plugin_files(session, names), files)
    selection = select(programs, extras.copt, limit)

    path = Path(output)
    if path.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder, and the rows go to one Parquet file")
    path.parent.mkdir(parents=True, exist_ok=True)
    _native.check_rows_output(path, session.engine, inputs_of(programs), extras.copt, limit)

    rows = failed = 0
    # It has no name, so a kill leaves nothing behind.
    with tempfile.TemporaryFile() as partial:
        with pq.ParquetWriter(partial, schema) as writer:
            for table in _row_groups(_measure_on_cluster(selection, batch, kit, request, schema)):
                writer.write_table(table)
                rows += len(table)
                failed += len(table) - table["error"].null_count
        partial.flush()
        _native.copy_to_output(f"/proc/self/fd/{partial.fileno()}", path)
    return Observed(path, rows, failed)


def _measure_on_cluster(
    selection: _native.Selection, batch: _native.Batch, kit: Kit, request: _Request, schema: pa.Schema
) -> Iterator[pa.Table]:
    def block(parcels: list[Parcel]) -> pa.Table:
        # A program whose files cannot be read has the error that it has here.
        work = [it if it.files is not None else (it.job.name, *batch.measure(it.job)) for it in parcels]
        return pa.table({"work": pa.array([pickle.dumps(work)], pa.large_binary())})

    # This starts Ray, if the caller has not.
    shared = ray.put((kit, request))
    tasks = TASKS_A_CORE * max(1, int(ray.cluster_resources().get("CPU", 0)))
    size = min(max(1, selection.size() // tasks), MAX_PROGRAMS_A_TASK)
    blocks: list[Any] = [ray.put(block(parcels)) for parcels in pack(selection, size)]
    if not blocks:
        return
    dataset = ray.data.from_arrow_refs(blocks)
    dataset.context.execution_options.preserve_order = True
    run = _Run(uuid.uuid4(), shared)

    def measure(block: pa.Table) -> pa.Table:
        return _measure_block(block, run, schema)

    measured = dataset.map_batches(measure, batch_format="pyarrow", batch_size=None)
    tables: Iterable[pa.Table] = measured.iter_batches(batch_format="pyarrow", batch_size=None)
    for table in tables:
        if "failure" in table.column_names:
            raise pickle.loads(table["failure"][0].as_py())
        yield table


@dataclass(frozen=True)
class _Run:
    id: uuid.UUID
    shared: "ray.ObjectRef[tuple[Kit, _Request]]"


@functools.lru_cache(maxsize=1)
def _open(run: _Run) -> tuple[Mirror, _native.Batch]:
    """Ray reuses its processes, so each starts one worker for the whole run."""
    kit, request = ray.get(run.shared)
    mirror = Mirror(kit)
    return mirror, request.batch(Session(mirror.settings))


def _measure_block(block: pa.Table, run: _Run, schema: pa.Schema) -> pa.Table:
    def measure(parcel: Parcel) -> Row:
        with mirror.unpacked(parcel) as job:
            values, error = batch.measure(job)
        values = [mirror.original(value) if isinstance(value, str) else value for value in values]
        return job.name, values, error and mirror.original(error)

    work: Sequence[Parcel | Row] = [item for cell in block["work"] for item in pickle.loads(cell.as_py())]
    try:
        mirror, batch = _open(run)
        with mirror.entered():
            return table_of([measure(item) if isinstance(item, Parcel) else item for item in work], schema)
    except Error as error:
        # Raised here, it would reach the caller as one of Ray's.
        return pa.table({"failure": [pickle.dumps(error)]})


def _row_groups(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    group: list[pa.Table] = []
    size = 0
    for table in tables:
        group.append(table)
        size += table.nbytes
        if size >= ROW_GROUP_BYTES:
            yield pa.concat_tables(group)
            group, size = [], 0
    if group:
        yield pa.concat_tables(group)
