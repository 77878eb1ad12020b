import contextlib
import json
import os
import pickle
import random
import subprocess
import xml.etree.ElementTree
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import irgym
from irgym import errors
from irgym._session import worker_path

TWO = ["builtin/crc32", "builtin/queens"]


def test_score_gives_what_multistep_does_and_leaves_the_env(make):
    env = make()
    env.reset()
    env.step("-simplifycfg")
    lists = ["-Oz", "-sroa -gvn", ["-mem2reg", 53], np.array([103, 53]), 103, [], "only<main>(sroa)"]
    rows = env.score(lists, spaces=["IrInstructionCount", "InstCountDict"])
    assert env.actions == [env.action_space["-simplifycfg"]]
    for row in rows:
        fork = env.fork()
        fork.multistep(row.pipeline)
        assert row.values == {name: fork.observation[name] for name in row.values}
        assert (row.error, row.program, len(row.values)) == (None, "benchmark://builtin/crc32", 2)


def test_a_bad_pipeline_or_program_is_a_row(tmp_path):
    (tmp_path / "broken.c").write_text("int main( {")
    rows = irgym.score(["-sraa", [999], [None], "-sroa"], ["builtin/crc32", tmp_path], "IrInstructionCount")
    assert [row.values["IrInstructionCount"] is None for row in rows] == [True] * 3 + [False] + [True] * 4
    said = ["did you mean sroa?", "no action 999", "no action None", None, "cannot compile"]
    assert all(row.error is text or text in row.error for row, text in zip(rows, said, strict=False))
    with pytest.raises(errors.UsageError, match="a list of pipelines"):
        irgym.score("-sroa", "builtin")
    with pytest.raises(errors.UsageError, match="limit="):
        irgym.score(["-sroa"], "llvm-stress-v0")


def test_flags_in_one_text_are_the_actions_of_one_step(make):
    env = make(max_episode_steps=5)
    env.reset()
    env.step("-sroa -Oz -passes=gvn,dce")
    assert (env.actions, env.steps_left) == ([env.action_space["-sroa"], "clang<Oz>", "gvn,dce"], 4)
    assert pickle.loads(pickle.dumps(env)).ir == env.ir
    own = make(action_space=["-sroa -gvn", "-Oz"])
    own.reset()
    assert own.step(1)[1] == 1
    with pytest.raises(errors.UsageError, match="by itself"):
        make(action_space=["-sroa -Oz"])


def test_what_a_pass_prints_goes_to_stderr_and_a_function_can_be_read(make, capsys):
    env = make()
    env.reset()
    env.step("print<loops>")
    assert "Loop at depth" in capsys.readouterr().err
    assert "main" in env.functions
    assert env.function_ir("main") in env.ir
    assert env.function_ir("main").count("define ") == 1
    with pytest.raises(errors.UsageError, match="did you mean main"):
        env.function_ir("mian")


def test_several_spaces_make_a_dict(make):
    names = ["InstCount", "Autophase", "IrInstructionCount"]
    env = make(observation_space=names)
    check_env(env, skip_render_check=True)
    env.reset()
    observation = env.step(103)[0]
    assert isinstance(env.observation_space, gymnasium.spaces.Dict)
    assert list(observation) == names
    assert all(np.array_equal(observation[name], env.observation[name]) for name in names)
    assert pickle.loads(pickle.dumps(env)).observation_space == env.observation_space

    envs = gymnasium.make_vec("irgym/llvm-v0", num_envs=2, observation_space=names)
    envs.reset()
    assert np.array_equal(envs.step([103, 53])[0]["Autophase"][0], observation["Autophase"])
    envs.close()


def test_the_baselines_own_pipeline_scores_exactly_1():
    results = irgym.evaluate(lambda env: env.step("-Oz"), "builtin")
    assert (results.geomean, results.geomean_beside, len(results.rows)) == (1, 1, 24)
    assert all(row.ran and not row.problems for row in results.rows)


