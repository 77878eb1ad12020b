import inspect
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import eventually, is_alive, python

import irgym
from irgym._session import worker_path

CASES = Path(__file__).parents[2] / "tests/cases/tune"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    for name in ["ledger.c", "ledger.h", "main.c"]:
        shutil.copy(CASES / name, tmp_path)
    monkeypatch.chdir(tmp_path)


def test_a_checked_result_is_smaller_and_cc_repeats_it():
    seen = []
    result = irgym.tune(
        ["ledger.c", Path("main.c")], "out", copt="-DN=1", evaluations=8, prune=False, run="$BIN", progress=seen.append
    )
    assert result.validated
    assert result.evaluations == 8
    assert seen[-1].best == result.best < result.baseline
    assert irgym.cc(result.recipe, ["-DN=1", "-c", "ledger.c"]) == 0
    assert Path("ledger.o").read_bytes() == result.objects[0].read_bytes()


def test_ctrl_c_keeps_the_best_result():
    def interrupt(progress):
        if progress.best < progress.baseline:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        irgym.tune("ledger.c", "out", budget=600, progress=interrupt)
    assert irgym.tune("ledger.c", "out", evaluations=1, prune=False).details["won_by"]["resumed"] > 0


def test_a_killed_caller_leaves_the_gain_that_it_heard_of_and_no_command():
    script = """
import irgym, pathlib
def note(progress):
    if progress.best < progress.baseline:
        print(progress.best, flush=True)
        pathlib.Path("heard").touch()
build = "sh -c 'cp $OBJ $OUT; if [ -e heard ]; then sleep 600 & echo $$ $! > ids; wait; fi'"
irgym.tune("ledger.c", "out", evaluations=1_000_000, build=build, progress=note)
"""
    caller, ids = python(script), Path("ids")
    heard = float(caller.stdout.readline())
    assert eventually(lambda: ids.exists() and ids.read_text())
    with pytest.raises(irgym.errors.InputError, match="another search is using it"):
        irgym.tune("main.c", "out")
    caller.kill()
    caller.communicate()
    assert eventually(lambda: not any(map(is_alive, ids.read_text().split())))
    (kept,) = irgym.tune("main.c", "out", evaluations=1, prune=False).details["kept"]
    assert kept["best"] <= heard


def test_each_flag_has_its_keyword():
    program = Path(worker_path() or shutil.which("irgym-worker")).with_name("irgym")
    usage = subprocess.check_output([program, "tune", "--help"], text=True)
    flags = set(re.findall(r"^ {2,6}(?:-\w, )?(--[\w-]+)", usage, re.MULTILINE))
    documented = dict(re.findall(r"^(\w+)\S* \((--[\w-]*)\)", irgym.tune.__doc__, re.MULTILINE))
    assert flags - {"--help", "--json", "--output"} == set(documented.values()) - {"--"}
    assert set(inspect.signature(irgym.tune).parameters) == {"programs", "output", "progress", *documented}


def test_the_signatures_defaults_change_nothing():
    call = inspect.signature(irgym.tune).bind("ledger.c", "out", evaluations=2, prune=False)
    plain = irgym.tune(*call.args, **call.kwargs).recipe.read_text()
    call.apply_defaults()
    assert (call.kwargs["cost"], call.kwargs["seed"], call.kwargs["resume"]) == (None, 0, True)
    assert irgym.tune(*call.args, **call.kwargs | {"resume": False}).recipe.read_text() == plain


def test_a_project_gives_its_programs_flags_and_commands():
    Path("src").mkdir()
    Path("src/only.c").write_text("int main(void) { return ZERO; }")
    Path("src/irgym.toml").write_text('programs = ["only.c"]\nflags = ["-DZERO=0"]\nrun = "$BIN"\n')
    result = irgym.tune([], "out", project="src", evaluations=1, timeout="2m", plugin_timeout=float("inf"))
    assert result.validated
    assert result.objects == [Path("out/only.o")]


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"cost": "InstCount"}, irgym.errors.UsageError, "is not a cost"),
        ({"budget": 0}, irgym.errors.UsageError, "`budget`.*above 0"),
        ({"budget": 5, "evaluations": 5}, irgym.errors.UsageError, "`budget` cannot be used with `evaluations`"),
        ({"seed": -1}, irgym.errors.UsageError, "`seed`"),
        ({"max_slowdown": 0.1}, irgym.errors.UsageError, "needs --run"),
        ({"pipelines": "gvn"}, irgym.errors.UsageError, "needs --run"),
        ({"exports": "main"}, irgym.errors.UsageError, "needs --whole-program"),
        ({"builtin_plugins": False}, irgym.errors.UsageError, "FlashBytes"),
        ({"options": {"FlashBytes.colour": True}}, irgym.errors.UsageError, "colour"),
        ({"project": "missing.toml"}, irgym.errors.InputError, "missing.toml"),
        ({"fresh": True}, TypeError, "unexpected keyword argument 'fresh'"),
        ({"seed": 1.5}, TypeError, "`seed` takes an integer"),
        ({"prune": "no"}, TypeError, "`prune` takes True or False"),
        ({"max_slowdown": "10%"}, TypeError, "0.1 for 10%"),
        ({"copt": [1]}, TypeError, "`copt` takes"),
    ],
)
def test_a_wrong_keyword_is_a_typed_error_that_says_why(keywords, error, words):
    with pytest.raises(error, match=words):
        irgym.tune("ledger.c", "out", **keywords)
    assert not Path("out").exists()
