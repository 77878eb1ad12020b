"""On the caller's machine: the folders that tuned programs go to."""

import contextlib
import fcntl
import itertools
import json
import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from irgym import _native
from irgym.errors import InputError, MachineError, UsageError

RECORD = "result.json"
RECORD_VERSION = 1
FIGURES = ("baseline", "best", "evaluations", "validated")
RECIPE, REPORT = "recipe.json", "report.html"
# Has the recipes of a search that has not ended, since its object and its report are still on the node.
UNFINISHED = "unfinished"

Contents = dict[str, bytes]
"""Files, by their paths within a folder."""


@contextlib.contextmanager
def claimed(root: Path) -> Iterator[Callable[[str], Path]]:
    """Keeps other searches out of `root`, and gives each program a folder of its own there, whatever its name."""
    taken: set[Path] = set()

    def folder_for(name: str) -> Path:
        parts = ["__" if part == ".." else part for part in name.rpartition("://")[2].split("/")]
        first = root.joinpath(*parts)
        others = (first.with_name(f"{first.name}~{number}") for number in itertools.count(2))
        folder = next(folder for folder in itertools.chain([first], others) if folder not in taken)
        taken.add(folder)
        return folder

    _check_writable(root)
    root.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as held:
        held.callback(os.close, lock := os.open(root, os.O_RDONLY))
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # Closing would leave it to a process that was forked meanwhile.
            held.callback(fcntl.flock, lock, fcntl.LOCK_UN)
        except BlockingIOError:
            raise InputError(f"cannot write to {root}: another search is using it") from None
        except OSError:
            pass  # A file system without locks.
        yield folder_for


def recipes_in(folder: Path) -> Contents:
    """All that a search goes on from. The recipe is read first, as what it replaces is set aside before it comes."""
    if not (folder / RECIPE).is_file():
        return {}
    recipe = {RECIPE: (folder / RECIPE).read_bytes()}
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.glob("earlier/*.json")} | recipe


@dataclass(frozen=True)
class Folder:
    path: Path
    program: str
    key: str
    """Of the program and the arguments."""

    def finished(self) -> dict[str, Any] | None:
        """The figures of an earlier call with the same key."""
        try:
            record = json.loads((self.path / RECORD).read_bytes())
            version, is_same = int(record["version"]), record.get("key") == self.key
            if version <= RECORD_VERSION:
                return {field: record[field] for field in FIGURES} if is_same else None
        except (OSError, ValueError, KeyError, TypeError):
            return None
        raise InputError(f"{self.path / RECORD} has version {version}, from a newer irgym")

    def start(self) -> Contents:
        """The recipes to go on from. Fails if the result could not be saved."""
        is_empty = self.path.is_dir() and not any(self.path.iterdir())
        if os.path.lexists(self.path) and not is_empty and not (self.path / RECORD).is_file():
            raise UsageError(f"{self.path} is in the way: it is not a result of irgym.ray.tune")
        _check_writable(self.path)
        return recipes_in(self.path / UNFINISHED) or recipes_in(self.path)

    def save_unfinished(self, recipes: Contents) -> None:
        if not (self.path / RECORD).is_file():
            self._record({})
        _write(self.path / UNFINISHED, recipes)

    def save(self, files: Contents, figures: dict[str, Any]) -> None:
        """What a recipe outdates goes before it comes. So a kill leaves no files that disagree."""
        self.save_unfinished({name: text for name, text in files.items() if name.endswith(".json")})
        objects = self._objects()
        for name in files:
            if name.endswith(".o") and name not in objects and os.path.lexists(self.path / name):
                raise InputError(f"cannot write {self.path / name}: a file is there that no search wrote")
        self._record({})
        for name in [REPORT, *objects]:
            (self.path / name).unlink(missing_ok=True)
        _write(self.path, files)
        unfinished = self.path / UNFINISHED
        for name in reversed(recipes_in(unfinished)):
            (unfinished / name).unlink()
        for folder in (unfinished / "earlier", unfinished):
            with contextlib.suppress(OSError):
                folder.rmdir()
        self._record({"key": self.key, **figures})

    def _objects(self) -> list[str]:
        """Those of the last result. If its recipe is lost, that is all there are."""
        there = [path.name for path in self.path.glob("*.o")]
        try:
            return [
                it["object"] for it in json.loads((self.path / RECIPE).read_bytes())["files"] if it["object"] in there
            ]
        except (OSError, ValueError, KeyError, TypeError):
            return there

    def _record(self, fields: dict[str, Any]) -> None:
        """With no key, it only marks the folder as ours."""
        is_absolute = self.program.removeprefix("file://").startswith("/")
        name = os.path.basename(self.program) if is_absolute else self.program
        record = {"version": RECORD_VERSION, "program": name, **fields}
        _write(self.path, {RECORD: json.dumps(record, indent=2).encode() + b"\n"})


def _write(folder: Path, files: Contents) -> None:
    """Each whole or not at all, in their order."""
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        _native.write_file(folder / name, contents)


def _check_writable(folder: Path) -> None:
    nearest = next(path for path in [folder, *folder.absolute().parents] if path.exists())
    try:
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as file:
            file.write(b"\n")
    except OSError as cause:
        raise MachineError(f"cannot write to {folder}: {cause.strerror}") from None
