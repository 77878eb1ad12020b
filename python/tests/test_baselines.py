"""Which definition of the baselines an env has, and what a new episode sees."""

import pickle
import subprocess

import pytest
from conftest import llvm_tool

import irgym
import irgym.compat

SOURCE = """
#ifndef N
#define N 1
#endif
const char table[N] = {1};
int sum(const int *in, int n) { int s = 0; for (int i = 0; i < n; i++) s += in[i] * 3 / 7; return s; }
"""


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.c").write_text(SOURCE)
    return tmp_path / "a.c"


def shipped(*flags):
    subprocess.run([llvm_tool("clang"), *flags, "-c", "a.c", "-o", "stock.o"], check=True)
    table = subprocess.run([llvm_tool("llvm-size"), "stock.o"], check=True, capture_output=True, text=True).stdout
    return int(table.splitlines()[1].split()[0])


def started(make, **arguments):
    env = make("llvm-v0", **arguments)
    env.reset()
    return env


def test_a_pickled_benchmark_has_clangs_baselines_without_its_file(source):
    expected, pickled = shipped("-O3"), pickle.dumps(irgym.make_benchmark(source))
    source.unlink()
    assert started(irgym.make, benchmark=pickle.loads(pickled)).observation["TextSizeO3"] == expected


@pytest.mark.parametrize(("make", "arguments"), [(irgym.compat.make, {}), (irgym.make, {"baselines": "pipeline"})])
def test_compilergyms_baseline_is_the_pipeline_on_the_start_module(source, make, arguments):
    env = started(make, benchmark=source, **arguments)
    env.step("clang<O3>")
    assert env.reward["TextSizeO3"] == 1
    saved = env.save_state()
    for copy in (env, env.fork(), pickle.loads(pickle.dumps(env))):
        copy.restore_state(saved)
        assert copy.observation["TextSizeO3"] == env.observation["TextSizeBytes"] < shipped("-O3")
    assert not started(irgym.make, benchmark=source).validate(saved).problems


def test_an_unknown_definition_is_refused():
    with pytest.raises(irgym.errors.UsageError, match="pipeline"):
        irgym.make("llvm-v0", baselines="gcc")


def test_a_build_command_given_to_the_env_reaches_a_benchmark_that_was_loaded_before(source):
    benchmark = irgym.make_benchmark(source, copt="-std=c11")
    env = started(irgym.make, benchmark=benchmark, build="$CC -target thumbv7m-none-eabi -DN=400 -Oz -c $IN")
    assert env.observation["TextSizeBytes"] == shipped("--target=thumbv7m-none-eabi", "-DN=400", "-Oz")


def test_reset_sees_an_edited_response_file(source):
    flags = source.with_name("flags.rsp")
    flags.write_text("-DN=100")
    env = started(irgym.make, benchmark=source, copt="@flags.rsp")
    flags.write_text("-DN=900")
    env.reset()
    assert env.observation["TextSizeOz"] == shipped("-DN=900", "-Oz")
    assert pickle.loads(pickle.dumps(env)).ir == env.ir
    flags.write_text("-fno-such-flag")
    with pytest.raises(irgym.Error, match="no-such-flag"):
        env.reset()
