"""Learns where LLVM's inliner is wrong, builds that into an advisor, and compiles other programs with it.

python examples/train_inliner.py --train SOURCE... --test SOURCE... [-- CLANG_FLAGS...]

An episode overrules LLVM at random calls, and each of those earns what it is worth in bytes. Boosted trees learn that
reward from the call's features, and the policy overrules LLVM wherever they expect a gain.
"""

import argparse
import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from numpy.typing import NDArray

import irgym  # noqa: F401 (it registers the env)

HERE = Path(__file__).resolve().parent
BUILT_IN = sorted((HERE.parent / "host/datasets/builtin").glob("*.c"))

EXPLORATION = 0.15
TREES, DEPTH, LEAF, RATE = 60, 3, 8, 0.1
LARGEST_REWARD = 100
"""In bytes. The trees should learn which calls lose, and not spend themselves on how much."""
MARGINS = (16, 8, 4, 2, 1)
"""The bytes that the trees may have to expect before LLVM is overruled."""

Sample: TypeAlias = tuple[list[int], float]
"""A call's features and LLVM's answer, and what the other answer earned."""
Tree: TypeAlias = "float | tuple[int, int, Tree, Tree]"
"""A prediction, or a feature, a threshold, and the trees for at most that and for more."""


def row_of(observation: dict[str, Any]) -> list[int]:
    return [*observation["features"].tolist(), int(observation["stock"])]


def explore(source: Path, flags: list[str], episodes: int) -> list[Sample]:
    """The calls at which LLVM was overruled, and what each earned."""
    generator, samples = np.random.default_rng(list(source.name.encode())), []
    with gymnasium.make("irgym/inline-v0", benchmark=source, copt=flags, dense=True) as env:
        for _ in range(episodes):
            (observation, info), is_over = env.reset(), False
            while not is_over:
                row, overrule = row_of(observation), "callee" in info and generator.random() < EXPLORATION
                observation, reward, is_over, _, info = env.step(row[-1] ^ overrule)
                samples += [(row, float(reward))] if overrule else []
    return samples


def grow(rows: NDArray[np.int64], errors: NDArray[np.float64], depth: int) -> Tree:
    """The tree that explains the most of the errors."""
    count, (best, feature, threshold) = len(rows), (0.0, 0, 0)
    for column in range(rows.shape[1] if depth and count >= 2 * LEAF else 0):
        order, sizes = np.argsort(rows[:, column], kind="stable"), np.arange(1, count)
        values, sums = rows[order, column], np.cumsum(errors[order] - errors.mean())[:-1]
        can_split = (values[:-1] < values[1:]) & (sizes >= LEAF) & (count - sizes >= LEAF)
        gains = can_split * sums**2 / (sizes * (count - sizes))
        if gains.max() > best:
            best, feature, threshold = gains.max(), column, int(values[gains.argmax()])
    if not best:
        return float(RATE * errors.mean())
    is_low = rows[:, feature] <= threshold
    low, high = (grow(rows[side], errors[side], depth - 1) for side in (is_low, ~is_low))
    return feature, threshold, low, high


def predict(tree: Tree, row: list[int]) -> float:
    while isinstance(tree, tuple):
        feature, threshold, low, high = tree
        tree = low if row[feature] <= threshold else high
    return tree


def fit(explored: list[list[Sample]]) -> list[Tree]:
    samples, trees = list(itertools.chain.from_iterable(explored)), []
    rows = np.array([row for row, _ in samples])
    errors = np.clip([reward for _, reward in samples], -LARGEST_REWARD, LARGEST_REWARD)
    for _ in range(TREES if samples else 0):
        trees.append(tree := grow(rows, errors, DEPTH))
        errors = errors - [predict(tree, row) for row in rows.tolist()]
    return trees


def earned(trees: list[Tree], margin: float, source: Path, flags: list[str]) -> int:
    with gymnasium.make("irgym/inline-v0", benchmark=source, copt=flags) as env:
        (observation, _), total, is_over = env.reset(), 0.0, False
        while not is_over:
            row = row_of(observation)
            overrule = sum(predict(tree, row) for tree in trees) > margin
            observation, reward, is_over, _, _ = env.step(row[-1] ^ overrule)
            total += float(reward)
    return int(total)


def best_margin(explored: list[list[Sample]], sources: list[Path], flags: list[str]) -> float:
    """Tries each on half of the programs, with trees from the other half. Rewards for single calls overrate a policy
    that overrules LLVM at many."""
    trees = [fit(explored[1::2]), fit(explored[::2])]
    return max(
        MARGINS, key=lambda it: sum(earned(trees[at % 2], it, source, flags) for at, source in enumerate(sources))
    )


def run(*words: str | Path) -> str:
    return subprocess.run(["irgym", *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def build(trees: list[Tree], margin: float, output: Path, scratch: Path) -> None:
    project = scratch / "trained"
    run("plugin", "new", project, "--kind", "advisor", "--lang", "python")
    shutil.copy(HERE / "inliner_plugin.py", project / "plugin.py")
    (project / "trees.py").write_text(f"MARGIN = {margin}\nTREES = {trees}\n")
    run("plugin", "build", project, "-o", output)


def flash_bytes(compiler: list[str | Path], source: Path, flags: list[str], scratch: Path) -> int:
    subprocess.run([*compiler, "-Oz", *flags, "-c", source, "-o", scratch / "object.o"], check=True)
    text, data = subprocess.check_output(["llvm-size-22", scratch / "object.o"]).splitlines()[1].split()[:2]
    return int(text) + int(data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--train", nargs="+", type=Path, default=[it for it in BUILT_IN if it not in BUILT_IN[::4]])
    parser.add_argument("--test", nargs="+", type=Path, default=BUILT_IN[::4])
    parser.add_argument("--episodes", type=int, default=10, help="for each training program")
    parser.add_argument("--margin", type=float, help="in bytes. By default the training programs choose it")
    parser.add_argument("-o", "--output", type=Path, default=Path("trained.wasm"))
    parser.add_argument("--json", action="store_true", help="print the sizes as JSON")
    parser.add_argument("flags", nargs="*", help="for clang, after --")
    arguments = parser.parse_args()

    started, flags = time.monotonic(), arguments.flags
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        explored = list(pool.map(lambda source: explore(source, flags, arguments.episodes), arguments.train))
    trees = fit(explored)
    margin = best_margin(explored, arguments.train, flags) if arguments.margin is None else arguments.margin
    calls, seconds = sum(map(len, explored)), time.monotonic() - started
    print(f"trained on {calls} calls in {seconds:.0f} s, with a margin of {margin} bytes", file=sys.stderr)

    with tempfile.TemporaryDirectory() as folder:
        build(trees, margin, arguments.output, scratch := Path(folder))
        sizes = [
            {
                "program": source.name,
                "clang": flash_bytes(["clang-22"], source, flags, scratch),
                "advised": flash_bytes(["irgym", "cc", "--advisor", arguments.output], source, flags, scratch),
                "earned": earned(trees, margin, source, flags),
            }
            for source in arguments.test
        ]
    if arguments.json:
        return print(json.dumps(sizes))
    for size in sizes:
        print("{program:<20} clang -Oz {clang:>7}   with the advisor {advised:>7}   won {earned:>5}".format(**size))
    mean = statistics.geometric_mean(size["clang"] / size["advised"] for size in sizes if size["advised"])
    print(f"clang's bytes over the advisor's, as a geometric mean: {mean:.4f}")


if __name__ == "__main__":
    main()
