import json
import os
import signal
import subprocess
import warnings

import gymnasium
import numpy as np
import pytest
from conftest import CASES, CRC32, is_alive, llvm_tool, stock_opt
from gymnasium.utils.env_checker import check_env

import irgym
from irgym import errors


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"benchmark": "builtin"},
        {"observation_space": "InstCountDict"},
        {"observation_space": "InstCountNorm", "action_space": "size"},
        {"observation_space": "IrInstructionCount", "reward_space": "TextSizeBytes"},
    ],
    ids=str,
)
def test_the_env_passes_gymnasiums_checker(arguments):
    with warnings.catch_warnings(), gymnasium.make("irgym/llvm-v0", **arguments) as env:
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", ".*Box observation space maximum value is infinity")
        check_env(env.unwrapped)
        env.reset(seed=0)
        assert env.step(0)[0] in env.observation_space


def test_a_step_gives_the_counts_and_the_fall_in_cost(make):
    env = make(reward_space="IrInstructionCount")
    before, info = env.reset(seed=0)
    after, reward, terminated, truncated, step_info = env.step(103)
    assert info == {"benchmark": CRC32}
    assert (before.dtype, before.shape) == (np.int64, (70,))
    assert reward == before[0] - after[0] == env.episode_reward > 0
    assert (terminated, truncated, step_info) == (False, False, {"action_had_no_effect": False})
    assert env.step(103)[1:] == (0.0, False, False, {"action_had_no_effect": True})


def test_an_observation_is_the_callers_to_change(make):
    env = make()
    first, _ = env.reset()
    expected = first.tolist()
    first[:] = 0
    assert env.observation["InstCount"].tolist() == expected


@pytest.mark.parametrize("name", ["atomics", "floatvec", "flow", "ints", "unwind"])
def test_counts_are_compilergyms(make, name):
    expected = json.loads((CASES / "features" / f"{name}.json").read_text())
    env = make(benchmark=CASES / "features" / f"{name}.ll")
    env.reset()
    assert list(env.observation["InstCountDict"].items()) == list(expected["InstCountDict"].items())


@pytest.mark.parametrize("action", [103, np.int64(103), np.array(103), "-mem2reg", "mem2reg"], ids=repr)
def test_an_action_is_an_index_or_a_flag(make, action):
    env = make()
    env.reset()
    env.step(action)
    assert env.actions == [103]
    assert env.observation["InstCountDict"]["AllocaCount"] < 3


@pytest.mark.parametrize("action", [124, -1, 1.5, None, "-nope", "nope", "function(", ""], ids=repr)
def test_a_wrong_action_is_refused_and_leaves_the_env_as_it_was(make, action):
    env = make()
    env.reset()
    env.step("-sroa")
    ir = env.ir
    with pytest.raises(ValueError):
        env.multistep(["-instcombine", action])
    assert (env.actions, env.ir) == ([env.action_space["-sroa"]], ir)


def test_actions_of_ones_own_need_no_rebuild(make):
    own = ["function(sroa,instcombine)", "function(simplifycfg<bonus-inst-threshold=4>)", "-gvn"]
    env = make(action_space=own)
    env.reset()
    start = env.bitcode
    env.multistep([0, 1, 2, "cgscc(inline)"])
    assert (env.action_space.n, env.action_space.flags, env.actions) == (3, own, [0, 1, 2, "cgscc(inline)"])
    assert stock_opt(env.bitcode) == stock_opt(start, env.pipeline) != stock_opt(start)
    with pytest.raises(ValueError, match="no-such-pass"):
        make(action_space=["no-such-pass"]).reset()


def test_numpy_integers_and_lone_flags_are_taken_everywhere(make):
    env = make(action_space=np.array([103, 53]))
    env.reset(seed=np.int64(3))
    env.multistep("-instcombine")
    env.multistep(np.array([0, 1]))
    assert env.action_space.to_string(np.array(env.actions)) == "-instcombine -mem2reg -instcombine"
    assert env.action_space.to_string(np.array(0)) == "-mem2reg"


def test_doubtful_actions_are_marked():
    default, size = irgym.ActionSpace(), irgym.ActionSpace("size")
    assert (default.n, default["-mem2reg"]) == (124, 103)
    plain = irgym.ActionSpace("compilergym")
    assert "-attributor" in plain.unsafe and "-attributor" in plain.nondeterministic
    assert not default.unsafe and default.guarded.keys() == plain.unsafe.keys()
    assert not size.unsafe and not size.nondeterministic


def test_the_baseline_pipeline_as_one_action_earns_one(make):
    env = make(reward_space="TextSizeOz")
    env.reset()
    assert env.step("clang<Oz>")[1] == 1.0
    assert env.observation["TextSizeBytes"] == env.observation.TextSizeOz()


def test_a_dataset_is_sampled_from_the_seed(make):
    def programs(seed):
        env = make(benchmark="builtin", observation_space=None)
        return [env.reset(seed=seed if episode == 0 else None)[1]["benchmark"] for episode in range(6)]

    assert programs(1) == programs(1) != programs(2)
    assert len(set(programs(1))) > 2


