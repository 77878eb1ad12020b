import subprocess
import sys
from pathlib import Path

import pytest

import irgym

IRGYM = Path(sys.executable).with_name("irgym")


def test_a_record_is_tuned_and_cc_rebuilds_its_image(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("main.c").write_text("int sum(int);\nint main(void) { return sum(4); }\n")
    Path("sum.c").write_text("int sum(int n) { int s = 0; while (n--) s += n * n; return s; }\n")
    command = ["gcc", "-Os", "main.c", "sum.c", "-o", "app"]
    subprocess.run([IRGYM, "cc", "--record", "recorded", *command], check=True)

    result = irgym.tune("recorded", "tuned", evaluations=2, image="app", limits={"RamBytes": 4096}, fit=1)
    assert result.best <= result.baseline == min(result.details["stock"].values()) < result.details["stock"]["own"]
    assert result.details["fits"] is False
    assert result.objects == [Path("tuned/image.elf")]

    assert irgym.cc(result.recipe, command, strict=True) == 0
    assert subprocess.run(["./app"], check=False).returncode == 14
    columns = subprocess.run(["size", "app"], check=True, capture_output=True, text=True).stdout.splitlines()[1]
    assert sum(map(int, columns.split()[:2])) == result.best

    Path("sum.c").write_text("int sum(int n) { return n; }\n")
    with pytest.raises(irgym.errors.InputError, match="stale"):
        irgym.cc(result.recipe, command, strict=True)
