from contextlib import closing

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


def test_a_mistyped_pass_moves_no_env_and_an_ended_episode_takes_no_step():
    envs = irgym.LlvmVectorEnv(2, autoreset_mode="Disabled", max_episode_steps=1)
    envs.reset()
    with pytest.raises(irgym.errors.UsageError, match="did you mean sroa"):
        envs.step([103, "-sora"])
    envs.step([103, 53])
    envs.reset(options={"reset_mask": np.array([True, False])})
    for step in (envs.step, envs.send):
        with pytest.raises(irgym.errors.ResetNeededError, match="env 1"):
            step([103, 103])
    assert envs.get_attr("actions") == ([], [53])
    envs.close()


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


def plans_for(envs, steps):
    return np.random.default_rng(0).integers(envs.single_action_space.n, size=(steps, envs.num_envs))


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("batch_size", [1, 2, 4])
def test_an_env_at_its_own_pace_sees_what_it_sees_in_step(mode, batch_size):
    settings = {"autoreset_mode": mode, "observation_space": "InstCount", **ARGUMENTS}
    with closing(irgym.LlvmVectorEnv(4, **settings)) as envs:
        plans = plans_for(envs, 40)
        expected = [(envs.reset(seed=5)[0], np.zeros(4), np.zeros(4), np.zeros(4))]
        expected += [envs.step(actions)[:4] for actions in plans]

    with closing(gymnasium.make_vec("irgym/llvm-v0", 4, batch_size=batch_size, **settings)) as envs:
        envs.async_reset(seed=5)
        taken = np.zeros(4, int)
        while taken.sum() < 36:
            *results, info = envs.recv()
            ids = info["env_id"]
            assert len(set(ids)) == batch_size and all(len(info[key]) == batch_size for key in info if key[0] == "_")
            for row, index in enumerate(ids):
                for got, wanted in zip(results, expected[taken[index]], strict=True):
                    assert np.array_equal(got[row], wanted[index])
            envs.send(plans[taken[ids], ids], ids)
            taken[ids] += 1


def test_a_slow_step_holds_up_no_other_env(tmp_path):
    # One build of a changed module waits for the file `go`.
    gate = f"mkdir {tmp_path}/armed/taken 2>/dev/null && until [ -e {tmp_path}/go ]; do sleep 0.01; done"
    settings = {"build": f"sh -c '{gate}; cp $OBJ $OUT'", "observation_space": "TextSizeBytes", "timeout": 60}
    with closing(irgym.LlvmVectorEnv(2, num_threads=2, batch_size=1, **settings)) as envs:
        envs.reset()
        (tmp_path / "armed").mkdir()
        envs.send(["-sroa", "-sroa"])
        (quick,) = envs.recv()[-1]["env_id"]
        for action in ["-instcombine", "-simplifycfg"]:
            envs.send([action], [quick])
            assert envs.recv()[-1]["env_id"] == [quick]
        with pytest.raises(irgym.errors.UsageError, match="under way"):
            envs.step(["-dce", "-dce"])
        (tmp_path / "go").touch()
        assert envs.recv()[-1]["env_id"] == [1 - quick]


def test_a_wrong_send_or_recv_says_why_and_moves_no_env():
    envs = irgym.LlvmVectorEnv(2, batch_size=2)
    envs.reset()
    for call, message in [
        (envs.recv, "send to more"),
        (lambda: envs.send([0]), "as many actions"),
        (lambda: envs.send([0, 0], [1, 1]), "different numbers"),
        (lambda: envs.send([0], [2]), "from 0 to 1"),
        (lambda: envs.send([0, 999]), "999"),
        (lambda: irgym.LlvmVectorEnv(2, batch_size=3), "batch_size"),
    ]:
        with pytest.raises(irgym.errors.UsageError, match=message):
            call()
    assert envs.get_attr("actions") == ([], [])
    workers = envs.get_attr("worker_pid")
    envs.send(["-sroa", "-sroa"])
    envs.close()
    assert not any(map(is_alive, workers))
