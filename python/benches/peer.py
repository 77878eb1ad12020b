"""Times irgym beside CompilerGym, and prints each ratio beside its target. docs/figures.md describes the method."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from math import ceil
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any, NamedTuple

import gymnasium

import irgym

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
ACTIONS, STEPS = range(124), 50
BARRIER, REG2MEM, MEM2REG = 7, 27, 103


class Row(NamedTuple):
    what: str
    job: str
    """A function of _side.py."""
    actions: Callable[[random.Random], list[int]]
    rounds: float
    """Its share of `--rounds`."""
    targets: tuple[float, float]
    """For the small programs and the large ones."""


# irgym skips an action that it has seen do nothing to this very module. Only the third idle row is about that.
ROWS = [
    Row("make and first reset", "start", lambda _: [], 0.2, (5, 5)),
    Row("a step that does nothing", "idle_steps", lambda _: [MEM2REG, BARRIER, REG2MEM, BARRIER] * 3, 0.2, (6, 6)),
    Row("  any pass that finds nothing to do", "idle_steps", lambda it: it.sample(ACTIONS, 30), 0.3, (6, 6)),
    Row("  one pass that does so, 20 times", "idle_steps", lambda it: [it.choice(ACTIONS)] * 20, 0.3, (6, 6)),
    Row("random 50-step episodes", "episode", lambda it: it.choices(ACTIONS, k=STEPS), 1, (6, 2.5)),
    Row("fork, one step, close", "forks", lambda it: it.choices(ACTIONS, k=20), 0.5, (8, 1.5)),
    Row("ObjectTextSizeBytes of a new state", "object_size", lambda it: it.choices(ACTIONS, k=10), 0.3, (8, 1.5)),
]


class Side:
    """A process that does timed jobs. One that LLVM takes down is started again."""

    def __init__(self, *command: str | Path) -> None:
        self.command = command
        self.process = self.start()

    def start(self) -> "subprocess.Popen[str]":
        # CompilerGym takes $CXX for one word.
        variables = {name: value for name, value in os.environ.items() if name != "CXX"}
        return subprocess.Popen(self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=variables)

    def ask(self, *job: object) -> Any:
        assert self.process.stdin and self.process.stdout
        print(json.dumps(job), file=self.process.stdin, flush=True)
        if answer := self.process.stdout.readline():
            return json.loads(answer)
        if self.process.wait() >= 0:
            sys.exit(f"{self.command[:3]} failed")
        self.process = self.start()
        return None

    def close(self) -> None:
        self.process.communicate()


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def sources() -> list[list[Path]]:
    """Programs of under 250 instructions, and of about 6,000."""
    zlib, bzip2 = (Path(output_of(ROOT / "scripts/corpus", name)) for name in ["zlib", "bzip2"])
    builtin = ROOT / "host/datasets/builtin"
    return [[builtin / "crc32.c", builtin / "queens.c"], [zlib / "inflate.c", bzip2 / "bzlib.c"]]


def compile_with(clang: Path, source: Path, folder: Path) -> str:
    bitcode = folder / f"{source.stem}.bc"
    output_of(clang, "-O1", "-Xclang", "-disable-llvm-passes", "-w", "-c", "-emit-llvm", source, "-o", bitcode)
    return bitcode.as_uri()


def rounds(sides: Sequence[Side], row: Row, uris: list[str], count: int) -> Iterator[list[float]]:
    """Each side's time for the same work. A round in which a pass fails on any side is left out."""
    for index in range(-len(uris), ceil(count * row.rounds)):
        actions = row.actions(random.Random(f"{row.job} {index}"))
        times = [side.ask(row.job, uris[index % len(uris)], actions) for side in sides]
        if index < 0 or None in times:
            continue
        if row.job == "idle_steps":
            yield from (list(pair) for pair in zip(*times, strict=True) if None not in pair)
        else:
            yield times


def first_and_hundredth(sides: Sequence[Side], uris: list[str], count: int) -> Iterator[list[list[float]]]:
    """Each side's times for one episode in a new env, and for the same one in an env that has had 99 others or more."""
    for uri in uris:
        for side in sides:
            for index in range(99):
                side.ask("episode", uri, random.Random(f"earlier {index}").choices(ACTIONS, k=STEPS))
        for index in range(ceil(count / len(uris))):
            actions = random.Random(f"{uri.rpartition('/')[2]} {index}").choices(ACTIONS, k=STEPS)
            times = [[side.ask(job, uri, actions) for side in sides] for job in ("first_episode", "episode")]
            if None not in times[0] + times[1]:
                yield times


def report(what: str, pairs: Sequence[Sequence[float]], target: float | None) -> None:
    ratio = median(slow / fast for slow, fast in pairs)
    verdict = f"{f'at least {target}':<13} {'met' if ratio >= target else 'MISSED':<6}" if target else " " * 20
    slow, fast = (median(times) * 1000 for times in zip(*pairs, strict=True))
    print(f"  {what:<62} {ratio:>7.2f}  {verdict}  {slow:.3f}ms / {fast:.3f}ms", flush=True)