def test_effort_counts_forks_and_scores_and_a_returned_fork_is_the_result():
    def policy(env):
        env.score(["-sroa", "-gvn", "-dce"], "IrInstructionCount")
        fork = env.fork()
        fork.multistep(["-sroa", "-gvn"])
        fork.observation["Autophase"]
        env.step("-dce")
        return fork

    (row,) = irgym.evaluate(policy, "builtin/crc32", observation_space=None, reward_space=None).rows
    assert (row.actions, row.steps, row.observations) == (["function(sroa)", "function(gvn)"], 5, 4)
    assert row.seconds > 0


def test_a_seed_repeats_and_the_callers_generators_are_left_alone(tmp_path):
    def policy(env):
        env.multistep([env.action_space.sample(), random.choice(range(100, 120)), np.random.randint(100, 120)])

    state = random.getstate()
    first, second = (irgym.evaluate(policy, TWO, seeds=[3, 4]) for _ in range(2))
    assert [row.actions for row in first.rows] == [row.actions for row in second.rows]
    assert (first.rows[0].actions != first.rows[1].actions, first.seeds, random.getstate()) == (True, [3, 4], state)

    first.save(tmp_path / "mine.json")
    command = [worker_path().removesuffix("-worker"), "evaluate", "--json", tmp_path / "mine.json"]
    assert json.loads(subprocess.check_output(command))["geomean"] == first.geomean
    assert irgym.Results.read(tmp_path / "mine.json").rows == pickle.loads(pickle.dumps(first)).rows == first.rows
    assert "By seed" in str(first)
    assert (first.to_csv().count("\n"), first.to_markdown().count("| builtin/crc32 |")) == (5, 2)
    assert xml.etree.ElementTree.fromstring(first.to_svg()).tag.endswith("svg")


def test_a_policy_cannot_change_its_program_and_a_broken_program_is_left_out(tmp_path, source):
    with pytest.raises(errors.UsageError, match="builtin/lisp"):
        irgym.evaluate(lambda env: env.reset(benchmark="builtin/crc32"), "builtin/lisp")
    (tmp_path / "broken.c").write_text("int main( {")
    results = irgym.evaluate(lambda env: env.step("-Oz"), tmp_path, run="$BIN")
    assert ([row.ran for row in results.rows], len(results.left_out)) == ([True], 1)
    assert "broken.c is left out" in str(results)
    with pytest.raises(errors.InputError, match="no program could be evaluated"):
        irgym.evaluate(lambda env: None, tmp_path / "broken.c")


def test_a_noisy_cost_is_judged_against_its_own_baseline():
    results = irgym.evaluate(lambda env: env.step("baseline<O3>"), "builtin/crc32", cost="Runtime")
    assert (results.geomean, "clang -O3" in str(results)) == (1, True)


def test_a_result_file_moves_with_its_programs(tmp_path, source, monkeypatch):
    (tmp_path / "paper/src").mkdir(parents=True)
    source.rename(tmp_path / "paper/src/sum.c")
    monkeypatch.chdir(tmp_path / "paper")
    irgym.evaluate(lambda env: env.step("-Oz"), "src", copt=["-DN=4"]).save("src/mine.json")
    monkeypatch.chdir("/")
    moved = (tmp_path / "paper").rename(tmp_path / "review") / "src/mine.json"
    assert str(tmp_path) not in moved.read_text()
    assert "src/sum.c" in subprocess.check_output([worker_path().removesuffix("-worker"), "evaluate", moved], text=True)


def children():
    def parent_of(stat):
        with contextlib.suppress(OSError):
            return int(stat.read_text().rpartition(")")[2].split()[1])

    return {stat for stat in Path("/proc").glob("[0-9]*/stat") if parent_of(stat) == os.getpid()}


def test_closing_an_env_ends_the_workers_that_scored(make):
    before, env = children(), make()
    env.reset()
    env.score([[index] for index in range(124)], jobs=3)
    assert len(children() - before) == 3
    env.close()
    assert children() <= before
