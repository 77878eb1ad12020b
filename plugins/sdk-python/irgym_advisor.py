"""The exports of the advisor world."""

import importlib
import sys

import irgym_package
from irgym_plugin import _settings, _tables  # noqa: F401
from irgym_plugin._errors import PluginError, guarded
from irgym_plugin.advice import REGISTERED, Call
from wit_world import exports
from wit_world.imports import types

sys.dont_write_bytecode = True
importlib.import_module("plugin")
if len(REGISTERED) != 1:
    raise PluginError("plugin.py must decorate one function with @advisor")
DEFAULTS = _settings.defaults_of(REGISTERED[0], skip=1)
SETTINGS = _settings.declare(DEFAULTS)


class Declaration(exports.Declaration):
    def describe(self) -> types.Manifest:
        return types.Manifest(irgym_package.NAME, irgym_package.VERSION, irgym_package.DESCRIPTION, [], SETTINGS)


class Inlining(exports.Inlining):
    def decide(self, stock: bool, options: list[tuple[str, str]]) -> bool:
        def decide() -> bool:
            answer: object = REGISTERED[0](Call(stock), **_settings.parse(DEFAULTS, options))
            # A forgotten `return` would otherwise keep every call.
            if answer not in (True, False):
                raise PluginError(f"an advisor returns True or False, not {answer!r:.100}")
            return bool(answer)

        return guarded(decide)
