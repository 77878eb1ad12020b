import json

import numpy as np
import pytest
from conftest import CRC32

import irgym
from irgym import errors


def count(make, benchmark, **arguments):
    return make(benchmark=benchmark, **arguments).reset()[0][0]


def test_a_program_is_a_path_a_uri_or_a_benchmark(make, source, monkeypatch):
    monkeypatch.chdir(source.parent)
    forms = [source, str(source), source.name, source.as_uri(), f"file://{source}", [source]]
    forms += [irgym.make_benchmark(source), irgym.Benchmark(source.name)]
    assert len({count(make, form) for form in forms}) == 1
    assert irgym.make_benchmark(source.name) == source.as_uri()
    assert irgym.make_benchmark("builtin/crc32") == irgym.Benchmark(CRC32) == "builtin/crc32"


def test_files_are_linked_with_their_flags_and_commands(make, tmp_path):
    (tmp_path / "a.c").write_text("int n(void); int main(void) { return n() != 4; }")
    (tmp_path / "b.c").write_text("int n(void) { return N; }")
    program = irgym.make_benchmark(sorted(tmp_path.glob("*.c")), copt=["-DN=4"], build="$CC $OBJ -o $OUT", run="$BIN")
    env = make(benchmark=program)
    env.reset()
    assert "ret i32 4" in env.ir and program.copt == ["-DN=4"]
    assert env.validate() == irgym.Validation(ran=True, problems=[])


def test_an_envs_flags_apply_to_each_program_of_a_folder(make, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.c").write_text(f"int {name}(void) {{ return N; }}")
    env = make(benchmark=tmp_path, copt="-DN=7")
    for seed in range(3):
        env.reset(seed=seed)
        assert "ret i32 7" in env.ir


def test_an_edit_shows_when_the_path_is_given_again(make, source):
    env = make(benchmark=source)
    before = env.reset()[0][0]
    source.write_text("int f(void) { return 0; }")
    assert (env.reset()[0][0], env.reset(benchmark=source)[0][0]) == (before, 1)


def test_a_compile_commands_entry_gives_its_flags_and_directory(make, tmp_path):
    (tmp_path / "inc").mkdir()
    (tmp_path / "inc" / "n.h").write_text("#define M 2")
    (tmp_path / "a.c").write_text('#include "n.h"\nint f(void) { return N * M; }')
    entry = {"directory": str(tmp_path), "file": "a.c", "command": "cc -Iinc -DN=21 -MD -c a.c -o a.o"}
    (tmp_path / "compile_commands.json").write_text(json.dumps([entry]))
    for arguments in [(entry,), (tmp_path, tmp_path / "a.c")]:
        env = make(benchmark=irgym.make_benchmark_from_compile_commands(*arguments))
        env.reset()
        assert "ret i32 42" in env.ir
    assert {path.name for path in tmp_path.iterdir()} == {"inc", "a.c", "compile_commands.json"}


def test_bad_programs_are_errors_that_name_the_file(make, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nope\.c"):
        irgym.make_benchmark(tmp_path / "nope.c")
    (tmp_path / "bad.c").write_text("int f( {")
    with pytest.raises(errors.InputError, match=r"bad\.c:1"):
        irgym.make_benchmark(tmp_path / "bad.c")
    with pytest.raises(ValueError, match="benchmarks="):
        make(benchmark=[irgym.Benchmark(CRC32)])


def test_a_failed_reset_leaves_the_env_usable(make, tmp_path):
    (tmp_path / "empty.bc").touch()
    env = make()
    env.reset()
    env.step(103)
    with pytest.raises(errors.InputError, match=r"empty\.bc"):
        env.reset(benchmark=tmp_path / "empty.bc")
    assert env.actions == [103]
    assert env.reset()[1] == {"benchmark": CRC32}


def test_clangs_warnings_are_pythons(make, tmp_path):
    (tmp_path / "a.c").write_text("#warning mind this\nint x;")
    with pytest.warns(errors.IrgymWarning, match="mind this") as caught:
        make(benchmark=tmp_path / "a.c").reset()
    assert caught[0].filename == __file__


def test_ir_in_memory_is_a_program(make):
    program = irgym.Benchmark.from_file_contents("benchmark://mine/f", "define void @f() {\n ret void\n}")
    assert count(make, program) == 1
    assert (program.uri.scheme, program.uri.dataset, program.uri.path) == ("benchmark", "mine", "/f")


def test_datasets_list_and_sample_their_programs(make):
    builtin = make().datasets["builtin"]
    uris = list(builtin.benchmark_uris())
    assert builtin == irgym.datasets["benchmark://builtin"] and builtin in list(irgym.datasets)
    assert CRC32 in uris and len(builtin) == len(uris) >= 12 and list(builtin.benchmarks()) == uris
    assert builtin["crc32"] == builtin[CRC32] == builtin["builtin/crc32"] == irgym.datasets.benchmark(CRC32)
    assert builtin.random_benchmark(np.random.default_rng(1)) == builtin.random_benchmark(1) in uris
    assert "cbench-v1" in irgym.datasets and "nope-v0" not in irgym.datasets
    assert next(irgym.datasets["csmith-v0"].benchmark_uris()) == "generator://csmith-v0/0"
    with pytest.raises(LookupError, match="did you mean"):
        irgym.datasets["buitlin"]


def test_pieces_are_stepped_and_merged_into_a_program_that_runs(make, source):
    program = irgym.make_benchmark(source, build="$CC $OBJ -o $OUT", run="sh -c 'test $($BIN) = 285'")
    pieces = irgym.split_benchmark_by_function(program)
    envs = [make(benchmark=piece) for piece in pieces]
    counts = [env.reset()[0][0] for env in envs]
    assert len(pieces) == 4 and counts[0] == 0 and sum(counts) == count(make, program)
    assert count(make, irgym.merge_benchmarks(pieces)) == sum(counts)

    stepped = [env.step("-sroa")[0][0] for env in envs]
    whole = make(benchmark=irgym.merge_benchmarks(reversed(envs)))
    assert whole.reset()[0][0] == sum(stepped) < sum(counts)
    assert whole.validate() == irgym.Validation(ran=True, problems=[])
    with pytest.raises(irgym.Error):
        irgym.merge_benchmarks([])


def test_a_made_program_takes_other_commands_and_is_found_by_its_uri(make, source):
    program = irgym.make_benchmark(irgym.make_benchmark(source, copt="-O2", build="$CC $OBJ"), run=["$BIN", "a b"])
    env = make(benchmark=program)
    assert env.reset(benchmark=str(program))[1] == {"benchmark": program.uri}
    assert (env.benchmark.copt, env.benchmark.build) == (["-O2"], "$CC $OBJ")
    assert env.validate() == irgym.Validation(ran=True, problems=[])


def test_a_splitter_takes_settings(source):
    assert len(irgym.split_benchmark(source, strategy="balanced", pieces=2)) == 3
    assert len(irgym.split_benchmark_by_function(source, maximum_function_count=1)) == 3


def test_a_generated_program_has_one_uri_and_a_uri_may_name_an_input(make):
    env, listed = make(), next(irgym.datasets["llvm-stress-v0"].benchmark_uris())
    for name in ["llvm-stress-v0/0", "benchmark://llvm-stress-v0/00", listed]:
        assert env.reset(benchmark=name)[1]["benchmark"] == listed
    env.reset(benchmark="benchmark://builtin/crc32?dataset=2")
    assert (env.benchmark.uri.path, env.benchmark.uri.params, "main" in env.functions) == (
        "/crc32",
        {"dataset": ["2"]},
        True,
    )
