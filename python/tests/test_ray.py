import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ray import cloudpickle
from ray_cluster import can_isolate, isolated

import irgym.ray
from irgym.ray._parcels import pack, select


@pytest.mark.cluster
def test_on_two_nodes():
    if not can_isolate():
        pytest.skip("this machine lets no user make namespaces, and Ray is never started outside one")
    tests = Path(__file__).with_name("on_two_nodes.py")
    done = subprocess.run(isolated(sys.executable, "-m", "pytest", tests), capture_output=True, text=True, timeout=1800)
    assert done.returncode == 0, done.stdout + done.stderr


def test_without_ray_the_import_says_what_to_install():
    script = "import sys; sys.modules['ray'] = None; import irgym; print('loaded'); import irgym.ray"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "loaded\n"
    assert "pip install 'irgym[ray]'" in done.stderr


def test_an_env_creator_needs_nothing_of_the_callers_folder(tmp_path, monkeypatch):
    (tmp_path / "caller").mkdir()
    monkeypatch.chdir(tmp_path / "caller")
    Path("a.c").write_text("int main(int n, char **v) { int s = 0; while (--n) s += n * n; return s; }")
    thumb = ["--target=thumbv7m-none-eabi"]
    creators = [
        irgym.ray.env_creator([irgym.make_benchmark("a.c", copt=thumb)], reward_space="TextSizeOz"),
        irgym.ray.env_creator(["a.c"], copt=thumb, reward_space="TextSizeO3"),
        irgym.ray.env_creator(["a.c"], copt=["-fsanitize=bounds", "-fsanitize-trap=all"], reward_space="TextSizeOz"),
        irgym.ray.env_creator(["a.c"], build="$CC $OBJ -o $OUT", run="$BIN", reward_space="TextSizeOz"),
    ]
    pickled = cloudpickle.dumps(creators)
    monkeypatch.chdir(tmp_path)
    shutil.rmtree("caller")
    for create in pickle.loads(pickled):
        with create({}) as env:
            env.reset()
            assert env.step("sroa")[1] > 0


def test_a_module_of_a_corpus_travels_with_its_flags(tmp_path):
    for name in ["a.o.bc", "a.o.cmd", "b.o.bc"]:
        (tmp_path / name).write_text(name)
    (parcels,) = pack(select(tmp_path, [], None), 2)
    assert [sorted(parcel.files.values()) for parcel in parcels] == [[b"a.o.bc", b"a.o.cmd"], [b"b.o.bc"]]
