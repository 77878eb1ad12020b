"""Tunes many programs, each by itself, as Ray tasks."""

import hashlib
import inspect
import itertools
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

import irgym
from irgym._benchmark import Extras, PathLike, Words
from irgym._session import Session, Settings
from irgym.errors import Error, UsageError
from irgym.ray._folders import FIGURES, Contents, Folder, claimed, recipes_in
from irgym.ray._mirror import Kit, Mirror, plugin_files
from irgym.ray._parcels import Job, Parcel, Programs, pack, select

# Ray queues the rest. This only bounds how many programs are in memory.
MAX_QUEUED = 1024
# How often the caller saves the recipes of the searches under way.
SAVE_SECONDS = 1.0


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
    files: Contents


class _Mailbox:
    """An actor with the latest recipes of each search under way. A node cannot write to the caller's disk."""

    def __init__(self) -> None:
        self._latest: dict[int, Contents] = {}

    def put(self, number: int, recipes: Contents) -> None:
        self._latest[number] = recipes

    def take(self) -> dict[int, Contents]:
        latest, self._latest = self._latest, {}
        return latest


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
    Each such program goes on from the best recipe that its folder has.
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

    task, shared = ray.remote(_tune_on_node).options(num_cpus=jobs), ray.put(kit)
    beside_caller = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=True)
    actor: Any = ray.remote(_Mailbox)
    mailbox = actor.options(
        num_cpus=0, max_restarts=-1, max_task_retries=-1, scheduling_strategy=beside_caller
    ).remote()
    results: list[Tuned | None] = []
    running: dict[ray.ObjectRef[_Result | Error], int] = {}
    folders: dict[int, Folder] = {}
    saved = time.monotonic()

    def collect() -> None:
        nonlocal saved
        done, _ = ray.wait(list(running), timeout=SAVE_SECONDS)
        if time.monotonic() - saved >= SAVE_SECONDS:
            for number, recipes in ray.get(mailbox.take.remote()).items():
                if number in folders:
                    folders[number].save_unfinished(recipes)
            saved = time.monotonic()
        for finished in done:
            number = running.pop(finished)
            results[number] = _keep(ray.get(finished), folders.pop(number))

    try:
        with claimed(Path(output)) as folder_for:
            for number, parcel in enumerate(itertools.chain.from_iterable(pack(selection, 64))):
                name = parcel.job.name
                texts = (text for _, text in sorted((parcel.files or {}).items()))
                folder = Folder(folder_for(name), name, _digest(common, parcel.job.flags, *texts))
                if parcel.files is None:
                    results.append(Tuned(name, folder.path, error=_why_unreadable(parcel.job)))
                elif (figures := folder.finished()) is not None:
                    results.append(Tuned(name, folder.path, resumed=True, **figures))
                else:
                    results.append(None)
                    keywords, folders[number] = {**search, "jobs": jobs}, folder
                    running[task.remote(shared, parcel, keywords, folder.start(), (mailbox, number))] = number
                while len(running) == MAX_QUEUED:
                    collect()
            while running:
                collect()
    finally:
        for unfinished in running:
            ray.cancel(unfinished)
        ray.kill(mailbox)
    return [result for result in results if result]


def _tune_on_node(
    kit: Kit, parcel: Parcel, search: dict[str, Any], start: Contents, address: tuple[Any, int]
) -> _Result | Error:
    """An error is returned, since Ray would wrap one that is raised."""
    mirror, (mailbox, number) = Mirror(kit), address
    with mirror.unpacked(parcel) as job, mirror.entered(parcel.job.directory):
        output = Path(mirror.spare_folder())
        sent: Contents = {}
        for name, contents in start.items():
            (output / name).parent.mkdir(exist_ok=True)
            (output / name).write_bytes(contents)

        def send(progress: irgym.TuneProgress) -> None:
            nonlocal sent
            if progress.evaluations and progress.best < progress.baseline and (recipes := recipes_in(output)) != sent:
                mailbox.put.remote(number, sent := recipes)
            if search.get("progress"):
                search["progress"](progress)

        # A program of an archive has become a file, which has no run command of its own.
        keywords: dict[str, Any] = search | {"run": search.get("run") or job.dataset_run, "progress": send}
        try:
            outcome = irgym.tune([job.input], output, copt=job.flags, plugins=mirror.settings.plugins, **keywords)
        except Error as error:
            return type(error)(mirror.original(str(error)))
        figures = {name: getattr(outcome, name) for name in FIGURES}
        files = {path.name: path.read_bytes() for path in [*outcome.objects, outcome.report]}
        return _Result(figures, recipes_in(output) | files)


def _keep(result: _Result | Error, folder: Folder) -> Tuned:
    if isinstance(result, UsageError):
        raise result
    if isinstance(result, Error):
        return Tuned(folder.program, folder.path, error=str(result))
    folder.save(result.files, result.figures)
    return Tuned(folder.program, folder.path, **result.figures)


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
