"""A worker with its plugins, which an env shares with its forks."""

import os
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import TypeVar

from irgym import _native
from irgym._benchmark import PathLike
from irgym._observations import ObservationSpec
from irgym._rewards import RewardSpec
from irgym.errors import UnknownNameError, UsageError

Spec = TypeVar("Spec")

MOST_MEMORY = 2**32 - 1
"""In MiB. It is as good as no limit."""


def worker_path() -> str | None:
    """The worker that was installed with this package. None leaves it to `IRGYM_WORKER`, and then to `PATH`."""
    return None if os.environ.get("IRGYM_WORKER") else _installed_worker()


@cache
def _installed_worker() -> str | None:
    site = Path(__file__).parent.parent
    # The package's own prefix comes first: after `pip install --user` or `--target` it is not the interpreter's.
    prefix = site.parent.parent.parent if site.name in ("site-packages", "dist-packages") else site
    paths = (Path(scripts, "irgym-worker") for scripts in (prefix / "bin", sysconfig.get_path("scripts")))
    return next((str(path) for path in paths if path.is_file()), None)


@dataclass(frozen=True)
class Settings:
    """All that is needed to start a session again, in any process and directory."""

    plugins: tuple[str, ...] = ()
    timeout: float | None = None
    allow_read: tuple[tuple[str, str], ...] = ()
    project: str | None = None
    plugin_timeout: float | None = None
    plugin_memory: int | None = None
    worker_memory: int | None = None
    advisor: str | None = None

    @classmethod
    def of(
        cls,
        plugins: PathLike | Iterable[PathLike] | None,
        timeout: float | None,
        allow_read: Mapping[str, PathLike] | None = None,
        project: PathLike | None = None,
        plugin_timeout: float | None = None,
        plugin_memory: int | None = None,
        worker_memory: int | None = None,
        advisor: PathLike | None = None,
    ) -> "Settings":
        for name, size in (("plugin_memory", plugin_memory), ("worker_memory", worker_memory)):
            if size is not None and not (isinstance(size, Integral) and 0 < size <= MOST_MEMORY):
                raise UsageError(f"{name} must be a whole number of MiB above 0, not {size!r:.100}")
        paths = [plugins] if isinstance(plugins, str | os.PathLike) else plugins or ()
        folders = tuple((plugin, os.path.abspath(folder)) for plugin, folder in (allow_read or {}).items())
        project = None if project is None else os.path.abspath(project)
        files = tuple(map(os.path.abspath, paths))
        advisor = None if advisor is None else os.path.abspath(advisor)
        return cls(files, timeout, folders, project, plugin_timeout, plugin_memory, worker_memory, advisor)


class Specs(Mapping[str, Spec]):
    """Spaces by name. A name may be qualified as `plugin:Space` or `plugin@version:Space`."""

    def __init__(self, names: Callable[[], list[str]], describe: Callable[[str], Spec]) -> None:
        self._names = names
        self._describe = describe
        self._known: dict[str, Spec] = {}

    def __getitem__(self, name: str) -> Spec:
        if name not in self._known:
            try:
                self._known[name] = self._describe(name)
            except UsageError as error:
                raise UnknownNameError(*error.args) from None
        return self._known[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def __len__(self) -> int:
        return len(self._names())

    def __repr__(self) -> str:
        return f"Specs({', '.join(self)})"


class Session:
    """The worker ends with the last reference to this, so nothing in it may form a cycle."""

    def __init__(self, settings: Settings) -> None:
        engine = self.engine = _native.Engine(worker_path(), settings)
        self.observations = Specs(engine.observations, lambda name: ObservationSpec(name, engine.observation(name)))
        self.rewards = Specs(engine.rewards, lambda name: RewardSpec(name, engine.cost(name)))
