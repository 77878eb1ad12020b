"""What CompilerGym's scripts do to an env, a program and a dataset."""

import copy
import io
import os
import pickle
import subprocess

import numpy as np
import pytest
from conftest import CASES, CRC32, SOURCE, eventually, is_alive
from irgym.compat.envs.llvm.llvm_rewards import BaselineImprovementNormalizedReward
from irgym.compat.service.proto import BenchmarkDynamicConfig, Command

import irgym
import irgym.compat as compiler_gym
from irgym.compat import gym, spaces
from irgym.compat.datasets import Benchmark, BenchmarkUri, Dataset, FilesDataset
from irgym.compat.envs import llvm


class Steps(spaces.Reward):
    """Each step earns one more than the last."""

    def __init__(self, **arguments):
        super().__init__(name="steps", **arguments)

    def reset(self, benchmark, observation_view):
        self.seen = []

    def update(self, actions, observations, observation_view):
        self.seen.append(actions)
        return len(self.seen)


@pytest.mark.parametrize(("name", "bad"), [("observation", 0), ("observation", 2.5), ("warmup_runs", -1)])
def test_a_bad_count_of_runs_is_refused_and_the_old_one_stays(make_compat, name, bad):
    env, name = make_compat(), f"runtime_{name}_count"
    before = getattr(env, name)
    with pytest.raises(ValueError, match=name):
        setattr(env, name, bad)
    assert getattr(env, name) == before


def test_an_episode_outlasts_close_and_a_fork_replays_it(make_compat):
    with make_compat("llvm-ic-v0", benchmark="builtin") as env:
        env.reset()
        reward, state, module, worker = env.step(103)[1], env.state, env.ir_sha1, env.worker_pid
    env.close()
    assert (env.actions, env.episode_reward, env.state, env.in_episode) == ([103], reward, state, False)
    assert eventually(lambda: not is_alive(worker))
    with env.fork() as fork:
        assert (fork.state, fork.ir_sha1, env.in_episode) == (state, module, True)
    env.reset()
    assert (env.actions, env.episode_reward) == ([], 0)


def test_a_fork_before_the_reset_starts_an_episode_in_both(make_compat):
    env = make_compat("llvm-ic-v0")
    assert env.fork().step(103)[1] > 0 and env.in_episode and env.actions == []


def test_a_change_to_a_spec_stays_in_its_env_and_later_forks(make_compat):
    env = make_compat("llvm-autophase-ic-v0")
    env.reset()
    fork = env.fork()
    fork.observation_space_spec.space = gym.spaces.Box(0, 1, (57,))
    fork.reward_space.success_threshold = 2
    assert (env.observation_space.shape, env.reward_space.success_threshold) == ((56,), 1)
    for later in [fork.fork(), copy.deepcopy(fork)]:
        assert (later.observation_space.shape, later.reward_space.success_threshold) == ((57,), 2)


def test_an_env_pickled_by_irgym_0_1_keeps_its_reward(make_compat):
    env = make_compat("llvm-ic-v0")
    env.reset()
    reward, newer = env.step(103)[1], {"_total", "_actions_at_close", "_observation_specs", "_reward_specs", "datasets"}
    with type(env).__new__(type(env)) as old:
        old.__setstate__({name: value for name, value in env.__getstate__().items() if name not in newer})
        assert old.episode_reward == reward and old.fork().step(53) == env.step(53)


def test_a_state_is_copied_and_read_with_empty_cells():
    (state,) = compiler_gym.CompilerEnvStateReader(io.StringIO(f"{CRC32},,,opt -sroa input.bc -o output.bc\n"))
    assert (state.reward, state.walltime) == (None, 0)
    other = state.copy(update={"reward": "2"})
    other.walltime = 5
    assert (other.reward, state.walltime) == (2.0, 0) and type(state).parse_raw(other.json()).dict() == other.dict()
    with pytest.raises(ValueError, match="line 1"):
        list(compiler_gym.CompilerEnvStateReader(io.StringIO("a,1,-1,b\n")))


