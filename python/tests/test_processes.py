import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import eventually, is_alive, python, with_environment

import irgym

# The build command writes its process id, and then waits.
WAITING = """
import irgym, sys
build = "sh -c 'echo $$ >> {pids}; exec sleep 600'"
envs = irgym.LlvmVectorEnv({count}, num_threads=2, build=build, reward_space="TextSizeBytes")
envs.reset()
print(*envs.get_attr("worker_pid"), flush=True)
try:
    envs.step([103, 103]) if envs.num_envs == 2 else envs.envs[0].step(103)
except KeyboardInterrupt:
    print("interrupted, and then", envs.envs[0].observation["InstCount"].shape)
"""


def start_waiting(tmp_path, count):
    pids, temporary = tmp_path / "pids", tmp_path / "tmp"
    temporary.mkdir()
    pids.touch()
    script = WAITING.format(pids=pids, count=count)
    # A test runner that was started in the background ignores SIGINT, and so would its children.
    script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + script
    process = python(script, env=with_environment(TMPDIR=temporary), start_new_session=True)
    workers = process.stdout.readline().split()
    assert eventually(lambda: len(pids.read_text().split()) == count)
    return process, workers + pids.read_text().split(), temporary


@pytest.mark.parametrize("count", [1, 2], ids=["env", "vector"])
def test_ctrl_c_ends_a_wait_and_leaves_nothing(tmp_path, count):
    process, descendants, temporary = start_waiting(tmp_path, count)
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate(timeout=50)[0] == "interrupted, and then (70,)\n"
    assert eventually(lambda: not any(map(is_alive, descendants)))
    assert list(temporary.iterdir()) == []


def test_killing_the_parent_leaves_nothing(tmp_path):
    process, descendants, temporary = start_waiting(tmp_path, 2)
    process.kill()
    process.communicate()
    assert eventually(lambda: not any(map(is_alive, descendants)))
    assert eventually(lambda: list(temporary.iterdir()) == [])


def test_a_normal_exit_without_close_leaves_nothing_and_llvm_stays_out_of_python(tmp_path):
    script = """
import irgym, sys
env = irgym.make("llvm-v0", build="$CC $OBJ -o $OUT")
env.reset()
env.observation["TextSizeBytes"]
print(env.worker_pid, "libLLVM" in open("/proc/self/maps").read(), "networkx" in sys.modules)
"""
    worker, *loaded = python(script, env=with_environment(TMPDIR=tmp_path)).communicate()[0].split()
    assert loaded == ["False", "False"]
    assert eventually(lambda: not is_alive(worker) and list(tmp_path.iterdir()) == [])


def test_32_envs_start_at_once_on_an_empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("IRGYM_HOME", str(tmp_path))
    together = threading.Barrier(32)

    def episode(_):
        together.wait()
        with irgym.make("llvm-v0") as env:
            env.reset()
            return env.step("-mem2reg")[1]

    with ThreadPoolExecutor(32) as pool:
        (reward,) = set(pool.map(episode, range(32)))
    assert reward > 0


def test_other_threads_run_while_an_env_waits(make, tmp_path):
    begun, answer = tmp_path / "begun", tmp_path / "answer"
    env = make(build=f"sh -c 'touch {begun}; until [ -e {answer} ]; do sleep 0.01; done; cp $OBJ $OUT'", timeout=20)
    env.reset()
    helper = threading.Thread(target=lambda: eventually(begun.exists) and answer.touch())
    helper.start()
    assert env.observation["TextSizeBytes"] > 0
    helper.join()


@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_a_forked_process_gets_a_worker_of_its_own(make):
    env = make()
    env.reset()
    env.step("-sroa")
    worker, expected = env.worker_pid, env.fork().step("-instcombine")[1]
    if (child := os.fork()) == 0:
        try:
            os._exit(0 if env.step("-instcombine")[1] == expected and env.ir and env.worker_pid != worker else 1)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert (env.step("-instcombine")[1], env.worker_pid) == (expected, worker)


def test_memory_levels_off_over_resets_of_different_programs(make):
    env = make(reward_space=None)

    def resident_after(numbers):
        for number in numbers:
            ir = f'@text = constant [4000 x i8] c"{number:4000}"'
            env.reset(benchmark=irgym.Benchmark.from_file_contents(f"benchmark://made/{number}", ir))
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    # The programs of the second part have 12 MB.
    assert -resident_after(range(1000)) + resident_after(range(1000, 4000)) < 4 << 20


def test_a_missing_worker_is_an_error_that_names_it(monkeypatch):
    monkeypatch.setenv("IRGYM_WORKER", "/no/such/worker")
    with pytest.raises(OSError, match="/no/such/worker"):
        irgym.make("llvm-v0")


def test_a_profilers_signals_do_not_look_like_a_stuck_worker(make):
    env = make(build="sh -c 'sleep 1; cp $OBJ $OUT'")
    env.reset()
    worker, handler = env.worker_pid, signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
    try:
        assert env.observation["TextSizeBytes"] > 0
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
    assert env.worker_pid == worker
