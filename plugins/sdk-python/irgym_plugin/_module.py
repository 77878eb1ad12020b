"""The module being measured."""

import json
from collections import Counter
from functools import cache
from typing import TYPE_CHECKING, Any

from wit_world import imports
from wit_world.imports import types

from ._rows import Loop, Place, Remark, Routine

# A script's world has none of these, so only the entry module of a world that has them imports them.
if TYPE_CHECKING:
    import wit_world.imports.attributes
    import wit_world.imports.blocks
    import wit_world.imports.commands
    import wit_world.imports.costs
    import wit_world.imports.flow
    import wit_world.imports.frames
    import wit_world.imports.functions
    import wit_world.imports.instructions
    import wit_world.imports.linkage
    import wit_world.imports.locations
    import wit_world.imports.loops
    import wit_world.imports.objects
    import wit_world.imports.others
    import wit_world.imports.remarks
    import wit_world.imports.routine_calls
    import wit_world.imports.routines  # noqa: F401
    from wit_world.imports.commands import Artifact


@cache
def _opcode_names() -> list[str]:
    return imports.instructions.opcode_names()


class Module:
    """The module being measured. `wit_world.imports` has all of its columns."""

    def instructions(self) -> Counter[str]:
        """Counts the instructions by opcode as IR text spells it, such as `load`."""
        names, opcodes = _opcode_names(), imports.instructions.opcodes()
        return Counter({names[number]: opcodes.count(number) for number in sorted(set(opcodes))})

    def block_sizes(self) -> list[int]:
        """The number of instructions in each basic block."""
        return imports.blocks.instruction_counts()

    def function_sizes(self) -> list[int]:
        """The number of basic blocks in each function: 0 for a declaration."""
        return imports.functions.block_counts()

    def read(self, space: str) -> Any:
        """The value of another space, which this one's `reads` must name. A tensor is a flat list."""
        match value := imports.others.read(space):
            case types.Value_Tensor():
                return value.value.elements.value
            case types.Value_NamedIntegers() | types.Value_NamedReals():
                return dict(value.value)
            case types.Value_NamedTensors():
                return {name: tensor.elements.value for name, tensor in value.value}
            case types.Value_Json():
                return json.loads(value.value)
        return value.value

    def dominators(self) -> list[int | None]:
        """Each block's immediate dominator."""
        return imports.flow.dominators()

    def loop_depths(self) -> list[int]:
        """How many loops hold each block."""
        return imports.flow.loop_depths()

    def frequencies(self) -> list[float]:
        """How often each block runs for one call of its function."""
        return imports.flow.frequencies()

    def loops(self) -> list[Loop]:
        """A loop comes before those inside it."""
        table = imports.loops
        return list(map(Loop, table.headers(), table.parents(), table.trip_counts(), table.max_trip_counts()))

    def costs(self) -> list[int | None]:
        """Each instruction's reciprocal throughput on the target."""
        return imports.costs.throughputs()

    def linkages(self) -> list[str]:
        """Each function's, such as `internal`."""
        return imports.linkage.linkages()

    def attributes(self) -> list[dict[str, str]]:
        """Each function's, with their values."""
        table = imports.attributes
        found: list[dict[str, str]] = [{} for _ in self.function_sizes()]
        for function, name, value in zip(table.functions(), table.names(), table.values(), strict=True):
            found[function][name] = value
        return found

    def places(self) -> list[Place | None]:
        """Where each instruction's source is. That takes debug information."""
        table = imports.locations
        names, rows = table.file_names(), zip(table.files(), table.lines(), table.columns(), strict=True)
        return [None if file is None else Place(names[file], line, column) for file, line, column in rows]

    def remarks(self) -> list[Remark]:
        """Those of the last step, for a space that is `per_step`."""
        table = imports.remarks
        places = [place if place.file else None for place in map(Place, table.files(), table.lines(), table.columns())]
        columns = table.kinds(), table.passes(), table.names(), table.functions(), table.messages()
        return [Remark(*row) for row in zip(*columns, places, table.arguments(), strict=True)]

    def frames(self) -> dict[str, int]:
        """What `-fstack-usage` gives for each function of the module's object."""
        return dict(zip(imports.frames.names(), imports.frames.sizes(), strict=True))

    def routines(self) -> list[Routine]:
        """Those of the build if the program has a build command, and otherwise of the module's object."""
        table, calls = imports.routines, imports.routine_calls
        of = table.Origin.BUILD if imports.commands.has_build() else table.Origin.OBJECT
        rows = zip(table.names(of), table.sizes(of), table.gaps(of), strict=True)
        found = [Routine(name, size, gap or None, []) for name, size, gap in rows]
        for caller, callee, size in zip(calls.callers(of), calls.callees(of), calls.depths(of), strict=True):
            found[caller].calls.append((callee, size))
        return found

    def object(self) -> bytes:
        """The module lowered as `clang -Oz` lowers it, with no IR passes."""
        return imports.objects.optimised()

    def build(self) -> "Artifact":
        """Runs the user's build command on the module. It needs the user's grant."""
        return imports.commands.build()