@pytest.mark.parametrize("uri", ["builtin/absent", "benchmark://absent-v0/a", "generator://csmith-v0/a"])
def test_an_unknown_program_is_a_lookup_error(make_compat, uri):
    env = make_compat()
    ways = [
        env.reset,
        env.datasets.benchmark,
        lambda it: env.reset(Benchmark(it)),
        lambda it: make_compat(benchmark=it),
    ]
    for way in [*ways, lambda it: setattr(env, "benchmark", it), env.datasets["builtin"].benchmark]:
        with pytest.raises(LookupError) as caught:
            way(uri)
        assert isinstance(caught.value, irgym.errors.InputError)


def test_a_reward_of_ones_own_follows_resets_forks_and_pickles(make_compat):
    env = make_compat()
    env.reward.add_space(Steps())
    env.reset(reward_space="steps")
    assert [env.step(103)[1], env.multistep([1, 2])[1], env.episode_reward] == [1, 2, 3]
    for other in [env.fork(), pickle.loads(pickle.dumps(env))]:
        assert (other.step(0)[1], other.episode_reward) == (3, 6)
    assert env.reward_space.seen == [[103], [1, 2]] and env.validate(env.state).reward_validated
    assert env.step(0, reward_spaces=["IrInstructionCount", "steps"])[1][1] == 3 and env.reward.steps() == 4
    env.reset()
    assert env.step(0)[1] == 1
    del env.reward.spaces["steps"]
    assert "steps" not in env.reward.spaces and "IrInstructionCount" in env.reward.spaces


def test_a_reward_of_ones_own_says_what_a_crash_earns(make_compat):
    env = make_compat(reward_space=Steps(default_value=-5, default_negates_returns=True))
    env.reset(CASES / "crash" / "scalarizer_segv.ll")
    assert [env.step("-dce")[1:3], env.step("-scalarizer")[1:3]] == [(1, False), (-6, True)]


def test_the_reward_classes_agree_with_the_engine(make_compat):
    env, cost = make_compat(), "IrInstructionCount"
    names = {"cost_function": cost, "init_cost_function": f"{cost}O0", "baseline_cost_function": f"{cost}Oz"}
    env.reward.add_space(BaselineImprovementNormalizedReward(name="mine", **names))
    env.reward.add_space(spaces.DefaultRewardFromObservation(cost, name="rise"))
    env.reset()
    steps = [env.step(action, reward_spaces=["mine", f"{cost}Oz", "rise"])[1] for action in (103, 53)]
    mine, engines, rises = zip(*steps, strict=True)
    assert mine == engines and mine[0] > 0 and sum(rises) == env.observation[cost]


def test_a_derived_space_can_be_derived_from(make_compat):
    env = make_compat()
    env.observation.add_derived_space(id="Total", base_id="InstCount", translate=lambda it: it[0], to_string=hex)
    env.observation.add_derived_space(id="Inverse", base_id="Total", translate=lambda it: 1 / int(it))
    total = env.reset(observation_space="Total")
    assert total == env.observation.IrInstructionCount() == int(env.render("ansi"), 16)
    assert env.step([], observation_spaces=["Inverse"])[0] == [1 / total] == [env.fork().observation.Inverse()]
    assert "Total" not in make_compat().observation.spaces


def test_send_param_applies_a_baseline_and_sets_counts(make_compat):
    env = make_compat()
    env.reset()
    env.send_param("llvm.apply_baseline_optimizations", "-Oz")
    assert env.observation.IrInstructionCount() == env.observation.IrInstructionCountOz()
    env.send_param("llvm.set_runtimes_per_observation_count", "2")
    assert env.send_param("llvm.get_runtimes_per_observation_count", "") == "2"
    with pytest.raises(ValueError, match="set_option"):
        env.send_param("llvm.other", "1")