def compare(peer: Path, groups: list[list[str]], count: int) -> None:
    listed = json.loads(output_of(ROOT / "target/release/irgym", "actions", "--json"))
    library = Path(output_of(ROOT / "scripts/toolchain", "llvm")) / "lib/libLLVM.so"
    with ExitStack() as stack:
        theirs, ours, limit = (
            stack.enter_context(closing(Side(*command)))
            for command in list[list[str | Path]](
                [
                    [peer / "run", "python", "-W", "ignore", HERE / "_side.py", "compiler_gym"],
                    [sys.executable, HERE / "_side.py", "irgym"],
                    [
                        sys.executable,
                        HERE / "_c_api.py",
                        library,
                        json.dumps([action["pipeline"] for action in listed]),
                    ],
                ]
            )
        )
        for column, uris in enumerate(groups):
            print(f"\ntimes faster than CompilerGym, on {' and '.join(map(described, uris))}")
            for row in ROWS:
                sides = [theirs, ours, limit] if row.job == "episode" else [theirs, ours]
                times = list(rounds(sides, row, uris, count))
                report(row.what, [each[:2] for each in times], row.targets[column])
                if limit in sides:
                    report("  every pass on every function, by LLVM's C API", [each[::2] for each in times], None)
            first, hundredth = zip(*first_and_hundredth([theirs, ours], uris, count), strict=True)
            report("a new env's first random episode", first, None)
            report("  and its hundredth", hundredth, None)


def described(uri: str) -> str:
    with closing(irgym.make("llvm-v0", benchmark=uri, observation_space="IrInstructionCount")) as env:
        return f"{Path(uri).stem} ({env.reset()[0]} instructions)"


def seconds_a_step(envs: Any, seed: int, in_unison: bool) -> float:
    """Each env has one episode. If `batch_size` is under `num_envs`, they go at their own pace."""
    generators = [random.Random(seed if in_unison else f"{seed} {index}") for index in range(envs.num_envs)]
    plans = [generator.choices(ACTIONS, k=STEPS) for generator in generators]
    started = perf_counter()
    if envs.batch_size == envs.num_envs:
        envs.reset()
        for actions in zip(*plans, strict=True):
            envs.step(actions)
    else:
        envs.async_reset()
        batch_size, under_way = envs.batch_size, envs.num_envs
        while under_way:
            envs.batch_size = min(batch_size, under_way)
            ready = [index for index in envs.recv()[-1]["env_id"] if plans[index]]
            envs.send([plans[index].pop(0) for index in ready], ready)
            under_way -= envs.batch_size - len(ready)
        envs.batch_size = batch_size
    return (perf_counter() - started) / STEPS / int(envs.num_envs)


def vectors(uri: str, count: int) -> None:
    print(f"\nsteps a second on two cores over one, on {described(uri)}")
    one_at_a_time, in_step = dict[str, Any](num_threads=1), dict[str, Any](num_threads=2)
    for what, sizes, pace, target in [
        ("2 envs over 1, taking the same actions", (1, 2), in_step, 1.7),
        ("16 envs with actions of their own, in step", (16, 16), in_step, None),
        ("16 envs with actions of their own, asynchronous", (16, 16), {"batch_size": 4}, 1.8),
    ]:
        settings: dict[str, Any] = {"benchmark": uri, "reward_space": "IrInstructionCount"}
        with ExitStack() as stack:
            sides = [
                stack.enter_context(closing(gymnasium.make_vec("irgym/llvm-v0", size, **(settings | own))))
                for size, own in zip(sizes, [one_at_a_time, pace], strict=True)
            ]
            seeds, in_unison = range(1 + max(count // sizes[1], 7)), sizes[0] == 1
            report(what, [[seconds_a_step(envs, seed, in_unison) for envs in sides] for seed in seeds][1:], target)
    report("the machine's limit: 2 processes over 1, never in step", list(alone_and_in_pairs(uri, count))[1:], None)


def alone_and_in_pairs(uri: str, count: int) -> Iterator[list[float]]:
    """An episode's time in one process, and half the time that two processes take for one each."""
    command = [sys.executable, str(HERE / "_side.py"), "irgym"]
    with closing(Side(*command)) as first, closing(Side(*command)) as second, ThreadPoolExecutor(2) as pool:
        for seed in range(1 + count // 2):
            job = ("episode", uri, random.Random(seed).choices(ACTIONS, k=STEPS))
            alone, both = first.ask(*job), [pool.submit(side.ask, *job) for side in (first, second)]
            if None not in (times := [alone, *(each.result() for each in both)]):
                yield [alone, max(times[1:]) / 2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "peer",
        nargs="?",
        type=Path,
        default=os.environ.get("PEER") or None,
        help="a folder with CompilerGym in it: see docs/figures.md",
    )
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--no-vectors", action="store_true")
    arguments = parser.parse_args()
    small, large = sources()
    if arguments.peer:
        peer = arguments.peer.resolve()
        if not (peer / "run").is_file():
            sys.exit(f"{peer} has no `run` script: `scripts/peer DIR` installs CompilerGym")
        with tempfile.TemporaryDirectory() as folder:
            clang = peer / "llvm/bin/clang"
            groups = [[compile_with(clang, source, Path(folder)) for source in group] for group in (small, large)]
            compare(peer, groups, arguments.rounds)
    else:
        print("\nCompilerGym is left out: `make bench PEER=DIR` compares with it")
    if not arguments.no_vectors:
        vectors(str(large[1]), arguments.rounds)


if __name__ == "__main__":
    main()
