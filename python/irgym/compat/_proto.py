"""`benchmark.proto`, through which scripts say how to build and run a program."""

import dataclasses
import re
import shlex
from collections.abc import Callable
from typing import Any


class _Message:
    def MergeFrom(self, other: Any) -> None:
        for name, value in vars(other).items():
            if isinstance(value, _Message):
                getattr(self, name).MergeFrom(value)
            elif value:
                setattr(self, name, [*getattr(self, name), *value] if isinstance(value, list) else value)

    def CopyFrom(self, other: Any) -> None:
        vars(self).update(vars(type(self)()))
        self.MergeFrom(other)


@dataclasses.dataclass
class Command(_Message):
    argument: list[str] = dataclasses.field(default_factory=list)
    """Joined with spaces, these are a line for the shell."""
    outfile: list[str] = dataclasses.field(default_factory=list)
    timeout_seconds: float = 0
    """Unused: the env's `timeout` is for each command."""


@dataclasses.dataclass
class BenchmarkDynamicConfig(_Message):
    build_cmd: Command = dataclasses.field(default_factory=Command)
    run_cmd: Command = dataclasses.field(default_factory=Command)


class _File:
    def __init__(self, read: Callable[[], bytes]) -> None:
        self._read = read

    @property
    def contents(self) -> bytes:
        return self._read()


@dataclasses.dataclass
class _Proto:
    uri: str
    program: _File
    dynamic_config: BenchmarkDynamicConfig


def _config_of(build: str | None, run: str | None) -> BenchmarkDynamicConfig:
    return BenchmarkDynamicConfig(*(Command(line.split(" ") if line else []) for line in (build, run)))


def _commands_of(config: BenchmarkDynamicConfig) -> tuple[str | None, str | None]:
    """The build and run commands as irgym takes them."""
    build, run = (" ".join(map(str, command.argument)) for command in (config.build_cmd, config.run_cmd))
    made = next(iter(config.build_cmd.outfile), "a.out")
    run, count = re.subn(rf"(?<!\S)\./{re.escape(made)}(?!\S)", "$BIN", run)
    if count and re.search(r"[<>|;&]", run):
        run = shlex.join(["sh", "-c", run])
    return build or None, run or None
