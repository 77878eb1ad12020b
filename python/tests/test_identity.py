"""A program is told apart by its contents, and its text names no folder."""

import pickle

import pytest
from conftest import CRC32

import irgym
from irgym import errors


def test_an_edit_of_a_file_or_a_header_makes_another_benchmark(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "n.h").write_text("#define N 1")
    (tmp_path / "a.c").write_text('#include "n.h"\nint f(void) { return N; }')
    first, unloaded = irgym.make_benchmark("a.c"), irgym.Benchmark("a.c")
    scores = {unloaded: 1}
    assert first == irgym.make_benchmark("a.c") == irgym.Benchmark("a.c") == pickle.loads(pickle.dumps(first))
    (tmp_path / "n.h").write_text("#define N 2")
    second = irgym.make_benchmark("a.c")
    assert first != irgym.Benchmark("a.c")
    (tmp_path / "a.c").write_text("int f(void) { return 3; }")
    third = irgym.make_benchmark("a.c")
    assert len({first, second, third}) == 3 and first == "a.c" == third
    assert irgym.Benchmark("a.c") not in scores and third not in scores


def test_a_name_does_not_make_programs_equal(make):
    one, other = (irgym.Benchmark.from_file_contents("benchmark://mine/f", f"@x = global i32 {n}") for n in (1, 2))
    assert one != other
    assert make(copt="-O2").benchmark != make().benchmark == irgym.Benchmark(CRC32)


def test_an_envs_commands_do_not_bring_in_a_later_edit(make, tmp_path):
    (tmp_path / "a.c").write_text("int f(void) { return 1; }")
    before = irgym.make_benchmark(tmp_path / "a.c")
    assert make(benchmark=before, copt="-O2").benchmark.copt == ["-O2"]
    (tmp_path / "a.c").write_text("int f(void) { return 2; }")
    env = make(benchmark=before, run="$BIN")
    env.reset()
    assert "ret i32 1" in env.ir
    with pytest.raises(errors.InputError, match="has changed"):
        make(benchmark=before, copt="-O2")


def test_ir_text_is_the_observation_and_names_no_folder(make, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    env = make()
    env.reset()
    (tmp_path / "a.c").write_text("int f(int x) { return x; }")
    (tmp_path / "a.ll").write_text("@x = global i32 1")
    for program in [env.write_bitcode(tmp_path / "held-out.bc"), tmp_path / "a.ll", irgym.Benchmark("a.c"), CRC32]:
        env.reset(benchmark=program)
        env.step("clang<Oz>")
        assert env.ir == env.observation["Ir"] == env.write_ir(tmp_path / "out.ll").read_text()
        assert tmp_path.name not in env.ir and "held-out" not in env.ir
