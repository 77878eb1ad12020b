"""Outputs, the worker's memory limit, and names that are not UTF-8 or that look alike."""

import os
import pickle

import pytest
from conftest import CASES, SOURCE

import irgym
from irgym import errors

E_ACUTE = os.fsdecode(b"\xe9")


def module(instructions):
    return "define void @f() {\n" + "  fence seq_cst\n" * (instructions - 1) + "  ret void\n}\n"


@pytest.mark.filterwarnings("ignore:.*different data layouts")
def test_no_writer_replaces_an_input(make, source, tmp_path):
    text = tmp_path / "a.ll"
    text.write_text("define void @g() {\n  ret void\n}\n")
    env = make(benchmark=[source, text])
    env.reset()
    os.link(source, tmp_path / "twin")
    for write in (env.write_bitcode, env.write_ir, env.write_object, env.save_state):
        with pytest.raises(errors.UsageError, match="would replace the source file"):
            write(source)
    for write in (env.write_bitcode, env.write_object, env.save_state):
        with pytest.raises(errors.UsageError, match="would replace"):
            write(text)
    for write in (env.write_bitcode, env.write_ir, env.write_object, env.save_state):
        with pytest.raises(errors.UsageError, match="would replace the input"):
            write(tmp_path / "twin")
    with pytest.raises(errors.UsageError, match="is for bitcode"):
        env.write_ir(tmp_path / "text.bc")
    env.write_ir(text)
    assert source.read_text() == SOURCE and "@sum" in text.read_text()


def test_a_step_past_the_memory_limit_truncates_the_episode(make):
    env = make(benchmark=CASES / "memory" / "huge_array.ll", observation_space="IrInstructionCount", worker_memory=200)
    before, _ = env.reset()
    after, _, _, truncated, info = env.step("attributor")
    assert truncated and after == before and info["error_type"] == "OutOfMemoryError"
    assert "memory limit of 200 MiB in the pass attributor" in info["error_details"]
    with pytest.raises(errors.UsageError, match="worker_memory"):
        make(worker_memory=0)


def test_every_path_may_be_latin_1(make, tmp_path, monkeypatch):
    folder = tmp_path / f"caf{E_ACUTE}"
    (folder / E_ACUTE).mkdir(parents=True)
    monkeypatch.chdir(folder)
    (folder / f"{E_ACUTE}.c").write_text('#include "own.h"\n')
    (folder / E_ACUTE / "own.h").write_text(SOURCE)
    (folder / f"run{E_ACUTE}").write_text('exec "$1"')
    program = irgym.make_benchmark(f"{E_ACUTE}.c", [f"-I{E_ACUTE}"], run=f"sh run{E_ACUTE} $BIN")
    assert (program.copt, program.run) == ([f"-I{E_ACUTE}"], f"sh run{E_ACUTE} $BIN")

    env = make(benchmark=pickle.loads(pickle.dumps(program)))
    env.reset()
    env.step("sroa")
    assert env.observation["IsRunnable"] == 1
    env.write_ir(f"{E_ACUTE}.ll")
    env.save_state(f"{E_ACUTE}.json")
    monkeypatch.chdir(tmp_path)
    copy, text = make(), make(benchmark=folder / f"{E_ACUTE}.ll")
    copy.restore_state(folder / f"{E_ACUTE}.json")
    text.reset()
    assert len({it.observation["IrInstructionCount"] for it in (env, copy, text)}) == 1


def test_each_program_of_a_folder_is_its_own_file(make, tmp_path):
    names = ["a b.ll", "a%20b.ll", "a%2520b.ll", "A b.ll", "a%E9.ll", f"a{E_ACUTE}.ll", "a\ufffd.ll", "a#b?.ll"]
    names.sort(key=os.fsencode)
    folder = tmp_path / f"s%41t{E_ACUTE}"
    folder.mkdir()
    for count, name in enumerate(names, 1):
        (folder / name).write_text(module(count))
    env, dataset = make(observation_space="IrInstructionCount"), pickle.loads(pickle.dumps(irgym.datasets[folder]))
    for programs in (dataset.benchmarks(), map(dataset.benchmark, names), dataset.benchmark_uris()):
        assert [int(env.reset(benchmark=program)[0]) for program in programs] == list(range(1, len(names) + 1))
