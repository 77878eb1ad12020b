"""Envs for RLlib, or for any other code that makes them on other machines."""

import copy
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from irgym._benchmark import Benchmark, Extras, PathLike
from irgym._env import LlvmEnv
from irgym._registry import make
from irgym._session import Settings
from irgym.ray._mirror import Kit, Mirror


def env_creator(
    benchmarks: Iterable[Benchmark | PathLike],
    *,
    plugins: PathLike | Iterable[PathLike] | None = None,
    allow_read: Mapping[str, PathLike] | None = None,
    advisor: PathLike | None = None,
    **arguments: Any,
) -> Callable[..., LlvmEnv]:
    """A function for `ray.tune.register_env`. It carries the programs, loaded here as IR, and the plugins.

    Its envs sample from `benchmarks`. The other arguments, and then RLlib's `env_config`, go to `irgym.make`.
    """
    extras = Extras.of(*(arguments.get(key) for key in ("copt", "build", "run", "timeout")))
    programs = [(item if isinstance(item, Benchmark) else Benchmark(item))._with(extras) for item in benchmarks]
    kit = Kit.of(Settings.of(plugins, None, allow_read, advisor=advisor), (), ())

    def create(config: Mapping[str, Any] | None = None) -> LlvmEnv:
        mirror = Mirror(kit)
        copies: dict[str, Any] = {"plugins": mirror.settings.plugins, "allow_read": dict(mirror.settings.allow_read)}
        copies["advisor"] = mirror.settings.advisor
        here, folder = [copy.copy(program) for program in programs], mirror.spare_folder()
        for program in here:
            program._program = program._loaded().or_in(folder)
        env: LlvmEnv = make(benchmarks=here, **(arguments | copies | dict(config or {})))
        # A worker that is restarted reads the plugins again.
        weakref.finalize(env, lambda _: None, mirror)
        return env

    return create
