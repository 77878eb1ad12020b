"""The exports of the observer world. `irgym plugin build` starts from the module `irgym_WORLD`."""

import importlib
import sys

import irgym_package
from irgym_plugin import _tables  # noqa: F401
from irgym_plugin._errors import PluginError, guarded
from irgym_plugin._spaces import REGISTERED
from wit_world import exports
from wit_world.imports import commands, frames, objects, others, remarks, routine_calls, routines, types  # noqa: F401

sys.dont_write_bytecode = True
importlib.import_module("plugin")
if not REGISTERED:
    raise PluginError("plugin.py declares no space: decorate a function with @cost or @observation")


class Declaration(exports.Declaration):
    def describe(self) -> types.Manifest:
        spaces = [registered.space for registered in REGISTERED]
        return types.Manifest(irgym_package.NAME, irgym_package.VERSION, irgym_package.DESCRIPTION, spaces, [])


class Observation(exports.Observation):
    def observe(self, space: str, options: list[tuple[str, str]]) -> types.Value:
        return guarded(lambda: next(each for each in REGISTERED if each.space.name == space).observe(options))
