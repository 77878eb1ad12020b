"""A flag is guarded everywhere but in CompilerGym's own space."""

import pickle
from pathlib import Path

import pytest

THROWS = Path(__file__).parents[2] / "tests" / "cases" / "audit" / "cxx" / "exceptions.cpp"


@pytest.mark.parametrize("space", [None, "size", ["-lowerinvoke"], [87]])
def test_a_flag_keeps_exception_handling_and_pipeline_text_does_not(make, space):
    env = make(benchmark=THROWS, action_space=space)
    env.reset()
    assert env.step("-lowerinvoke")[-1]["action_had_no_effect"]
    assert env.pipeline == "no-op-module"
    env.step("function(lower-invoke)")
    assert " invoke " not in env.ir
    copy = pickle.loads(pickle.dumps(env))
    assert (copy.actions, copy.ir, copy.pipeline) == (env.actions, env.ir, "function(lower-invoke)")


def test_a_saved_state_tells_a_guarded_action_from_its_text(make, tmp_path):
    env = make(benchmark=THROWS)
    env.reset()
    env.multistep(["-lowerinvoke", "function(lower-invoke)"])
    env.save_state(tmp_path / "state.json")
    env.restore_state(tmp_path / "state.json")
    assert env.actions == [env.action_space["-lowerinvoke"], "function(lower-invoke)"]


@pytest.mark.parametrize("space", [None, "PassesAll", ["-lowerinvoke"], ["-dce"]])
def test_compat_has_the_actions_as_compilergym_does(make_compat, space):
    env = make_compat(benchmark=THROWS, action_space=space)
    env.reset()
    env.step("-lowerinvoke")
    assert " invoke " not in env.ir
    other = make_compat(benchmark=THROWS, action_space=space)
    other.reset()
    other.apply(env.state)
    assert other.ir == env.ir
