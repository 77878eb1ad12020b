"""The exports of the splitter world."""

import importlib
import sys

import irgym_package
from irgym_plugin import _settings, _tables  # noqa: F401
from irgym_plugin._errors import PluginError, guarded
from irgym_plugin.split import REGISTERED, Symbols
from wit_world import exports
from wit_world.imports import types

sys.dont_write_bytecode = True
importlib.import_module("plugin")
if len(REGISTERED) != 1:
    raise PluginError("plugin.py must decorate one function with @splitter")
DEFAULTS = _settings.defaults_of(REGISTERED[0], skip=1)
SETTINGS = _settings.declare(DEFAULTS)


class Declaration(exports.Declaration):
    def describe(self) -> types.Manifest:
        return types.Manifest(irgym_package.NAME, irgym_package.VERSION, irgym_package.DESCRIPTION, [], SETTINGS)


class Planning(exports.Planning):
    def plan(self, options: list[tuple[str, str]]) -> list[list[int]]:
        def plan() -> list[list[int]]:
            pieces = REGISTERED[0](Symbols(), **_settings.parse(DEFAULTS, options))
            return [[_checked(row) for row in piece] for piece in pieces]

        return guarded(plan)


def _checked(row: object) -> int:
    # The bindings would trap on anything else, with no message.
    if not isinstance(row, int) or not 0 <= row < 2**32:
        raise PluginError(f"the plan has {row!r:.100}, which is not the row of a symbol")
    return row
