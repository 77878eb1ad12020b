"""`python -m irgym.compat`, and the modules that it supplies."""

import csv
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import CRC32, SOURCE

from irgym.compat import _paths

SCRIPTS = Path(__file__).with_name("compilergym_scripts")


@pytest.fixture
def run(tmp_path):
    def run(*words, status=0, options=()):
        command = [sys.executable, *options, "-m", "irgym.compat", *words]
        ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
        assert ran.returncode == status, ran.stderr
        return ran.stderr if status else ran.stdout

    return run


@pytest.fixture
def run_text(run, tmp_path):
    def run_text(text, *words, **expected):
        (tmp_path / "script.py").write_text(text)
        return run("script.py", *words, **expected)

    return run_text


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_a_random_search(run, tmp_path):
    printed = run(SCRIPTS / "random_search.py", CRC32, "states.csv")
    (row,) = rows(tmp_path / "states.csv")
    assert row["benchmark"] == CRC32 and float(row["reward"]) > 0
    assert printed.startswith("Searched in ") and f"best reward {float(row['reward']):.4f}, replayed: True" in printed


def test_a_leaderboard_entry_and_its_resumption(run, tmp_path):
    entry, results = [SCRIPTS / "e_greedy.py", "--test_dataset=builtin", "--max_benchmarks=2"], tmp_path / "r.csv"
    printed = run(*entry, "--n=1", "--epsilon=0", "--leaderboard_results=r.csv")
    first = rows(results)
    one, other = (float(row["reward"]) for row in first)
    assert f"IrInstructionCountOz: {(one * other) ** 0.5:.3f}" in printed and min(one, other) > 0
    assert "Validated 2 results: 0 failed, and 0 had no run command" in printed

    results.write_text(results.read_text().replace(first[0]["reward"], "9").rstrip())
    said = run(*entry, "--n=2", "--resume", "--leaderboard_results=r.csv", status=1)
    assert f"{first[0]['benchmark']} failed: the reward comes to {str(one)[:6]}" in said
    assert [row["benchmark"] for row in rows(results)] == [row["benchmark"] for row in first] * 2


@pytest.mark.parametrize(
    ("flag", "said"),
    [("--test_dataset=absent", "named absent"), ("--test_dataset=csmith-v0", "--max_benchmarks"), ("--n=0", "--n")],
)
def test_the_leaderboard_refuses_bad_flags_before_it_writes(run, tmp_path, flag, said):
    error = run(SCRIPTS / "e_greedy.py", flag, status=1)
    assert said in error and "Traceback" not in error and not list(tmp_path.iterdir())


def test_a_leaderboard_policy_may_not_change_the_reward(run_text):
    script = """from compiler_gym.leaderboard.llvm_instcount import eval_llvm_instcount_policy
eval_llvm_instcount_policy(lambda env: setattr(env, "reward_space", "IrInstructionCount"))"""
    assert "with the reward IrInstructionCountOz" in run_text(script, "--test_dataset=builtin", status=1)


def test_a_brute_force_in_spawned_processes(run, make_compat, tmp_path):
    (tmp_path / "a.c").write_text(SOURCE)
    given = ["--env=llvm-v0", "--reward=IrInstructionCount", "--benchmark=file:///a.c", "--episode_length=2"]
    printed = run(SCRIPTS / "brute_force.py", *given)
    reward, flags = re.search(r"^9 sequences.*\nbest (\d+): (.*)", printed).groups()
    env = make_compat(reward_space="IrInstructionCount")
    env.reset(tmp_path / "a.c")
    assert env.multistep(flags.split())[1] == int(reward) > 0


def test_a_custom_reward(run):
    before, after, reward, total, halved = map(float, re.findall(r"[\d.]+", run(SCRIPTS / "custom_reward.py", CRC32)))
    assert before - after == reward == total == 2 * halved > 0


def test_a_run_time_wrapper(run, source, tmp_path):
    assert re.fullmatch(r"not runnable yet\nruntime: 3 runs, \S+s saved\n", run(SCRIPTS / "run_time.py", source))
    assert list(tmp_path.iterdir()) == [source]


def test_a_script_runs_as_under_python_itself(run, tmp_path):
    (folder := tmp_path / "dossier été").mkdir()
    (folder / "sibling.py").write_text("import gym\nNAME = gym.make('llvm-ic-v0').spec.id")
    lines = ["import sys, sibling", "print(__name__, sys.argv, sys.path[0], sibling.NAME, __debug__)", "sys.exit(0)"]
    (folder / "é.py").write_text("\r\n".join(lines), encoding="utf-8-sig")
    printed = run("dossier été/é.py", "--help", "a b", options=["-uO"])
    assert printed == f"__main__ ['dossier été/é.py', '--help', 'a b'] {folder.resolve()} llvm-ic-v0 False\n"


def test_failures_have_pythons_status(run, run_text):
    run_text("raise SystemExit(7)", status=7)
    assert run_text("1 / 0", status=1).count("  File ") == 1
    assert "absent.py" in run("absent.py", status=2)
    assert run(status=2) == run("--help")


def test_every_path_imports_under_both_names(run_text):
    paths = sorted({*_paths.SOURCES, *_paths.FLAG_MODULES, *_paths.EMPTY, "spaces", "envs.llvm"})
    script = """import sys
from importlib import import_module
for path in sys.argv[1:]:
    theirs = import_module(path if path.startswith("gym.") else "compiler_gym." + path)
    assert theirs is import_module("irgym.compat." + path), path
import compiler_gym, gym
assert compiler_gym.envs.llvm.llvm_env.LlvmEnv is sys.modules["irgym.compat"].LlvmEnv
assert callable(compiler_gym.random_search) and callable(compiler_gym.envs.llvm.compute_observation)
print(compiler_gym.third_party.autophase.AUTOPHASE_FEATURE_NAMES[51], gym.__version__)"""
    assert run_text(script, *paths) == "TotalInsts 0.21.0\n"


def test_a_flag_is_defined_only_by_its_module(run_text):
    script = """import compiler_gym.util.flags.env_from_flags, compiler_gym.util.flags.seed
from absl import flags
print([name for name in ["env", "seed", "nproc", "benchmark"] if name in flags.FLAGS])"""
    assert run_text(script) == "['env', 'seed']\n"


def test_without_absl_the_error_names_the_extra(run_text):
    script = "import sys\nsys.modules['absl'] = None\nimport compiler_gym.leaderboard.llvm_instcount"
    assert "needs absl: pip install 'irgym[compat]'" in run_text(script, status=1)


@pytest.mark.parametrize(
    ("line", "kind", "advice"),
    [
        ("from compiler_gym.envs import GccEnv", "ModuleNotFoundError", "use llvm-v0"),
        ("from compiler_gym.util.executor import Executor", "ModuleNotFoundError", "use concurrent.futures"),
        ("from compiler_gym.datasets import TarDataset", "ModuleNotFoundError", "datasets.toml"),
        ("import compiler_gym; compiler_gym.service.CompilationSession", "AttributeError", "irgym plugin new"),
        ("import gym; gym.vector", "AttributeError", "gymnasium.make_vec"),
        ("import gym; gym.make('llvm-v0').service", "AttributeError", "env.worker_pid"),
        ("import gym; gym.make('llvm-v0', observation_space='Inst2vec')", "UnknownNameError", "Ir2VecSymbolic"),
    ],
)
def test_what_is_left_out_says_what_to_use(run_text, line, kind, advice):
    *_, error, instead = run_text(line, status=1).splitlines()
    assert f"{kind}: irgym has no " in error and advice in instead
