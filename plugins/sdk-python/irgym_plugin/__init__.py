"""Write an irgym plugin in Python: decorate a function in `plugin.py` for each space.

    from irgym_plugin import Module, cost

    @cost("MemoryOps")
    def memory_ops(module: Module) -> int:
        counts = module.instructions()
        return counts["load"] + counts["store"]

The plugin's name, version and description are those in its `pyproject.toml`.
`wit_world.imports` has every function of the WIT world, such as the columns of the module's tables.
"""

from . import _sandbox
from ._errors import PluginError
from ._module import Module
from ._rows import Loop, Place, Remark, Routine
from ._spaces import cost, observation

__all__ = ["Loop", "Module", "Place", "PluginError", "Remark", "Routine", "cost", "observation"]

_sandbox.stop_clocks()
