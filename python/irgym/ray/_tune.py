"""Tunes many programs, each by itself, as Ray tasks."""

import dataclasses
import hashlib
import inspect
import itertools
import json
import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray

import irgym
from irgym._benchmark import Extras, PathLike, Words
from irgym._session import Session, Settings
from irgym.errors import Error, InputError, UsageError
from irgym.ray._mirror import Kit, Mirror, plugin_files
from irgym.ray._parcels import Job, Parcel, Programs, pack, select

RECORD = "result.json"
RECORD_VERSION = 1
FIGURES = ("baseline", "best", "evaluations", "validated")

# Ray queues the rest. This only bounds how many programs are in memory.
MAX_QUEUED = 1024


@dataclass(frozen=True)
class Tuned:
    """What became of one program. With an `error`, the rest says nothing."""

    program: str
    folder: Path
    """Has what `irgym tune` writes: the object, `recipe.json` and `report.html`."""
    baseline: float | None = None
    best: float | None = None
    evaluations: int = 0
    validated: bool = False
    error: str | None = None
    resumed: bool = False
    """Whether an earlier call had finished it."""


@dataclass(frozen=True)
class _Result:
    figures: dict[str, Any]
    files: dict[str, bytes]


def tune(
    programs: Programs,
    output: PathLike,
    *,
    cost: str = "FlashBytes",
    jobs: int = 1,
    limit: int | None = None,
    copt: Words | None = None,
    files: Iterable[PathLike] = (),
    plugins: PathLike | Iterable[PathLike] | None = None,
    **search: Any,
) -> list[Tuned]:
    """Runs `irgym.tune` on each program, on `jobs` cores of some node, into `output/PROGRAM` on this machine.

    `search` goes to `irgym.tune`: `budget` or `evaluations`, which are for each program, `seed`, `run` and so on.
    Calling it again with the same arguments does only what is not finished, or has changed since.
    """
    if jobs < 1:
        raise UsageError(f"jobs must be 1 or more, not {jobs}")
    if search.get("project") is not None:
        raise UsageError("a project file is not sent to the nodes: give its programs, flags and plugins as arguments")
    settings = Settings.of(plugins, None)
    kit = Kit.of(settings, plugin_files(Session(settings), [cost]), files)
    selection = select(programs, Extras.of(copt, None, None, None).copt, limit)
    search = {**search, "cost": cost}
    # A mistyped keyword is an error here, not one from a node.
    inspect.signature(irgym.tune).bind(programs, output, **search)
    contents = sorted(kit.files.items())
    common = _digest(kit.version, repr(sorted(search.items())), *itertools.chain(*contents))

    folders = _Folders(Path(output))
    task, shared = ray.remote(_tune_on_node).options(num_cpus=jobs), ray.put(kit)
    results: dict[Path, Tuned | None] = {}
    running: dict[ray.ObjectRef[_Result | Error], tuple[str, Path, str]] = {}

    def collect_one() -> None:
        (done,), _ = ray.wait(list(running))
        name, folder, key = running.pop(done)
        results[folder] = _keep(ray.get(done), name, folder, key)

    try:
        for parcel in itertools.chain.from_iterable(pack(selection, 64)):
            name, folder = parcel.job.name, folders.claim(parcel.job.name)
            if parcel.files is None:
                results[folder] = Tuned(name, folder, error=_why_unreadable(parcel.job))
                continue
            key = _digest(common, parcel.job.flags, *(contents for _, contents in sorted(parcel.files.items())))
            results[folder] = _finished(name, folder, key)
            if results[folder] is None:
                running[task.remote(shared, parcel, {**search, "jobs": jobs})] = (name, folder, key)
            if len(running) == MAX_QUEUED:
                collect_one()
        while running:
            collect_one()
    finally:
        for unfinished in running:
            ray.cancel(unfinished)
    return [result for result in results.values() if result]


def _tune_on_node(kit: Kit, parcel: Parcel, search: dict[str, Any]) -> _Result | Error:
    """An error is returned, since Ray would wrap one that is raised."""
    mirror = Mirror(kit)
    with mirror.unpacked(parcel) as job, mirror.entered(parcel.job.directory):
        output = Path(mirror.spare_folder())
        # A program of an archive has become a file, which has no run command of its own.
        search = search | {"run": search.get("run") or job.dataset_run}
        try:
            outcome = irgym.tune([job.input], output, copt=job.flags, plugins=mirror.settings.plugins, **search)
        except Error as error:
            return type(error)(mirror.original(str(error)))
        figures = {name: getattr(outcome, name) for name in FIGURES}
        files = {path.name: path.read_bytes() for path in [*outcome.objects, outcome.recipe, outcome.report]}
        files["report.html"] = mirror.original(files["report.html"].decode()).encode()
        return _Result(figures, files)


def _keep(result: _Result | Error, name: str, folder: Path, key: str) -> Tuned:
    """A folder appears whole, so a call that is killed leaves each program done or not done."""
    if isinstance(result, UsageError):
        raise result
    if isinstance(result, Error):
        return Tuned(name, folder, error=str(result))
    partial = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    try:
        record = {"version": RECORD_VERSION, "key": key, "program": name, **result.figures}
        for file, contents in (result.files | {RECORD: json.dumps(record, indent=2).encode() + b"\n"}).items():
            (partial / file).write_bytes(contents)
        if (folder / RECORD).is_file():
            shutil.rmtree(folder)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return Tuned(name, folder, **result.figures)


def _finished(name: str, folder: Path, key: str) -> Tuned | None:
    """The result of an earlier call on the same program, with the same arguments."""
    if os.path.lexists(folder) and not (folder / RECORD).is_file():
        raise UsageError(f"{folder} is in the way: it is not a result of irgym.ray.tune")
    try:
        record = json.loads((folder / RECORD).read_bytes())
        version, is_same = int(record["version"]), record.get("key") == key
        if version <= RECORD_VERSION:
            figures = {field: record[field] for field in FIGURES}
            return Tuned(name, folder, resumed=True, **figures) if is_same else None
    except (OSError, ValueError, KeyError, TypeError):
        return None
    raise InputError(f"{folder / RECORD} has version {version}, from a newer irgym")


def _why_unreadable(job: Job) -> str:
    try:
        irgym.make_benchmark_from_compile_commands(
            {"directory": job.directory, "file": job.input, "arguments": ["clang", *job.flags]}
        )
    except Error as error:
        return job.error or str(error)
    return f"cannot send the files of {job.name}"


def _digest(*parts: object) -> str:
    digests = (hashlib.sha256(part if isinstance(part, bytes) else repr(part).encode()).digest() for part in parts)
    return hashlib.sha256(b"".join(digests)).hexdigest()


@dataclass
class _Folders:
    """Gives each program a folder of its own under `root`, whatever its name."""

    root: Path
    taken: set[Path] = dataclasses.field(default_factory=set)

    def claim(self, name: str) -> Path:
        parts = ["__" if part == ".." else part for part in name.rpartition("://")[2].split("/")]
        first = self.root.joinpath(*parts)
        others = (first.with_name(f"{first.name}~{number}") for number in itertools.count(2))
        folder = next(folder for folder in itertools.chain([first], others) if folder not in self.taken)
        self.taken.add(folder)
        return folder
