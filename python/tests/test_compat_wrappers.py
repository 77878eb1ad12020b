"""CompilerGym's wrappers, the old `gym`, and the helpers that scripts import."""

import contextlib
import os
import pickle
import sqlite3
import zlib

import numpy as np
import pytest
from irgym.compat.util import runfiles_path, statistics, tabulate, temporary_working_directory, timer, truncate

import irgym.compat as compiler_gym
from irgym.compat import datasets, gym, spaces, wrappers
from irgym.compat.spaces import CommandlineFlag


def test_a_constrained_space_translates_lists(make_compat):
    env = wrappers.ConstrainedCommandline(make_compat(), ["-mem2reg", "-instcombine"])
    assert env.action([1, 0]) == env.action(np.array([1, 0])) == [53, 103] and env.reverse_action([53, 103]) == [1, 0]


def test_a_terminal_action_may_have_any_flag(make_compat):
    env = wrappers.CommandlineWithTerminalAction(make_compat(), CommandlineFlag("stop", "-stop", "Stops"))
    env = wrappers.ConstrainedCommandline(env, ["-stop", "-dce"])
    env.reset()
    assert env.action_space.flags == ["-stop", "-dce"] and [env.step(action)[2] for action in (1, 0)] == [False, True]


def test_an_assignment_reaches_the_env_through_any_wrappers(make_compat):
    env = wrappers.TimeLimit(gym.Wrapper(wrappers.TimeLimit(inner := make_compat(), 10)), 10)
    env.observation_space, env.reward_space, env.runtime_observation_count = "InstCount", "IrInstructionCount", 2
    env.reset()
    env.episode_reward = 1
    reward = env.step(103)[1]
    assert env.episode_reward == inner.state.reward == 1 + reward
    inner.episode_reward -= reward
    assert (env.episode_reward, inner.runtime_observation_count, inner.observation_space.shape) == (1, 2, (70,))


def test_a_subclass_reaches_every_member_through_super(make_compat):
    class Mine(wrappers.CompilerEnvWrapper):
        def inherited(self, name):
            return getattr(super(), name)

    with Mine(inner := make_compat("llvm-ic-v0")) as env:
        env.reset()
        for name in ["benchmark", "actions", "episode_reward", "action_space", "spec", "in_episode", "commandline"]:
            assert env.inherited(name) == getattr(inner, name)
        assert isinstance(env, compiler_gym.CompilerEnv) and isinstance(env, gym.Wrapper) and isinstance(inner, gym.Env)
    assert not inner.in_episode


def test_a_wrapper_widens_the_observation_and_its_fork_has_its_own_arrays(make_compat):
    class History(wrappers.ObservationWrapper):
        def __init__(self, env):
            super().__init__(env)
            self.counts, old = np.zeros(2, np.int64), env.observation_space
            low, high = np.append(old.low, self.counts), np.append(old.high, [np.inf] * 2)
            env.observation_space_spec.space = gym.spaces.Box(low, high, dtype=old.dtype)

        def multistep(self, actions, observation_spaces=None, **kwargs):
            self.counts[actions] += 1
            return super().multistep(actions, observation_spaces=observation_spaces, **kwargs)

        def convert_observation(self, observation):
            return np.append(observation, self.counts)

    env = History(wrappers.ConstrainedCommandline(make_compat("llvm-autophase-ic-v0"), ["-dce", "-sroa"]))
    assert env.reset() in env.observation_space and env.observation_space.shape == (58,)
    assert env.fork().step(1)[0][-2:].tolist() == [0, 1] and env.step(0)[0][-2:].tolist() == [1, 0]


def test_the_runtime_reward_is_the_fall_in_the_estimate(make_compat):
    estimates, sizes = iter([10, 7, 8, 4, 3]), []

    def estimator(runs):
        sizes.append(len(runs))
        return next(estimates)

    env = wrappers.RuntimePointEstimateReward(make_compat(), runtime_count=2, estimator=estimator)
    env.reset()
    assert [env.step(103)[1], env.fork().step(53)[1], env.step(53)[1], env.episode_reward] == [3, -1, 3, 6]
    env.reset()
    assert env.step(103)[1] == 7 and sizes == [2] * 5


def test_a_runtime_reward_that_is_added_during_an_episode_times_the_next_start(make_compat):
    env, estimates = make_compat(), iter([5, 4, 10, 4])
    env.reset()
    env.step(103)
    env = wrappers.RuntimePointEstimateReward(env, runtime_count=1, estimator=lambda _: next(estimates))
    assert env.step(53)[1] == 1
    env.reset()
    assert env.step(53)[1] == 6


@pytest.fixture
def fragile(tmp_path):
    """A program that exits with 0 until `-mem2reg` has run, and then with 1."""
    (path := tmp_path / "fragile.ll").write_text("""define i32 @main() {
      %p = alloca i32
      store i32 1, ptr %p
      %n = load i32, ptr %p
      %known = call i1 @llvm.is.constant.i32(i32 %n)
      %status = zext i1 %known to i32
      ret i32 %status
    }""")
    return compiler_gym.make_benchmark(path, run="$BIN")


def test_a_step_that_breaks_the_program_ends_a_timed_episode(make_compat, fragile):
    env = wrappers.RuntimePointEstimateReward(make_compat(benchmark=fragile), runtime_count=1)
    env.reset()
    earned = env.step("-dce")[1]
    _, reward, done, info = env.step("-mem2reg")
    assert (reward, done) == (-earned, True) and "status 1" in info["error_details"]