def test_a_list_of_programs_is_sampled(make, source):
    env = make(benchmarks=["builtin/crc32", source])
    assert {env.reset(seed=seed)[1]["benchmark"] for seed in range(10)} == {CRC32, source.as_uri()}


def test_a_benchmark_given_to_reset_holds_for_later_episodes(source):
    with gymnasium.make("irgym/llvm-v0") as env:
        assert env.reset(options={"benchmark": source})[1] == env.reset()[1] == {"benchmark": source.as_uri()}


def test_a_fork_has_the_steps_that_are_left(make):
    env = make(max_episode_steps=10)
    env.reset()
    env.step(0)
    fork = env.fork()
    assert [fork.step(0)[3] for _ in range(9)] == [False] * 8 + [True]
    assert env.steps_left == 9


def test_a_fork_and_its_parent_agree_and_part(make):
    env = make(action_space="size")
    env.reset()
    env.action_space.seed(0)
    for _ in range(30):
        fork, action = env.fork(), env.action_space.sample()
        assert env.step(action)[1:] == fork.step(action)[1:]
        assert (env.ir, env.episode_reward) == (fork.ir, fork.episode_reward)
    ir = env.ir
    fork.reset()
    env.close()
    assert fork.ir != ir and fork.actions == []


def test_the_call_after_a_worker_is_killed_recovers(make):
    env = make()
    env.reset()
    env.step("-sroa")
    reference = make()
    reference.reset()
    reference.multistep(["-sroa", "-instcombine"])
    os.kill(env.worker_pid, signal.SIGKILL)
    assert env.step("-instcombine")[2:] == (False, False, {"action_had_no_effect": False})
    assert (env.ir, env.episode_reward) == (reference.ir, reference.episode_reward)


def test_a_crash_truncates_the_episode_and_spares_a_fork(make):
    env = make(benchmark=CASES / "crash" / "scalarizer_segv.ll")
    start, _ = env.reset()
    fork, ir = env.fork(), env.ir
    observation, reward, terminated, truncated, info = env.step("scalarizer")
    assert (observation.tolist(), reward, terminated, truncated) == (start.tolist(), 0.0, False, True)
    assert info["error_type"] == "CrashError" and "scalarizer" in info["error_details"].lower()
    again = subprocess.run([llvm_tool("opt"), "-disable-output", "-passes=scalarizer", info["reproducer"]], stderr=-3)
    assert again.returncode < 0
    assert (env.actions, env.ir, fork.ir) == ([], ir, ir)


def test_a_hang_truncates_the_episode(make):
    env = make(benchmark=CASES / "crash" / "attributor_blowup_hang.ll", reward_space=None, timeout=0.5)
    env.reset()
    *_, truncated, info = env.multistep(["attributor", "-instcombine"])
    assert truncated and info["error_type"] == "HangError"


def test_a_broken_build_fails_only_the_spaces_that_need_it(make):
    env = make(build="sh -c 'echo no linker >&2; exit 3'")
    env.reset()
    with pytest.raises(errors.Error, match="no linker"):
        env.observation["TextSizeBytes"]
    assert env.step("-sroa")[1] > 0


def test_unknown_names_suggest_the_nearest(make):
    with pytest.raises(LookupError, match=r"did you mean InstCount\?"):
        make(observation_space="InstCont")
    with pytest.raises(LookupError, match=r"did you mean TextSizeOz\?"):
        make(reward_space="TextSizeoz")
    with pytest.raises(LookupError, match="llvm-ic-v0"):
        make("llvm-v9")
    with pytest.raises(ValueError, match="no option named"):
        make(options={"InstCount.nope": 1})
    assert not hasattr(make().observation, "Nope")


def test_an_env_needs_a_reset_at_first_and_after_closing(make):
    env = make()
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    env.reset()
    worker = env.worker_pid
    env.close()
    assert not is_alive(worker)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.observation["InstCount"]
    assert env.reset()[0][0] > 0


def test_a_dropped_env_ends_its_worker():
    env = irgym.make("llvm-v0")
    env.reset()
    env.observation["InstCount"]
    worker = env.worker_pid
    del env
    assert not is_alive(worker)


def test_a_state_is_written_as_bitcode_text_and_an_object(make, tmp_path):
    env = make()
    env.reset()
    env.step("-sroa")
    bitcode, text = env.write_bitcode(str(tmp_path / "a.bc")), env.write_ir(tmp_path / "a.ll")
    assert stock_opt(bitcode.read_bytes()) == stock_opt(text.read_bytes())
    size = subprocess.check_output([llvm_tool("llvm-size"), env.write_object(tmp_path / "a.o")], text=True)
    assert int(size.splitlines()[1].split()[0]) == env.observation["TextSizeBytes"]
    with pytest.raises(OSError, match="missing"):
        env.write_bitcode(tmp_path / "missing" / "a.bc")


def test_the_observation_space_is_changed_by_name(make):
    env = make()
    env.observation_space = "InstCountNorm"
    assert env.reset()[0].shape == env.observation_space.shape == (69,)


def test_wrappers_find_the_step_limit_in_the_spec(make):
    env = make(max_episode_steps=4)
    assert (env.spec.max_episode_steps, make().spec.max_episode_steps) == (4, None)
    assert gymnasium.wrappers.TimeAwareObservation(env).reset()[0][-1] == 0
