"""What a process that `os.fork()` made can do, whatever its parent's other threads were doing."""

import contextlib
import os
import pickle
import signal
import threading
from pathlib import Path

import pytest
from conftest import eventually

import irgym
from irgym import errors

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork")


def in_child(work):
    """What `work` returns in a forked process."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(60)
            os.write(writer, pickle.dumps(work()))
        except BaseException as error:
            os.write(writer, pickle.dumps(error))
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as answer:
        assert os.waitpid(child, 0)[1] == 0, "the child hung"
        return pickle.load(answer)


class Gate:
    """A build command that waits once it is armed, and so keeps a thread in a call."""

    def __init__(self, folder):
        self.armed, self.entered, self.opened = (folder / name for name in ["armed", "entered", "opened"])
        wait = f"touch {self.entered}; until [ -e {self.opened} ]; do sleep 0.01; done"
        self.build = f"sh -c 'if rm {self.armed}; then {wait}; fi; cp $OBJ $OUT'"

    @contextlib.contextmanager
    def holding(self, work):
        self.armed.touch()
        (thread := threading.Thread(target=work)).start()
        try:
            assert eventually(self.entered.exists)
            yield
        finally:
            self.opened.touch()
            thread.join()


@pytest.mark.parametrize("is_restored", [False, True])
def test_a_child_can_step_the_busy_env_and_its_forks(make, tmp_path, is_restored):
    gate = Gate(tmp_path)
    env = make(build=gate.build, reward_space="TextSizeBytes", step_limit=9)
    env.reset()
    env.reward["IrInstructionCount"]
    env.multistep(["-sroa", "function(early-cse)"])
    if is_restored:
        env.restore_state(env.save_state())
    env.step("-simplifycfg")

    def go_on(env):
        reward = env.step("-instcombine")[1]
        return reward, env.reward["IrInstructionCount"], env.episode_reward, env.actions, env.steps_left

    idle, expected = env.fork(), go_on(env.fork())
    with gate.holding(lambda: env.step("-reg2mem")):
        with pytest.raises(errors.UsageError, match="another thread"):
            env.step("-sroa")
        assert in_child(lambda: [go_on(idle), go_on(env)]) == [expected, expected]
    assert env.actions[-1] == env.action_space["-reg2mem"]


def test_a_child_can_step_a_busy_vector_env(tmp_path):
    gate = Gate(tmp_path)
    with contextlib.closing(irgym.LlvmVectorEnv(2, build=gate.build, reward_space="TextSizeBytes")) as envs:
        envs.reset()
        expected = envs.envs[0].fork().step(103)[1]
        with gate.holding(lambda: envs.step([103, 103])):
            assert in_child(lambda: envs.step([103, 103])[1].tolist()) == [expected, expected]


def test_a_child_can_compile_while_its_parent_does(source):
    is_done = threading.Event()

    def compile_on():
        while not is_done.is_set():
            irgym.make_benchmark(source)

    (thread := threading.Thread(target=compile_on)).start()
    try:
        assert {in_child(lambda: irgym.make_benchmark(source).copt == []) for _ in range(15)} == {True}
    finally:
        is_done.set()
        thread.join()


def test_each_process_has_its_own_bitcode_files(make_compat):
    env = make_compat()
    env.reset()
    own = env.observation["BitcodeFile"]

    def write_and_close():
        with env:
            return env.observation["BitcodeFile"]

    paths = {in_child(write_and_close) for _ in range(2)}
    assert in_child(env.close) is None
    assert len(paths | {own, env.observation["BitcodeFile"]}) == 4 and Path(own).read_bytes() == env.bitcode
