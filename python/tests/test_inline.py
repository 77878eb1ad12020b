import json
import os
import subprocess
import sys
from pathlib import Path

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

import irgym
from irgym import errors

ROOT = Path(__file__).resolve().parents[2]


def play(env, policy, **arguments):
    (observation, _), rewards, is_over = env.reset(**arguments), [], False
    while not is_over:
        observation, reward, is_over, _, _ = env.step(policy(observation))
        rewards.append(reward)
    return rewards


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("arguments", [{}, {"benchmark": "builtin", "dense": True}])
def test_it_passes_gymnasiums_checker(arguments):
    with gymnasium.make("irgym/inline-v0", **arguments) as env:
        check_env(env.unwrapped)


def test_following_llvm_earns_0_on_every_built_in_program():
    with gymnasium.make("irgym/inline-v0") as env:
        for program in irgym.datasets["builtin"]:
            assert not any(play(env, lambda it: it["stock"], options={"benchmark": program}))
            result = env.unwrapped.result()
            assert result.observation["FlashBytes"] == result.observation["FlashOz"]


def test_the_rewards_are_the_bytes_of_a_result_that_runs():
    with irgym.make("inline-v0", benchmark="builtin/json") as env:
        observation, info = env.reset()
        assert len(env.feature_names) == len(observation["features"]) == 38
        assert (info["stock"], bool(info["caller"] and info["callee"])) == (observation["stock"], True)
        rewards, result = play(env, lambda _: 1), env.result()
        assert sum(rewards) == result.observation["FlashOz"] - result.observation["FlashBytes"] < 0
        assert result.validate().okay(require_run=True)


def test_a_program_with_no_call_ends_at_its_first_step(tmp_path):
    (tmp_path / "leaf.c").write_text("int leaf(int x) { return x + 1; }")
    with irgym.make("inline-v0", benchmark=tmp_path / "leaf.c") as env:
        with pytest.raises(errors.ResetNeededError):
            env.step(0)
        assert play(env, lambda _: 1) == [0]
        with pytest.raises(errors.UsageError, match="no action 2"):
            env.step(2)
    with pytest.raises(errors.UsageError, match="observation_space="):
        irgym.make("inline-v0", observation_space="InstCount")


def test_the_examples_advisor_wins_through_cc_what_its_policy_earns_in_the_env(tmp_path):
    sources = ROOT / "host/datasets/builtin"
    command = [
        sys.executable,
        ROOT / "examples/train_inliner.py",
        "--margin=-20",
        "--episodes",
        "2",
        "--json",
        "-o",
        tmp_path / "a.wasm",
    ]
    command += ["--train", sources / "avl.c", sources / "uart.c", "--test", sources / "avl.c", sources / "vm.c"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    home = {"IRGYM_HOME": str(ROOT / "target/tmp/home")}
    rows = json.loads(subprocess.check_output(command, env=os.environ | home | {"PATH": path}, timeout=900))
    assert [row["clang"] - row["advised"] for row in rows] == [row["earned"] for row in rows]
    assert any(row["earned"] for row in rows)
