"""The PEP 517 backend. maturin builds the Python package, and this adds the two executables and libLLVM."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import maturin

from irgym_libraries import bundle_libraries

Config = dict[str, Any] | None
EXECUTABLES = ("irgym", "irgym-worker")


def build_wheel(wheel_directory: str, config_settings: Config = None, metadata_directory: str | None = None) -> str:
    built = _build_workspace()
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch, maturin.build_wheel(scratch, config_settings))
        _wheel("unpack", package, "--dest", Path(scratch, "unpacked"))
        (metadata,) = Path(scratch, "unpacked").glob("*/*.dist-info")
        scripts = _scripts_folder(metadata)
        for name in EXECUTABLES:
            shutil.copy(built / name, scripts)
        # Installers put `scripts` in PREFIX/bin and `data` in PREFIX, whatever the version of Python.
        # `pip install --target` would drop a folder named `lib`.
        libraries = scripts.with_name("data") / "libexec/irgym"
        bundle_libraries(scripts / "irgym-worker", libraries, rpath="$ORIGIN/../libexec/irgym")
        _claim_manylinux(metadata / "WHEEL")
        return _pack(metadata.parent, wheel_directory)


def build_editable(wheel_directory: str, config_settings: Config = None, metadata_directory: str | None = None) -> str:
    """Points at cargo's own output, so that `cargo build` is all it takes to update the installation."""
    built = _build_workspace()
    source = Path("python").resolve()
    extension = source / "irgym/_native.abi3.so"
    extension.unlink(missing_ok=True)
    extension.symlink_to(built / "libirgym_native.so")
    with tempfile.TemporaryDirectory() as scratch:
        metadata = Path(scratch, maturin.prepare_metadata_for_build_wheel(scratch, config_settings))
        (metadata / "WHEEL").write_text("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        Path(scratch, "irgym.pth").write_text(f"{source}\n")
        scripts = _scripts_folder(metadata)
        for name in EXECUTABLES:
            (scripts / name).write_text(f'#!/bin/sh\nexec {shlex.quote(str(built / name))} "$@"\n')
            (scripts / name).chmod(0o755)
        return _pack(Path(scratch), wheel_directory)


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: Config = None) -> str:
    """Lets an installer resolve dependencies before the long build."""
    _use_tools()
    return str(maturin.prepare_metadata_for_build_wheel(metadata_directory, config_settings))


def build_sdist(sdist_directory: str, config_settings: Config = None) -> str:
    _use_tools()
    return str(maturin.build_sdist(sdist_directory, config_settings))


def _use_tools() -> None:
    """Finds or installs the tools as `make` does, and puts them in this process's environment."""
    listing = _run("bash", "scripts/toolchain", "rust", "wasm", "llvm", "c++", "--", "env", "-0")
    os.environ.update(entry.partition("=")[::2] for entry in listing.split("\0") if entry)
    os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"


def _build_workspace() -> Path:
    """Builds as `make` does, and returns the folder with the results."""
    _use_tools()
    _run("cargo", "build", "--release", "--workspace", "--locked")
    workspace = json.loads(_run("cargo", "metadata", "--no-deps", "--format-version", "1"))
    return Path(workspace["target_directory"], "release")


def _scripts_folder(metadata: Path) -> Path:
    folder = metadata.with_suffix(".data") / "scripts"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _claim_manylinux(wheel_file: Path) -> None:
    """All that the wheel needs of a system is a glibc as recent as this one."""
    version = (os.confstr("CS_GNU_LIBC_VERSION") or "").removeprefix("glibc ").split(".")
    wheel_file.write_text(wheel_file.read_text().replace("-linux_", f"-manylinux_{version[0]}_{version[1]}_"))


def _pack(folder: Path, wheel_directory: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        _wheel("pack", folder, "--dest-dir", scratch)
        (packed,) = Path(scratch).iterdir()
        shutil.move(packed, Path(wheel_directory, packed.name))
        return packed.name


def _wheel(*arguments: str | Path) -> None:
    _run(sys.executable, "-m", "wheel", *arguments)


def _run(*command: str | Path) -> str:
    finished = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if finished.returncode != 0:
        # The command has said what is wrong and what to run. A traceback would bury that.
        sys.exit(finished.returncode)
    return os.fsdecode(finished.stdout)
