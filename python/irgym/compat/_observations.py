"""The spaces that only CompilerGym has, and those to which it gives another type. Each is made from a plugin's."""

import itertools
import os
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from irgym import _native
from irgym._observations import Form, Instances, ObservationSpec
from irgym._session import Session, Settings, Specs
from irgym.compat._cpu import cpu_info
from irgym.errors import UsageError


class LexedToken(NamedTuple):
    ID: int
    kind: str
    category: str
    value: str


class _Derived(NamedTuple):
    source: str
    description: str
    kind: type
    translate: Callable[[Any], Any]


class _BitcodeFiles:
    """Writes each module to a new file. They all go with the session, and each process has its own."""

    def __init__(self) -> None:
        self._numbers = itertools.count()
        self._folders: dict[int, _native.Scratch] = {}

    def remove(self) -> None:
        self._folders.clear()

    def write(self, bitcode: bytes) -> str:
        folder = self._folders.get(os.getpid()) or self._folders.setdefault(os.getpid(), _native.Scratch())
        return folder.write(f"module-{next(self._numbers)}.bc", bitcode)


def _tokens(columns: dict[str, Any]) -> list[LexedToken]:
    names = ["token_id", "token_kind", "token_category", "token_value"]
    return list(map(LexedToken, *(columns[name].tolist() for name in names)))


class CompatSession(Session):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        declared, files = self.observations, _BitcodeFiles()
        # A closed env still has its spec, and through it the files.
        weakref.finalize(self, files.remove)
        derived = {
            "Bitcode": _Derived("Bitcode", "The module as bitcode", np.ndarray, lambda it: np.frombuffer(it, np.int8)),
            "BitcodeFile": _Derived("Bitcode", "A new file that holds the module", str, files.write),
            "LexedIrTuple": _Derived("LexedIr", "LexedIr as a list of tokens", list, _tokens),
            "Runtime": _Derived("RuntimeSamples", "The seconds of each timed run", np.ndarray, np.asarray),
            "Buildtime": _Derived("Buildtime", "The seconds that the build takes", np.ndarray, np.atleast_1d),
            # A step measures something for each space that it returns, and this is the cheapest.
            "CpuInfo": _Derived("IrInstructionCount", "This machine's cores and caches", dict, lambda _: cpu_info()),
        }

        def describe(name: str) -> ObservationSpec:
            if name.startswith("Inst2vec") and name not in declared:
                raise UsageError(f"irgym has no space {name}\n  use Ir2VecSymbolic or Ir2VecFlowAware, or Programl")
            if name not in derived:
                return declared[name]
            source, description, kind, translate = derived[name]
            empty = (lambda: np.zeros(0)) if kind is np.ndarray else kind
            spec = declared[source].in_form(Form(lambda: Instances(kind), empty, translate))
            spec.id = spec.name = name
            spec.description = description
            spec.deterministic &= name != "BitcodeFile"
            return spec

        def names() -> list[str]:
            return list(dict.fromkeys([*declared, *(name for name, it in derived.items() if it.source in declared)]))

        self.observations = Specs(names, describe)
