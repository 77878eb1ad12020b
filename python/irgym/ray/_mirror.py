"""On a node: a temporary copy of as much of the caller's file system as the work needs."""

import contextlib
import dataclasses
import os
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from irgym import _native
from irgym._benchmark import PathLike
from irgym._session import Session, Settings
from irgym.errors import UsageError
from irgym.ray._parcels import Files, Job, Parcel, read_trees


@dataclass(frozen=True)
class Kit:
    """What every program of a run needs: plugins, the folders granted to them, and the files that commands use."""

    settings: Settings
    files: Files
    directory: str
    version: str

    @classmethod
    def of(cls, settings: Settings, more_plugins: Iterable[str], files: Iterable[PathLike]) -> "Kit":
        plugins = tuple(dict.fromkeys([*settings.plugins, *more_plugins]))
        advisors = [settings.advisor] if settings.advisor else []
        contents = read_trees([*plugins, *advisors, *(folder for _, folder in settings.allow_read), *files])
        return cls(dataclasses.replace(settings, plugins=plugins), contents, os.getcwd(), _native.VERSION)


def plugin_files(session: Session, spaces: Iterable[str]) -> list[str]:
    """Those of the plugins that offer these spaces, but for built-in ones. An installed plugin has to travel too."""
    return [os.fspath(path) for name in spaces if (path := _native.plugin_file(session.engine, name))]


class Mirror:
    """The caller's `/a/b` is `ROOT/a/b` here, so relative paths mean what they did. It is removed with this object."""

    def __init__(self, kit: Kit) -> None:
        if kit.version != _native.VERSION:
            raise UsageError(f"a node has irgym {_native.VERSION}, and the caller has {kit.version}")
        self._scratch = _native.Scratch()
        self._root = os.path.realpath(os.path.dirname(self._scratch.write(".mirror", b"")))
        self._kit = kit
        self._write(kit.files)
        # Any of them may be a script that a command runs.
        for path in kit.files:
            os.chmod(self._local(path), 0o700)
        self.settings = dataclasses.replace(
            kit.settings,
            plugins=tuple(map(self._local, kit.settings.plugins)),
            advisor=kit.settings.advisor and self._local(kit.settings.advisor),
            allow_read=tuple((plugin, self._folder(folder)) for plugin, folder in kit.settings.allow_read),
        )

    @contextlib.contextmanager
    def entered(self, directory: str | None = None) -> Iterator[None]:
        """Works in the copy of a directory, by default the caller's. Ray gives a task a process to itself."""
        previous = os.getcwd()
        os.chdir(self._folder(directory or self._kit.directory))
        try:
            yield
        finally:
            os.chdir(previous)

    @contextlib.contextmanager
    def unpacked(self, parcel: Parcel) -> Iterator[Job]:
        """The job as it is here. Its headers stay for the next."""
        job = dataclasses.replace(parcel.job, directory=self._folder(parcel.job.directory))
        self._write(parcel.files or {})
        path = parcel.job.path
        if path is None:
            yield job
            return
        name = job.input.removeprefix("file://")
        flags = self._local_flags(job.flags) if job.is_source else job.flags
        # `__FILE__` and debug information must not show the root.
        if job.is_source and (name.startswith("/") or flags != job.flags or any(f.startswith("-g") for f in flags)):
            flags = [f"-ffile-prefix-map={self._root}=", *flags]
        try:
            yield dataclasses.replace(job, input=self._local(name) if name.startswith("/") else name, flags=flags)
        finally:
            if path not in self._kit.files:
                os.remove(self._local(path))

    def spare_folder(self) -> str:
        return tempfile.mkdtemp(dir=self._root)

    def original(self, text: str) -> str:
        """Text with the caller's paths in place of the copies'."""
        return text.replace(f"-ffile-prefix-map={self._root}= ", "").replace(self._root, "")

    def _local(self, path: str) -> str:
        # `..` stays, since a compiler will walk it, unless it would climb out of the root.
        is_inside = (os.path.normpath(self._root + path) + "/").startswith(self._root + "/")
        return self._root + (path if is_inside else os.path.normpath(path))

    def _folder(self, path: str) -> str:
        os.makedirs(self._local(path), exist_ok=True)
        return self._local(path)

    def _write(self, files: Files) -> None:
        for path, contents in files.items():
            self._folder(os.path.dirname(path))
            with contextlib.suppress(FileExistsError), open(self._local(path), "xb") as file:
                file.write(contents)

    def _local_flags(self, flags: list[str]) -> list[str]:
        local = list(flags)
        for index, path in _native.paths_in_flags(flags):
            if path.startswith("/"):
                local[index] = flags[index].removesuffix(path) + self._local(path)
        return local