def test_a_step_that_breaks_the_program_fails_validation(make_compat, fragile):
    env = wrappers.ValidateBenchmarkAfterEveryStep(make_compat("llvm-ic-v0", benchmark=fragile), reward_penalty=-5)
    env.reset()
    assert env.step("-dce")[1:3] == (0, False)
    _, reward, done, info = env.step("-mem2reg")
    assert (reward, done) == (-5, True) and isinstance(info["error_details"], compiler_gym.ValidationError)


def test_steps_are_counted_and_undone(make_compat):
    env = wrappers.Counter(wrappers.ForkOnStep(make_compat("llvm-ic-v0")))
    env.reset()
    reward, _ = env.step(103)[1], env.step(53)
    env.fork().close()
    assert env.counters == {"close": 1, "reset": 1, "step": 2, "fork": 1}
    assert env.undo().actions == env.actions == [103] and env.episode_reward == reward
    assert env.undo().actions == [] and env.undo() is None


def test_states_are_logged_to_sqlite(make_compat, tmp_path):
    with wrappers.SynchronousSqliteLogger(make_compat("llvm-ic-v0"), tmp_path / "new" / "a.db") as env:
        env.reset()
        reward, _, ir = env.step(103)[1], env.step(103), env.ir
    with contextlib.closing(sqlite3.connect(tmp_path / "new" / "a.db")) as database:
        states = database.execute("select actions, ir_instruction_count_oz_reward from States").fetchall()
        _, last = database.execute("select compressed_llvm_ir, pickled_compressed_programl from Observations")
    assert states == [("", 0), ("103", reward), ("103 103", reward)]
    assert zlib.decompress(last[0]).decode() == ir and pickle.loads(zlib.decompress(last[1])).number_of_nodes()
    (tmp_path / "text").write_text("This is not a database." * 9)
    with pytest.raises(ValueError, match="text"):
        wrappers.SynchronousSqliteLogger(make_compat(), tmp_path / "text")


def test_gym_makes_and_wraps_an_env_of_ones_own(monkeypatch):
    class Echo(gym.Env):
        observation_space = gym.spaces.Discrete(9)

        def __init__(self, start):
            self.start = start

        def reset(self):
            return self.start

        def step(self, action):
            return action, 1, False, {}

    class Next(gym.ActionWrapper):
        def action(self, action):
            return action + 1

    monkeypatch.setattr(gym.envs.registry, "env_specs", {})
    gym.envs.registration.register(id="Echo-v0", entry_point=Echo, kwargs={"start": 1}, max_episode_steps=2)
    env = gym.wrappers.FlattenObservation(gym.wrappers.TransformReward(Next(gym.make("Echo-v0", start=3)), str))
    assert env.reset().argmax() == env.start == env.spec.make().reset() == 3
    (observation, *first), (_, *second) = env.step(4), env.step(4)
    assert (observation.argmax(), first, second) == (5, ["1", False, {}], ["1", True, {"TimeLimit.truncated": True}])
    with pytest.raises(gym.error.Error, match="Echo-v0"):
        gym.make("gcc-v0")


def test_the_helpers_give_what_compilergyms_do():
    durations = [timer.humanize_duration(it) for it in (1e-8, 2e-6, 0.0123, 1.5, 100)]
    assert durations == ["10.0ns", "2.0us", "12.3ms", "1.500s", "100.0s"]
    assert timer.humanize_duration_hms(4000.7) == "1:06:40"
    with timer.Timer() as clock:
        pass
    assert clock.time == clock.time > 0
    assert [statistics.geometric_mean(it) for it in ([], [-1, 2], [1, 4])] == [0, 0, 2]
    assert (statistics.arithmetic_mean([]), statistics.stdev([1, 3])) == (0, 1)
    assert [truncate.truncate("abcdefghij\nb\nc", 6, 2, tail) for tail in (False, True)] == ["abc...\nb...", "b\nc"]
    assert tabulate.tabulate([[1, "a"]], ["x", "y"], "csv") == "x,y\r\n1,a\r\n"
    assert "|   1 | a   |" in tabulate.tabulate([[1, "a"]], ["x", "y"])


def test_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("COMPILER_GYM_LOGS", str(tmp_path))
    one, other = (runfiles_path.create_user_logs_dir("search") for _ in range(2))
    assert one != other and one.is_dir() and one.parents[1] == tmp_path / "search"
    before = os.getcwd()
    with temporary_working_directory.temporary_working_directory() as folder:
        assert folder.samefile(".")
    assert os.getcwd() == before and not folder.exists()


def test_a_hook_that_a_script_has_not_overridden_raises(make_compat):
    for wrapper in (gym.ActionWrapper, gym.RewardWrapper, gym.ObservationWrapper, wrappers.ActionWrapper):
        env = make_compat("llvm-ic-v0")
        env.reset()
        with pytest.raises(NotImplementedError):
            wrapper(env).step(0)
    with pytest.raises(NotImplementedError, match="the reward mine has no update"):
        env.step(0, reward_spaces=[spaces.Reward("mine")])
    with pytest.raises(NotImplementedError, match="no benchmark_from_parsed_uri"):
        datasets.Dataset("benchmark://mine-v0", "Mine").benchmark("benchmark://mine-v0/a")
