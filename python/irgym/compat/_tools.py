"""The programs of LLVM 22 on this machine."""

import os
import shutil
from functools import partial
from pathlib import Path

from irgym.errors import MachineError


def clang_path() -> Path:
    return _first_of(os.environ.get("IRGYM_CLANG") or "clang-22", "clang")


def _tool(name: str) -> Path:
    return _first_of(str(clang_path().resolve().with_name(name)), f"{name}-22")


def _first_of(*names: str) -> Path:
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        raise MachineError(f"cannot find {' or '.join(names)}: install LLVM 22's, or set IRGYM_CLANG")
    return Path(found)


opt_path = partial(_tool, "opt")
llc_path = partial(_tool, "llc")
lli_path = partial(_tool, "lli")
llvm_as_path = partial(_tool, "llvm-as")
llvm_diff_path = partial(_tool, "llvm-diff")
llvm_dis_path = partial(_tool, "llvm-dis")
llvm_link_path = partial(_tool, "llvm-link")
llvm_stress_path = partial(_tool, "llvm-stress")
