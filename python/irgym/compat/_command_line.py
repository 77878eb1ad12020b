"""Programs from files and from compiler commands."""

import dataclasses
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from irgym import _benchmark
from irgym._benchmark import Words
from irgym.compat._benchmark import Benchmark, adopted, looking_up
from irgym.compat._tools import clang_path
from irgym.errors import InputError, UsageError

_SOURCES = (".c", ".cc", ".cpp", ".cxx")


class BenchmarkFromCommandLine(Benchmark):
    """The sources of a compiler command, linked into one program."""

    command_line: list[str]
    _directory: str
    _replaces_driver: bool

    def compile(self, env: Any, timeout: float = 60) -> None:
        """Runs the command with the env's module in place of the sources, so that it writes what it always does."""
        driver, *arguments = self.command_line
        first, *others = _sources_in(self.command_line)
        command = [driver]
        if self._replaces_driver:
            command = [str(clang_path()), *(["--driver-mode=g++"] if "++" in Path(driver).name else [])]
            command += [f"--target={it}" for it in re.findall(r'^target triple = "(.+)"$', env.ir, re.MULTILINE)]
        with tempfile.TemporaryDirectory() as folder:
            # With no -o, the output is named after the input.
            module = str(env.write_bitcode(Path(folder, f"{Path(first).stem}.bc")))
            command += [module if word == first else word for word in arguments if word not in others]
            ran = subprocess.run(command, cwd=self._directory, capture_output=True, timeout=timeout)
        if ran.returncode:
            said = ran.stderr.decode(errors="replace").strip()
            raise InputError(f"cannot compile {first}: {shlex.join(command)} exited with {ran.returncode}\n{said}")


@dataclasses.dataclass
class ClangInvocation:
    """A source file and its flags, for `make_benchmark`."""

    args: list[str]
    system_includes: bool = True
    timeout: float = 600

    @classmethod
    def from_c_file(
        cls, path: Path, copt: Iterable[str] | None = None, system_includes: bool = True, timeout: float = 600
    ) -> "ClangInvocation":
        return cls([*(copt or ()), str(path)], system_includes, timeout)


def make_benchmark(inputs: Any, *args: Any, **kwargs: Any) -> Benchmark:
    """It takes the arguments of `irgym.make_benchmark`, or one `ClangInvocation`."""
    match inputs:
        case ClangInvocation() as it:
            return make_benchmark_from_command_line(["clang", *it.args], True, it.system_includes, it.timeout)
        case [ClangInvocation() as it]:
            return make_benchmark(it)
        case [*several] if any(isinstance(it, ClangInvocation) for it in several):
            raise UsageError("a ClangInvocation must be the only input: give the files, and their flags as copt=")
    with looking_up():
        return adopted(_benchmark.make_benchmark(inputs, *args, **kwargs))


def make_benchmark_from_command_line(
    cmd: Words, replace_driver: bool = True, system_includes: bool = True, timeout: float = 600
) -> BenchmarkFromCommandLine:
    """Loads the C and C++ sources that a command names, with its flags. The command is not run."""
    words = shlex.split(cmd) if isinstance(cmd, str) else [os.fspath(word) for word in cmd]
    sources, directory = _sources_in(words), os.getcwd()
    if not sources:
        raise UsageError(f"the command names no source file ({', '.join(_SOURCES)}): {shlex.join(words)}")
    entry = {"directory": directory, "file": sources[0], "arguments": words}
    copt = [] if system_includes else ["-nostdlibinc"]
    loaded = _benchmark.make_benchmark_from_compile_commands(entry, copt=copt, timeout=timeout)
    if len(sources) > 1:
        loaded = _benchmark.make_benchmark(sources, loaded.copt, timeout=timeout)
    benchmark = BenchmarkFromCommandLine(loaded.uri)
    benchmark._program, benchmark._is_named = loaded._loaded(), False
    benchmark.command_line, benchmark._directory, benchmark._replaces_driver = words, directory, replace_driver
    return benchmark


def _sources_in(words: list[str]) -> list[str]:
    return list(dict.fromkeys(word for word in words[1:] if word.endswith(_SOURCES) and not word.startswith("-")))
