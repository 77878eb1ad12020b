import io
import pickle

import numpy as np
import pytest
from conftest import CASES, CRC32

import irgym.compat as gym
from irgym.compat import wrappers


def test_the_classic_script_gives_the_70_named_counts():
    with gym.make("llvm-v0") as env:
        env.observation_space = "InstCountDict"
        counts = env.reset(CRC32)
    assert (len(counts), next(iter(counts)), list(counts)[-1]) == (70, "TotalInstsCount", "FreezeCount")
    assert {type(count) for count in counts.values()} == {int}


def test_with_no_spaces_there_is_no_observation_or_reward(make_compat):
    env = make_compat()
    assert (env.observation_space, env.reward_space, env.episode_reward, env.in_episode) == (None, None, None, False)
    with pytest.raises(gym.errors.SessionNotFound):
        env.step(0)
    assert env.reset() is None
    assert env.step(103) == (None, None, False, {"action_had_no_effect": False, "new_action_space": False})


def test_the_action_space_has_compilergyms_attributes(make_compat):
    space = make_compat().action_space
    assert (space.n, space.flags[103], space.names[103], space["-mem2reg"]) == (124, "-mem2reg", "-mem2reg", 103)
    assert type(space.sample()) is int
    assert space.from_commandline(space.commandline([1, 2])) == [1, 2]


def test_rewards_follow_compilergyms_formulas(make_compat):
    env = make_compat("llvm-ic-v0")
    env.reset()
    start, o3, oz = (env.observation[f"IrInstructionCount{level}"] for level in ["O0", "O3", "Oz"])
    reward = env.step(103)[1]
    fall = start - env.observation.IrInstructionCount()
    assert env.reward_space == "IrInstructionCountOz"
    assert reward == env.episode_reward == fall / max(start - oz, 1)
    assert env.reward["IrInstructionCountO3"] == fall / max(start - o3, 1)
    assert env.reward.IrInstructionCountNorm() == fall / start
    assert [env.reward["IrInstructionCount"] for _ in range(2)] == [fall, 0]


def test_a_step_may_name_its_own_spaces(make_compat):
    env = make_compat("llvm-ic-v0", observation_space="InstCount")
    start = env.reset()[0]
    counts, reward, *_ = env.step([103, 10], observation_spaces=[env.observation.spaces["IrInstructionCount"]])
    assert len(counts) == 1 and reward == env.episode_reward > 0
    observation, rewards, *_ = env.multistep([], reward_spaces=["IrInstructionCount", "IrInstructionCountOz"])
    assert observation[0] == counts[0] and rewards == [start - counts[0], 0]


def test_a_crash_is_done_and_takes_back_the_episodes_reward(make_compat, tmp_path):
    dead = "define void @dead() {\n %a = add i32 1, 2\n ret void\n}\n"
    (tmp_path / "a.ll").write_text((CASES / "crash" / "scalarizer_segv.ll").read_text() + dead)
    env = make_compat(observation_space="InstCount", reward_space="IrInstructionCount")
    env.reset(tmp_path / "a.ll")
    earned = env.step("-dce")[1]
    observation, reward, done, info = env.step("-scalarizer")
    assert (observation.tolist(), reward, done, env.in_episode) == ([0] * 70, -earned, True, False) and earned > 0
    assert info["error_type"] == "CrashError" and info["error_details"]
    env.restore_state(env.save_state())
    assert env.in_episode and env.step("-scalarizer")[2]
    assert env.reset()[0] > 0 and env.in_episode


def test_a_state_is_applied_to_another_env(make_compat, source):
    env, other = make_compat("llvm-ic-v0"), make_compat("llvm-ic-v0")
    env.reset(benchmark=env.make_benchmark(source))
    env.multistep([103, 53])
    assert env.commandline() == "opt -mem2reg -instcombine input.bc -o output.bc"
    assert env.commandline_to_actions(env.commandline(textformat=True)) == [103, 53]
    env.step("function(gvn<no-pre>,dce)")
    other.apply(env.state)
    assert (other.state, other.benchmark, other.ir_sha1) == (env.state, env.benchmark, env.ir_sha1)
    assert pickle.loads(pickle.dumps(env)).state == env.fork().state == env.state


