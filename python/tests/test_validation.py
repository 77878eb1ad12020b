import warnings

import pytest

import irgym
from irgym import errors


@pytest.fixture
def library(tmp_path):
    (tmp_path / "a.c").write_text("int twice(int x) { return 2 * x; }")
    return tmp_path / "a.c"


def test_okay_says_when_nothing_was_run(make, library):
    env = make(benchmark=library)
    env.reset()
    result = env.validate()
    for truth in [irgym.Validation.okay, bool]:
        with pytest.warns(errors.IrgymWarning, match="was not run"):
            assert truth(result)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert (result.okay(require_run=False), result.okay(require_run=True)) == (True, False)
        assert "NOT RUN" in str(result)
        env.step("internalize,globaldce")
        assert not env.validate() and "no longer exports twice" in str(env.validate())
        env.reset(benchmark="builtin/crc32")
        assert env.validate() and env.validate().okay(require_run=True)


def test_a_missing_emulator_is_an_error(make):
    env = make(run="timeout 10 no-such-emulator $BIN")
    env.reset()
    with pytest.raises(errors.MachineError, match="never started"):
        env.validate()


def test_compat_has_compilergyms_fields(make_compat, library):
    env = make_compat(reward_space="IrInstructionCount")
    env.reset()
    env.step("-mem2reg")
    state = env.state
    state.reward += 1
    result = env.validate(state)
    assert result.state == state and result.benchmark_semantics_validated and result.reward_validation_failed
    assert not (result.okay() or result.benchmark_semantics_validation_failed or result.actions_replay_failed)
    assert env.validate() == irgym.Validation(ran=True, problems=[])
    env.reset(library)
    assert not env.validate().benchmark_semantics_validated
