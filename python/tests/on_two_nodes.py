"""Run by test_ray.py, inside namespaces. The nodes can see none of the files that these tests make."""

import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import threading
import time
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
import ray
from conftest import CASES, SOURCE, eventually
from ray_cluster import Cluster

import irgym
import irgym.ray

IRGYM = shutil.which("irgym", path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
PLUGIN = CASES / "wit-0.1.0" / "every-import.wasm"
IR = "define i32 @f(i32 %x) {{\n{}  br label %end\nend:\n  ret i32 %x\n}}\ndeclare void @g()\n"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(hidden=tmp_path_factory.getbasetemp()) as cluster:
        yield cluster


@pytest.fixture(autouse=True)
def folder(cluster, tmp_path, monkeypatch):
    (tmp_path / "my café").mkdir()
    monkeypatch.chdir(tmp_path / "my café")
    monkeypatch.setenv("IRGYM_HOME", str(tmp_path / "home"))


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def write_modules(count):
    for index in range(count):
        write(f"set/{index:04}.ll", IR.format("  add i32 %x, 1\n" * (index % 97)))


def command(*arguments):
    return subprocess.run([IRGYM, *arguments], capture_output=True, text=True, check=True).stdout


def one_process(inputs, spaces, *arguments):
    lines = command("observe", "--each", *inputs, *(f"--space={space}" for space in spaces), *arguments)
    return [json.loads(line) for line in lines.splitlines()]


def on_cluster(inputs, spaces, **arguments):
    observed = irgym.ray.observe(inputs, "rows.parquet", spaces, **arguments)
    rows = pq.read_table("rows.parquet").to_pylist(maps_as_pydicts="strict")
    assert (observed.rows, observed.failed) == (len(rows), sum(row["error"] is not None for row in rows))
    return rows


def test_the_nodes_cannot_see_the_callers_files():
    assert not ray.get(ray.remote(lambda path: os.path.exists(path)).remote(os.getcwd()))


def test_every_kind_of_program_gives_the_row_that_one_process_does(tmp_path):
    write_modules(3)
    write("src/alone.c", SOURCE)
    write("src/broken.c", "int f( {")
    write("src/empty.bc", "")
    write("src/lost.c", '#include "lost.h"')
    write("src/uses.c", '#include "../a $b#/near.h"\nconst char *f(void) { return NEAR ? __FILE__ : 0; }')
    write("a $b#/near.h", "#include <stddef.h>\n#define NEAR 1")
    os.symlink("nowhere", "src/dangling.c")
    write("include/far.h", "static const char *far = __FILE__;")
    write("lib/far.c", "#include <far.h>\nconst char *f(void) { return far; }")
    arguments = ["cc", "-I", os.path.abspath("include"), "-c", "../lib/far.c"]
    write(
        "build/compile_commands.json", json.dumps([{"directory": ".", "file": "../lib/far.c", "arguments": arguments}])
    )

    archive = tmp_path / "home/datasets/archives/mine.tar"
    archive.parent.mkdir(parents=True)
    with tarfile.open(archive, "w") as tar:
        tar.add("src/alone.c")
        tar.add("src/broken.c")
    entry = f"name='mine'\nurl='mine.tar'\nextension='c'\nsha256='{hashlib.sha256(archive.read_bytes()).hexdigest()}'"
    write(tmp_path / "home/datasets.toml", f"version=1\n[[dataset]]\n{entry}")

    inputs = ["set", "src", os.path.abspath("src/uses.c"), "build/compile_commands.json", "mine", "builtin/crc32"]
    inputs += ["csmith-v0/2", "llvm-stress-v0/1", "missing.c"]
    spaces = ["InstCount", "InstCountDict", "InstCountNorm", "TextSizeOz", "SectionSizes"]
    rows = on_cluster(inputs, spaces, passes="sroa")
    assert rows == one_process(inputs, spaces, "--passes=sroa")
    assert (len(rows), sum(row["error"] is not None for row in rows)) == (17, 6)


def test_plugins_grants_and_the_files_of_commands_travel():
    write_modules(2)
    write("data/weight", "12345")
    write("artifact", "abc")
    shutil.copy(PLUGIN, "plugin.wasm")
    spaces, build, run = ["Tables", "Grants", "Scaled"], "cp artifact $OUT", "sh -c 'exit 5'"
    flags = ["--allow-read=every-import=data", "--option=Scaled.by=4", "--build", build, "--run", run]
    expected = one_process(["set"], spaces, "--plugin=plugin.wasm", *flags)
    assert [row["error"] for row in expected] == [None, None]

    given = {"allow_read": {"every-import": "data"}, "options": {"Scaled.by": 4}, "build": build, "run": run}
    assert on_cluster("set", spaces, plugins=["plugin.wasm"], files=["artifact"], **given) == expected
    command("plugin", "install", "plugin.wasm")
    assert on_cluster("set", spaces, files=["artifact"], **given) == expected


def test_a_mistake_that_concerns_every_program_is_raised_and_writes_nothing():
    with pytest.raises(irgym.errors.UsageError, match="did you mean InstCount"):
        irgym.ray.observe("builtin", "rows.parquet", "InstCont")
    write("db.json", '[{"file": "a.c", "command": "cc a.c"}]')
    with pytest.raises(irgym.errors.UsageError, match="would replace the input"):
        irgym.ray.observe("db.json", "db.json")
    os.remove("db.json")
    with pytest.raises(irgym.errors.UsageError, match="give a limit"):
        irgym.ray.observe("csmith-v0", "rows.parquet")
    with pytest.raises(irgym.errors.UsageError, match="no-such-pass"):
        irgym.ray.observe("builtin", "rows.parquet", passes="no-such-pass", limit=2)
    assert os.listdir() == []


def test_an_env_creator_carries_its_programs_and_plugins():
    write("sum.c", SOURCE)
    shutil.copy(PLUGIN, "plugin.wasm")
    create = irgym.ray.env_creator(["sum.c"], plugins="plugin.wasm", reward_space="Scaled", action_space="size")

    def episode():
        env = create({"max_episode_steps": 1})
        env.reset(seed=0)
        return env.step("-sroa")[:4]

    np.testing.assert_equal(ray.get(ray.remote(episode).remote()), episode())


def test_tuning_is_spread_and_resumed():
    write("src/a.c", '#include "n.h"\n' + SOURCE)
    write("src/n.h", "int n = 1;")
    write("src/broken.c", "int f( {")
    tune = lambda: irgym.ray.tune(["src", "builtin/crc32"], "tuned", evaluations=6, seed=1)  # noqa: E731
    first, broken, builtin = tune()
    assert "cannot compile src/broken.c" in broken.error
    assert (first.error, builtin.error, first.resumed) == (None, None, False)

    alone = json.loads(command("tune", "src/a.c", "-o", "alone", "--evaluations=6", "--seed=1", "--json"))
    assert (first.baseline, first.best) == (alone["baseline"], alone["best"])
    for name in ("a.o", "recipe.json"):
        assert Path("tuned/src/a.c", name).read_bytes() == Path("alone", name).read_bytes()

    assert [result.resumed for result in tune()] == [True, False, True]
    write("src/n.h", "int n[9] = {1};")
    edited, _, builtin = tune()
    assert (edited.resumed, edited.baseline > first.baseline, builtin.resumed) == (False, True, True)

    record = Path("tuned/builtin/crc32/result.json")
    key = json.loads(record.read_text())["key"]
    record.write_text((CASES / "datasets/result-v1.json").read_text().replace("KEY", key))
    assert (tune()[2].best, tune()[2].resumed) == (400, True)
    record.write_text('{"version": 2}')
    with pytest.raises(irgym.errors.InputError, match="from a newer irgym"):
        tune()


def test_a_tuned_programs_work_outlives_its_call():
    for name in ("ledger.c", "ledger.h"):
        shutil.copy(CASES / "tune" / name, name)
    source, folder = os.path.abspath("ledger.c"), Path("tuned", *Path.cwd().parts[1:], "ledger.c")
    unfinished, refusals = folder / "unfinished/recipe.json", []

    def interrupt():
        eventually(unfinished.exists)
        with pytest.raises(irgym.errors.InputError, match="another search") as refusal:
            irgym.ray.tune(source, "tuned")
        refusals.append(refusal)
        signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        irgym.ray.tune(source, "tuned", evaluations=1_000_000)
    (saved,) = json.loads(unfinished.read_text())["files"]
    assert refusals
    assert saved["best"] < saved["baseline"]

    write(folder / "notes.txt", "mine")
    for seed in (1, 2):
        (result,) = irgym.ray.tune(source, "tuned", evaluations=1, prune=False, seed=seed)
        assert result.best <= saved["best"]
    assert sorted(os.listdir(folder)) == ["ledger.o", "notes.txt", "recipe.json", "report.html", "result.json"]
    assert not any("caf" in (folder / name).read_text() for name in ("recipe.json", "report.html", "result.json"))
    with pytest.raises(OSError, match="cannot write"):
        irgym.ray.tune(source, "/proc/self")


def test_the_rows_are_the_same_when_a_node_is_killed_midway(cluster):
    """This one must stay last."""
    write_modules(64)
    # Each build leaves a mark in its node's own folder, and on the second node waits there to be killed.
    build = "sh -c 'cp $OBJ $OUT; case $IRGYM_HOME in *127.0.0.3*) touch $IRGYM_HOME.busy; sleep 600;; esac'"
    mark = cluster.folder / "127.0.0.3/home.busy"

    def kill_when_busy():
        while not mark.exists():
            time.sleep(0.1)
        cluster.kill_second_node()

    threading.Thread(target=kill_when_busy, daemon=True).start()
    rows = on_cluster("set", ["InstCount", "TextSizeBytes"], build=build, timeout=600)
    assert eventually(lambda: sorted(node["Alive"] for node in ray.nodes()) == [False, True])
    assert rows == one_process(["set"], ["InstCount", "TextSizeBytes"], "--build", build)
