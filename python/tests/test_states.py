import copy
import json
import pickle

import gymnasium
import pytest
from conftest import CASES, stock_opt

import irgym
from irgym import errors


@pytest.mark.parametrize("clone", [lambda env: pickle.loads(pickle.dumps(env)), copy.deepcopy], ids=["pickle", "copy"])
def test_a_pickled_env_goes_on_as_the_original_does(make, clone):
    env = make(benchmark="builtin", max_episode_steps=9)
    env.reset(seed=3)
    for action in ["-sroa", "-constprop", "-instsimplify", "cgscc(inline),globaldce"]:
        env.step(action)
    twin = clone(env)
    assert twin.worker_pid != env.worker_pid
    assert (twin.actions, twin.steps_left, twin.episode_reward) == (env.actions, 5, env.episode_reward)
    assert twin.step("-instcombine")[1:] == env.step("-instcombine")[1:]
    assert twin.ir == env.ir
    assert [twin.reset()[1] for _ in range(3)] == [env.reset()[1] for _ in range(3)]


def test_a_pickle_needs_neither_the_source_file_nor_a_reset(source):
    with gymnasium.make("irgym/llvm-v0", benchmark=source) as env:
        pickled, expected = pickle.dumps(env), env.reset()[0]
    source.unlink()
    assert pickle.loads(pickled).reset()[0].tolist() == expected.tolist()


def test_errors_can_be_pickled(make):
    with pytest.raises(KeyError) as caught:
        make(observation_space="Nope")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize("seed", range(3))
def test_a_saved_state_a_fork_and_stock_opt_agree(make, tmp_path, seed):
    env = make(benchmark="builtin", action_space="size")
    env.reset(seed=seed)
    env.action_space.seed(seed)
    start = env.bitcode
    for _ in range(20):
        env.step(env.action_space.sample())
    env.save_state(tmp_path / "state.json")

    other = make(action_space="size")
    assert other.validate(tmp_path / "state.json") == irgym.Validation(ran=True, problems=[])
    other.restore_state(tmp_path / "state.json")
    assert (other.benchmark, other.actions, other.episode_reward) == (env.benchmark, env.actions, env.episode_reward)
    assert other.ir == env.ir == env.fork().ir
    assert stock_opt(env.bitcode) == stock_opt(start, env.pipeline)


def test_validation_finds_a_miscompile(make):
    env = make(benchmark=CASES / "crash" / "attributor_miscompile.ll", build="$CC $OBJ -o $OUT", run="$BIN")
    env.reset()
    assert env.validate()
    env.multistep(["attributor", "-early-cse"])
    assert not env.validate()


def test_validation_finds_a_wrong_reward_and_a_newer_state_is_refused(make):
    env = make()
    env.reset()
    env.step("-sroa")
    fields = json.loads(env.save_state().to_json())
    boastful = irgym.SavedState.from_json(json.dumps(fields | {"rewards": {"IrInstructionCountOz": 9}}))
    assert "9 was saved" in env.validate(boastful).error_details
    with pytest.raises(errors.InputError, match="newer"):
        irgym.SavedState.from_json(json.dumps(fields | {"version": 99}))


def test_a_benchmark_that_the_first_release_pickled_still_opens(make):
    benchmark = pickle.loads((CASES / "episodes/benchmark_v1.pickle").read_bytes())
    assert benchmark.copt == ["-ffunction-sections"]
    env = make(benchmark=benchmark)
    env.reset()
    assert ".text.main" in env.observation["SectionSizes"]
