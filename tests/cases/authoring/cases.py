import logging
import os
import sys

from irgym_plugin import Module, files, observation

logging.basicConfig()


@observation("Weighed")
def weighed(module: Module, scale: float = 1.0) -> dict[str, float]:
    print("scale is", scale)
    logging.warning("logged")
    weights = dict(line.split() for line in files.read_text("weights.txt").splitlines())
    return {opcode: scale * float(weight) * module.instructions()[opcode] for opcode, weight in weights.items()}


@observation("Tree")
def tree(module: Module) -> object:
    return {"sizes": module.function_sizes()}


@observation("Mistaken")
def mistaken(module: Module, how: str = "") -> int:
    if how == "divide":
        return 1 // module.instructions()["fadd"]
    if how == "open":
        with open("weights.txt") as file:
            return len(file.read())
    if how == "import":
        import fractions

        return fractions.Fraction(1).numerator
    if how == "exit":
        sys.exit(3)
    if how == "spin":
        spin()
    if how == "trap":
        os.mkdir("folder")  # traps
    if how == "nest":
        return nest(0)
    return how


def spin():
    count = 0
    while True: count += 1  # spins  # fmt: skip  # noqa: E701


def nest(depth):
    sys.setrecursionlimit(10**6)
    return sum(map(nest, [depth + 1]))  # nests


@observation("Known", reads=["IrInstructionCount", "InstCountDict", "FunctionProperties"], per_step=True)
def known(module: Module) -> object:
    others = [module.read("IrInstructionCount"), module.read("InstCountDict")["RetCount"]]
    return {
        "others": [*others, module.read("FunctionProperties")["f"]["BasicBlockCount"]],
        "flow": [module.dominators(), module.loop_depths(), module.frequencies(), module.loops()],
        "labels": [module.linkages(), module.attributes(), module.places()[0], len(module.costs())],
        "machine": [list(module.frames()), [routine.name for routine in module.routines()], module.remarks()],
    }
