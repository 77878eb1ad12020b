import gymnasium
import numpy as np
import pytest
from conftest import CASES, is_alive
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

import irgym

ARGUMENTS = {"benchmark": "builtin", "action_space": "size", "max_episode_steps": 3}


def trace(envs, steps=8):
    envs.action_space.seed(0)
    try:
        return [envs.reset(seed=5)] + [envs.step(envs.action_space.sample()) for _ in range(steps)]
    finally:
        envs.close()


def reference(vector_kwargs=None, mode="sync", **arguments):
    return gymnasium.make_vec("irgym/llvm-v0", 3, mode, vector_kwargs, **ARGUMENTS, **arguments)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("space", ["InstCount", "InstCountDict"])
def test_the_native_vector_env_does_what_gymnasiums_own_does(mode, space):
    native = gymnasium.make_vec("irgym/llvm-v0", 3, autoreset_mode=mode, observation_space=space, **ARGUMENTS)
    assert isinstance(native, irgym.LlvmVectorEnv)
    expected = trace(reference({"autoreset_mode": mode}, observation_space=space))
    for ours, theirs in zip(trace(native), expected, strict=True):
        # Ours has these keys on every step, so that a caller can count on them.
        for key in {"action_had_no_effect", "_action_had_no_effect"} - set(theirs[-1]):
            ours[-1].pop(key, None)
        assert data_equivalence(ours, theirs, exact=True), (ours, theirs)


@pytest.mark.parametrize("context", ["fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_async_vector_env_gives_the_same(make, context):
    parent = make()
    parent.reset()
    assert data_equivalence(trace(reference({"context": context}, "async"), 4), trace(reference(), 4), exact=True)
    assert parent.step("-sroa")[1] > 0


def test_workers_run_at_the_same_time(tmp_path):
    # Each build waits until the other has begun, so one at a time would time out.
    meet = f"sh -c 'mktemp -p {tmp_path}; until [ $(ls {tmp_path} | wc -l) -ge 2 ]; do sleep 0.01; done; cp $OBJ $OUT'"
    envs = irgym.LlvmVectorEnv(2, num_threads=2, build=meet, reward_space="TextSizeBytes", timeout=20)
    envs.reset()
    assert (envs.step(["-sroa", "-sroa"])[1] > 0).all()
    workers = set(envs.get_attr("worker_pid"))
    envs.close()
    assert len(workers) == 2 and not any(map(is_alive, workers))


def test_a_crash_truncates_one_env_only():
    envs = irgym.LlvmVectorEnv(2, benchmark=CASES / "crash" / "scalarizer_segv.ll")
    envs.reset()
    *_, truncated, info = envs.step(["-dce", "scalarizer"])
    assert truncated.tolist() == info["_error_type"].tolist() == [False, True]
    assert not envs.step([0, 0])[3].any()
    assert [len(actions) for actions in envs.get_attr("actions")] == [2, 0]


def test_no_env_moves_if_an_action_is_wrong():
    envs = irgym.LlvmVectorEnv(2)
    envs.reset()
    for actions in [[0, 124], [0]]:
        with pytest.raises(ValueError):
            envs.step(actions)
    assert envs.get_attr("actions") == ([], [])


def test_a_mask_resets_some_envs():
    envs = irgym.LlvmVectorEnv(2, autoreset_mode=AutoresetMode.DISABLED)
    start, _ = envs.reset()
    stepped = envs.step(np.array([103, 103]))[0]
    observations, _ = envs.reset(options={"reset_mask": np.array([True, False])})
    assert observations.tolist() == [start[0].tolist(), stepped[1].tolist()]


def test_each_env_has_its_own_spaces():
    envs, size = irgym.LlvmVectorEnv(2), irgym.ActionSpace("size")
    envs.reset()
    envs.set_attr("reward_space", ["IrInstructionCount", "IrInstructionCountNorm"])
    envs.set_attr("observation_space", ["InstCount", "Autophase"])
    envs.set_attr("action_space", [envs.single_action_space, size])
    start = envs.envs[0].observation["IrInstructionCount"]
    observations, rewards, *_ = envs.step([envs.single_action_space["-sroa"], size["-sroa"]])
    assert [len(observation) for observation in observations] == [70, 56] and observations in envs.observation_space
    assert rewards[0] > 1 and rewards[1] == rewards[0] / start
    assert envs.action_space.nvec.tolist() == [124, size.n]
    for env in envs.envs:
        env.observation_space = "Autophase"
    assert envs.step([0, 0])[0].shape == envs.observation_space.shape == (2, 56)
    envs.close()