def test_a_command_line_is_loaded_and_then_compiled_from_the_state(make_compat, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "café main.c").write_text("int f(void);\nint main(void) { return f(); }")
    (tmp_path / "f.c").write_text("int f(void) { int n = N; return n; }")
    env = make_compat()
    env.reset(benchmark := env.make_benchmark_from_command_line("gcc -DN=7 'café main.c' f.c -lm -o both"))
    env.step("-mem2reg")
    assert not (tmp_path / "both").exists()
    benchmark.compile(env)
    assert subprocess.run(["./both"]).returncode == 7
    env.reset(env.make_benchmark_from_command_line(["clang", "-c", "-DN=1", tmp_path / "f.c"]))
    env.benchmark.compile(env)
    assert sorted(os.listdir()) == ["both", "café main.c", "f.c", "f.o"]
    env.reset(benchmark := llvm.make_benchmark(llvm.ClangInvocation(["f.c", "-DN=3"])))
    with pytest.raises(compiler_gym.errors.BenchmarkInitError, match=r"(?s)f\.c.*main"):
        benchmark.compile(env)
    with pytest.raises(ValueError, match="no source file"):
        env.make_benchmark_from_command_line("gcc f.o")


def test_the_commands_in_proto_hold_from_the_next_reset(make_compat, source):
    env = make_compat(benchmark=source)
    env.reset()
    assert not env.observation.IsRunnable() and env.benchmark.proto.program.contents == env.bitcode
    build, run = Command(["$CC", "$IN"], outfile=["sum"]), Command(["./sum | grep 285"])
    env.benchmark.proto.dynamic_config.MergeFrom(BenchmarkDynamicConfig(build, run))
    env.reset()
    assert env.observation.IsRunnable() and pickle.loads(pickle.dumps(env.benchmark)).run == env.benchmark.run
    env.benchmark.proto.dynamic_config.run_cmd.argument[0] = "./sum | grep 286"
    assert env.reset() is None and not env.observation.IsRunnable()


def test_validation_calls_back(make_compat):
    env, error = make_compat("llvm-ic-v0"), compiler_gym.ValidationError(type="Too many", data={"most": 1})
    env.benchmark.add_validation_callback(lambda env: [error] if len(env.actions) > 1 else [])
    env.reset()
    states = [env.step(103) and env.state, env.step(53) and env.state]
    good, bad = compiler_gym.validate_states(env.fork, states, nproc=1, inorder=True)
    assert good.okay() and not bad.okay() and bad.errors == env.benchmark.validate(env) == [error]
    assert '"most": 1' in bad.json()


def test_every_program_is_of_the_class_that_scripts_import(make_compat, source):
    env = make_compat(copt="-DN=1")
    env.reset(irgym.make_benchmark(source))
    dataset, pieces = env.datasets["builtin"], llvm.split_benchmark_by_function(env)
    found = [env.benchmark, next(iter(dataset)), dataset["crc32"], env.datasets.random_benchmark(weighted=True)]
    found += [
        next(env.datasets.benchmarks()),
        *pieces,
        llvm.merge_benchmarks(pieces),
        Benchmark.from_file("a/b", source),
    ]
    assert {(type(it), type(it.uri)) for it in found} == {(Benchmark, BenchmarkUri)}
    assert llvm.compute_observation("IrInstructionCount", source) == env.observation.IrInstructionCount()


def test_a_uri_has_parts():
    uri = BenchmarkUri.from_string("cbench-v1/crc32?dataset=1#a")
    parts = {"scheme": "benchmark", "dataset": "cbench-v1", "path": "/crc32", "params": {"dataset": ["1"]}}
    assert {name: getattr(uri, name) for name in parts} == parts
    assert BenchmarkUri(**parts, fragment="a") == uri == pickle.loads(pickle.dumps(uri))


