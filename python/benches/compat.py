"""Runs the same CompilerGym scripts under irgym and under CompilerGym, and says whether each ran."""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

from irgym.compat._tools import clang_path

SCRIPTS = Path(__file__).resolve().parent.parent / "tests" / "compilergym_scripts"
TIMEOUT = 60
SOURCE = """
static int square(int x) { return x * x; }
int main(void) { int sum = 0; for (int i = 0; i < 10; i++) sum += square(i); return sum != 285; }
"""

# CompilerGym's leaderboard opens cbench-v1/qsort whatever it is to evaluate, and takes no folder as a dataset. So that
# it downloads nothing, the program is installed as the whole of that dataset and of another.
STAND_IN = """
import shutil, sys, compiler_gym
with compiler_gym.make("llvm-v0", benchmark="file://" + sys.argv[1]) as env:
    for dataset in env.datasets["cbench-v1"], env.datasets["npb-v0"]:
        dataset.dataset_root.mkdir(parents=True)
        shutil.copy(sys.argv[1], dataset.dataset_root / "qsort.bc")
        dataset._tar_extracted_marker.touch()
        dataset._manifest_path.write_text(dataset.name + "/qsort")
inputs = compiler_gym.site_data_path("llvm-v0/cbench-v1-runtime-data/runtime_data")
inputs.mkdir(parents=True, exist_ok=True)
(inputs / "unpacked").touch()
"""


def arguments_for(program: Path, dataset: str) -> dict[str, list[str]]:
    uri = program.as_uri()
    return {
        "random_search.py": [uri, "states.csv"],
        "e_greedy.py": [f"--test_dataset={dataset}", "--n=2"],
        # CompilerGym takes what follows `file:///` in this flag for the path.
        "brute_force.py": [
            "--env=llvm-v0",
            "--reward=IrInstructionCount",
            f"--benchmark=file:///{program}",
            "--episode_length=3",
            "--nproc=2",
        ],
        "custom_reward.py": [uri],
        "run_time.py": [str(program)],
    }


def run(command: list[str], folder: Path) -> tuple[bool, str]:
    """Whether it exits with 0, and its last line."""
    # CompilerGym takes $CXX for one word.
    variables = {name: value for name, value in os.environ.items() if name != "CXX"}
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, cwd=folder, env=variables, stdout=pipe, stderr=pipe, text=True, start_new_session=True
    ) as process:
        try:
            output, errors = process.communicate(timeout=TIMEOUT)
        except subprocess.TimeoutExpired:
            return False, f"it took over {TIMEOUT} s"
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    return process.returncode == 0, (errors if process.returncode else output).strip().rpartition("\n")[2].strip()


def run_all(library: str, python: list[str], arguments: dict[str, list[str]], folder: Path) -> bool:
    failures = 0
    for script, words in arguments.items():
        started = perf_counter()
        has_run, said = run([*python, str(SCRIPTS / script), *words], folder)
        failures += not has_run
        print(f"{library:12} {script:17} {'ran' if has_run else 'FAILED':6} {perf_counter() - started:5.1f} s  {said}")
    return not failures


def peer_python(peer: Path, program: Path, folder: Path) -> list[str]:
    """CompilerGym's Python, with datasets of its own in `folder` so that the installation is left as it is."""
    shutil.copytree(peer / "site", folder / "site", symlinks=True, ignore=shutil.ignore_patterns("benchmark"))
    python = [str(peer / "run"), "env", f"COMPILER_GYM_SITE_DATA={folder / 'site'}", "python"]
    has_run, said = run([*python, "-c", STAND_IN, str(program)], folder)
    if not has_run:
        sys.exit(f"cannot give CompilerGym a dataset: {said}")
    return python


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "peer", nargs="?", type=Path, default=os.environ.get("PEER") or None, help="a folder with CompilerGym in it"
    )
    given = parser.parse_args().peer
    peer = given and given.resolve()
    if peer and not (peer / "run").is_file():
        sys.exit(f"{peer} has no `run` script: `scripts/peer DIR` installs CompilerGym")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (program := folder / "programs/sum.bc").parent.mkdir()
        clang = peer / "llvm/bin/clang" if peer else clang_path()
        flags = ["-xc", "-", "-c", "-emit-llvm", "-O1", "-Xclang", "-disable-llvm-passes", "-o", str(program)]
        subprocess.run([clang, *flags], input=SOURCE, text=True, check=True)
        print()
        ours = [sys.executable, "-m", "irgym.compat"]
        have_run = run_all("irgym", ours, arguments_for(program, str(program.parent)), folder)
        if peer:
            theirs = peer_python(peer, program, folder)
            have_run &= run_all("CompilerGym", theirs, arguments_for(program, "npb-v0"), folder)
        else:
            print("CompilerGym is left out: `make bench PEER=DIR` runs the scripts under it too")
    sys.exit(0 if have_run else 1)


if __name__ == "__main__":
    main()
