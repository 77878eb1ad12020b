import hashlib
import os
import pickle
import subprocess
from pathlib import Path

import gymnasium
import pytest

import irgym.compat
from irgym import errors
from irgym._session import worker_path


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    """The template for a cost, in C because that builds quickest."""
    command = Path(worker_path() or os.environ["IRGYM_WORKER"]).with_name("irgym")
    folder = tmp_path_factory.mktemp("plugin")
    for words in ["new memory-ops --lang c --kind cost", "build memory-ops -o memory-ops.wasm"]:
        subprocess.run([command, "plugin", *words.split()], cwd=folder, check=True, capture_output=True)
    return folder / "memory-ops.wasm"


def test_a_plugin_by_path_gives_a_reward_to_train_on(plugin, monkeypatch, tmp_path):
    monkeypatch.chdir(plugin.parent)
    with gymnasium.make("irgym/llvm-v0", plugins=[plugin.name], reward_space="MemoryOps") as env:
        monkeypatch.chdir(tmp_path)
        env.reset()
        twin = pickle.loads(pickle.dumps(env.unwrapped))
        before = twin.observation["MemoryOpsO0"]
        assert env.step(103)[1] == twin.step(103)[1] == before - twin.observation["memory-ops:MemoryOps"] > 0


def test_a_file_that_is_no_plugin_is_refused(make, tmp_path):
    (tmp_path / "a.wasm").write_text("hello")
    with pytest.raises(errors.PluginError, match=r"a\.wasm"):
        make(plugins=tmp_path / "a.wasm")


def test_an_option_holds_from_the_first_observation_through_resets_forks_and_pickles(make):
    env = make(observation_space="RuntimeSamples", options={"runtime.repeats": 2, "runtime.warmups": 0})
    assert len(env.reset()[0]) == 2
    fork = env.fork()
    env.set_option("runtime.repeats", 3)
    assert (len(env.reset()[0]), len(fork.reset()[0])) == (3, 2)
    assert len(pickle.loads(pickle.dumps(env)).observation["RuntimeSamples"]) == 3


def test_a_project_gives_programs_flags_and_plugins(make, plugin, tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    (tmp_path / "project" / "a.c").write_text("int a(void) { return N; }")
    (tmp_path / "b.c").write_text("int b(void) { return N + 1; }")
    text = f'format = 1\nprograms = ["a.c"]\nflags = ["-DN=7"]\n[[plugins]]\npath = "{plugin}"\n'
    text += f'sha256 = "{hashlib.sha256(plugin.read_bytes()).hexdigest()}"\n'
    (tmp_path / "project" / "irgym.toml").write_text(text)
    monkeypatch.chdir(tmp_path)
    env = make(project="project/irgym.toml", observation_space="MemoryOps")
    assert env.reset()[0] == 0 and "ret i32 7" in env.ir
    env.reset(benchmark="b.c")
    assert "ret i32 8" in env.ir


@pytest.mark.filterwarnings("ignore:.*Casting input x")
def test_every_observation_is_in_its_space(make):
    env = make(options={"stack.unknown": 256})
    env.reset()
    # Ir2vec needs a vocabulary.
    for name, spec in env.observation.spaces.items():
        if not spec.plugin.startswith("ir2vec@") and name[-2:] not in ("O3", "Oz"):
            assert spec.to_member(env.observation[name]) in spec.space, name
            assert spec.to_member(spec.default_value) in spec.space, name


@pytest.mark.parametrize("id", irgym.compat.COMPILER_GYM_ENVS)
def test_every_id_steps(make, make_compat, id):
    ours, theirs = make(id), make_compat(id)
    ours.reset(), theirs.reset()
    observation, reward, *_ = theirs.step(103)
    assert ours.step(103)[1] == reward or id == "llvm-v0"
    assert observation.shape == (56,) if "autophase" in id else isinstance(observation, str) == ("-ir-" in id)


def test_an_advisor_decides_in_an_env_and_its_state_replays_without_it(tmp_path, monkeypatch):
    # The Rust tests have built the plugin SDK's dependencies there, which takes a minute.
    home = Path(__file__).resolve().parents[2] / "target/tmp/home"
    command = Path(worker_path() or os.environ["IRGYM_WORKER"]).with_name("irgym")
    for words in ["new eager --kind advisor", "build eager"]:
        variables = os.environ | {"IRGYM_HOME": str(home)}
        subprocess.run([command, "plugin", *words.split()], cwd=tmp_path, env=variables, check=True)
    monkeypatch.chdir(tmp_path)
    given = {"benchmark": "builtin/json", "advisor": "eager.wasm", "options": {"eager.cost": 500}}
    with irgym.make("llvm-v0", **given) as env, irgym.make("llvm-v0", benchmark="builtin/json") as plain:
        for each in (env, plain):
            each.reset()
            each.step("clang<Oz>")
        assert env.ir != plain.ir
        assert env.observation["FlashOz"] == plain.observation["FlashBytes"]
        assert any(remark["name"] == "Advised" for remark in env.observation["Remarks"])
        with pickle.loads(pickle.dumps(env)) as twin:
            assert twin.ir == env.ir
        plain.restore_state(env.save_state())
        assert plain.ir == env.ir

        env.reset()
        env.set_option("eager.cost", "much")
        with pytest.raises(errors.PluginError, match=r"eager@0\.1\.0"):
            env.step("clang<Oz>")
    outcome = irgym.tune("builtin/crc32", tmp_path / "out", advisor="eager.wasm", evaluations=1, prune=False)
    assert outcome.details["advisor"]["plugin"]["name"] == "eager"
