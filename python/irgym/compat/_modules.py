"""Makes the modules of `_paths`, and gives those of `irgym.compat` second names under `compiler_gym` and `gym`."""

import importlib
import sys
from collections.abc import Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from irgym.compat._paths import EMPTY, FLAG_MODULES, SOURCES, left_out

_HOME = "irgym.compat"
_ROOTS = {"compiler_gym": _HOME, "gym": f"{_HOME}.gym"}
_MADE = {*SOURCES, *FLAG_MODULES, *EMPTY}
_supplied: set[str] = set()


def install() -> None:
    sys.meta_path.insert(0, _Finder())
    for path in ["", ".datasets", ".envs", ".envs.llvm", ".errors", ".gym", ".spaces", ".wrappers"]:
        module = sys.modules[_HOME + path]
        # Only for a package does `from module import name` ask the finder, which says what to use instead.
        vars(module).setdefault("__path__", [])
        module.__class__ = _Module


def supply(root: str) -> None:
    """Makes `compiler_gym` or `gym` another name for its package here."""
    _supplied.add(root)
    _replace(root, sys.modules[_ROOTS[root]])


def _replace(name: str, module: ModuleType) -> None:
    # Another thread that is importing this name keeps the module that is being replaced.
    vars(sys.modules[name])["__getattr__"] = partial(getattr, module)
    sys.modules[name] = module


class _Module(ModuleType):
    def __getattr__(self, name: str) -> Any:
        whole = f"{self.__name__}.{name}"
        if name.startswith("_"):
            raise AttributeError(f"module {self.__name__} has no attribute {name}")
        # As in CompilerGym, a module that defines flags is there only once it has been imported.
        if _path_of(whole) in _MADE - FLAG_MODULES:
            return importlib.import_module(whole)
        raise AttributeError(left_out(_as_scripts_say(whole)))

    def __setattr__(self, name: str, value: Any) -> None:
        # Importing the module `random_search` must not hide the function of that name.
        if not (isinstance(value, _Module) and callable(vars(self).get(name))):
            super().__setattr__(name, value)


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        is_own = name.startswith(f"{_HOME}.")
        if is_own and (name.rpartition(".")[2].startswith("_") or PathFinder.find_spec(name, path)):
            return None
        if is_own and _path_of(name) not in _MADE:
            # With `name=`, `from module import name` would put its own message in place of this one.
            raise ModuleNotFoundError(left_out(_as_scripts_say(name)))
        if is_own or ("." in name and name.partition(".")[0] in _supplied):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Module(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        root, _, rest = module.__name__.partition(".")
        if root in _ROOTS:
            _replace(module.__name__, importlib.import_module(f"{_ROOTS[root]}.{rest}"))
            return
        path = _path_of(module.__name__)
        if path in FLAG_MODULES:
            importlib.import_module("._flags", _HOME).define(path.rpartition(".")[2])
        if path in SOURCES:
            source = importlib.import_module(SOURCES[path], _HOME)
            public = (name for name, it in vars(source).items() if name[0] != "_" and not isinstance(it, ModuleType))
            vars(module).update({name: getattr(source, name) for name in public})


def _path_of(name: str) -> str:
    return name.removeprefix(f"{_HOME}.")


def _as_scripts_say(name: str) -> str:
    path = _path_of(name)
    return path if path.startswith("gym.") else f"compiler_gym.{path}"