def test_states_go_through_csv_and_are_validated(make_compat):
    env = make_compat("llvm-ic-v0")
    env.reset()
    env.step(103)
    gym.CompilerEnvStateWriter(text := io.StringIO()).write_state(env.state)
    (state,) = gym.CompilerEnvStateReader(io.StringIO(text.getvalue()))
    assert state == env.state and env.validate(state).okay()
    state.reward += 1
    assert not env.validate(state).okay()
    with pytest.raises(ValueError, match="line 1"):
        list(gym.CompilerEnvStateReader(io.StringIO("a,b\n")))


def test_a_time_limit_counts_actions_and_a_fork_has_what_is_left(make_compat):
    env = wrappers.TimeLimit(make_compat(), max_episode_steps=10)
    env.reset()
    env.step(0)
    fork = env.fork()
    assert [fork.step(0)[2] for _ in range(9)] == [False] * 8 + [True]
    assert env.multistep([0] * 9)[3]["TimeLimit.truncated"]
    env.reset()
    assert not env.step(0)[2]


def test_wrappers_stack(make_compat):
    programs = list(make_compat().datasets["builtin"].benchmarks())[:2]
    env = wrappers.ConstrainedCommandline(make_compat(), flags=["-dce", "-mem2reg"])
    with wrappers.CycleOverBenchmarks(wrappers.TimeLimit(env, 2), programs) as env:
        env.observation_space, env.reward_space = "InstCount", "IrInstructionCount"
        seen = [env.reset() in env.observation_space and env.benchmark for _ in range(3)]
        assert seen == [*programs, programs[0]]
        assert env.step(np.int64(1))[1] == env.episode_reward > 0
        assert (env.action_space.flags, env.actions, env.unwrapped.actions) == (["-dce", "-mem2reg"], [1], [103])
        with pytest.raises(ValueError):
            env.step(2)
        fork = env.fork()
        assert fork.step(0)[2] and env.actions == [1]
        fork.reset(), env.reset()
        assert fork.benchmark == env.benchmark == programs[1]


def test_the_other_orders_of_programs(make_compat, source):
    once = wrappers.IterateOverBenchmarks(make_compat(), [CRC32])
    once.reset()
    with pytest.raises(StopIteration):
        once.reset()
    again = wrappers.CycleOverBenchmarksIterator(once.env, lambda: [CRC32, source])
    assert [again.reset() or again.benchmark for _ in range(3)] == [CRC32, source.as_uri(), CRC32]
    random = wrappers.RandomOrderBenchmarks(once.env, [CRC32, source], np.random.default_rng(0))
    assert {random.reset() or random.benchmark.uri for _ in range(8)} == {CRC32, source.as_uri()}


def test_a_terminal_action_ends_the_episode(make_compat):
    env = wrappers.CommandlineWithTerminalAction(make_compat())
    env.reset()
    assert env.action_space.n == 125 and not env.step(103)[2]
    *_, done, info = env.multistep([10, 124, 53])
    assert done and info["terminal_action"] and env.actions == [103, 10]


def test_wrappers_of_ones_own(make_compat):
    class Doubled(wrappers.RewardWrapper):
        def convert_reward(self, reward):
            return 2 * reward

    class Total(wrappers.ObservationWrapper):
        def convert_observation(self, observation):
            return observation[0]

    class Shifted(wrappers.ActionWrapper):
        def action(self, action):
            return action + 100

    env = Shifted(Total(Doubled(make_compat(observation_space="InstCount", reward_space="IrInstructionCount"))))
    before = env.reset()
    after, reward, *_ = env.step(3)
    assert env.unwrapped.actions == [103]
    assert reward == env.episode_reward == 2 * (before - after) > 0