def test_datasets_of_ones_own(make_compat, tmp_path):
    class Constants(Dataset):
        def benchmark_uris(self):
            return [f"{self.name}/{number}" for number in (1, 2)]

        def benchmark_from_parsed_uri(self, uri):
            return Benchmark.from_file_contents(uri, f"@n = global i32 {uri.path[1:]}")

    (tmp_path / "sum.c").write_text(SOURCE)
    env = make_compat()
    env.datasets.add(Constants(name="benchmark://constants-v2", description="", license="MIT"))
    env.datasets.add(FilesDataset(tmp_path, ".c", name="benchmark://files-v0", description="", license="MIT"))
    env.reset("constants-v2/2")
    assert "i32 2" in env.ir and (len(env.datasets["constants-v2"]), env.datasets["constants-v2"].version) == (2, 2)
    env.reset("benchmark://files-v0")
    assert env.benchmark == "benchmark://files-v0/sum" and env.benchmark in list(env.datasets.benchmarks())
    with pytest.raises(LookupError):
        env.reset("files-v0/absent")
    del env.fork().datasets["files-v0"]
    assert "files-v0" in env.datasets and "files-v0" not in make_compat().datasets


def test_a_datasets_class_is_that_dataset(make_compat, tmp_path):
    dataset = llvm.datasets.CsmithDataset(tmp_path)
    assert dataset == make_compat().datasets["csmith-v0"] and dataset in llvm.datasets.get_llvm_datasets()


def test_random_search_returns_an_env_at_the_best_state(make_compat, tmp_path):
    with compiler_gym.random_search(lambda: make_compat("llvm-ic-v0"), tmp_path, 1, patience=5, nproc=2) as env:
        assert env.actions and env.episode_reward >= 0 and (tmp_path / "optimized.bc").read_bytes() == env.bitcode
    with pytest.raises(ValueError, match="reward space"):
        compiler_gym.random_search(make_compat, tmp_path)


@pytest.mark.parametrize(
    ("space", "member", "others"),
    [
        (spaces.Scalar("a", 0, 3, int), np.int32(3), [4, 1.0, "1"]),
        (spaces.Scalar("a"), -1.5, [1]),
        (spaces.Sequence("a", (1, 2), str), "ab", ["", "abc", b"a", 1]),
        (spaces.Sequence("a", dtype=int, scalar_range=spaces.Scalar("b", 0, 1, int)), [0, 1], [[2], [0.0]]),
        (spaces.SpaceSequence("a", spaces.Discrete(2, "b")), [1, 0], [[2]]),
        (spaces.Permutation("a", spaces.Scalar("b", 1, 3, int)), [3, 1, 2], [[1, 1, 2], [1, 2]]),
        (spaces.NamedDiscrete(["x", "y"], "a"), 1, [2]),
        (spaces.Dict({"b": spaces.Tuple([spaces.Discrete(1, "d")], "c")}, "a"), {"b": (0,)}, [{}]),
    ],
)
def test_a_space_knows_its_members(space, member, others):
    assert member in space and not any(other in space for other in others)
    assert space.name == "a" and copy.deepcopy(space) == space
    assert type(space) in (spaces.Sequence, spaces.SpaceSequence) or space.sample() in space


def test_the_envs_spaces_are_of_both_libraries_classes(make_compat):
    env = make_compat("llvm-autophase-ic-v0")
    assert all(isinstance(env.action_space, it) for it in (spaces.NamedDiscrete, spaces.Discrete, gym.spaces.Discrete))
    assert all(isinstance(env.observation_space, it) for it in (spaces.Box, gym.spaces.Box))
    assert isinstance(gym.spaces.flatten_space(env.action_space), gym.spaces.Box)
    assert np.array(7) in env.observation.spaces["IrInstructionCount"].space
    assert gym.spaces.Box(0, np.inf, (2,), np.uint8).high.tolist() == [255, 255]
    assert isinstance(env.reward_space, spaces.Reward) and env.reward_space.reward_on_error(2) == -2
    assert (env.action_space.from_string("-mem2reg"), env.action_space.from_string(["-mem2reg"])) == (103, [103])
