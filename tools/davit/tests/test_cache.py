"""`davit cache`, and what a new process finds in the disk cache."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

WORK = ("source_compiles", "spirv_validations", "reflections", "pipeline_compiles")


def work_of(davit, line):
    """Runs saxpy, checks its result, and gives how often each slow stage ran."""
    stats = davit.json(f"{line} --out result=result.npy --stats")
    assert np.load("result.npy").tolist() == [10, 13, 16, 19, 22]
    return [stats[name] for name in WORK]


@pytest.mark.usefixtures("backend")
def test_a_warm_start_runs_neither_glslang_nor_the_validator(davit, saxpy):
    assert work_of(davit, saxpy) == [1, 1, 1, 1]
    assert work_of(davit, saxpy) == [0, 0, 0, 0]


def test_spirv_is_validated_once_for_all_processes(davit, saxpy):
    davit("compile saxpy.comp -o saxpy.spv")
    davit("cache clear")
    line = saxpy.replace(".comp", ".spv")
    assert work_of(davit, line) == [0, 1, 1, 1]
    assert work_of(davit, line) == [0, 0, 0, 0]


def test_a_plan_from_the_cache_is_the_same(davit):
    for kernel in Path().glob("*.comp"):
        assert davit.json(f"plan {kernel} --json") == davit.json(f"plan {kernel} --json")


def test_show_and_clear(davit, saxpy, cache):
    empty = {"folder": str(cache), "entries": 0, "bytes": 0, "budget_bytes": 1 << 30}
    assert davit.json("cache --json") == empty
    assert not cache.exists()
    work_of(davit, saxpy)
    assert davit.json("cache show --json")["entries"] == 4
    assert str(cache) in davit("cache").stdout.decode()
    assert b"4 entries" in davit("cache clear").stdout
    assert davit.json("cache --json") == empty
    assert work_of(davit, saxpy) == [1, 1, 1, 1]


def test_clear_spares_a_folder_of_other_files(davit, saxpy, monkeypatch):
    monkeypatch.setenv("DAVIT_CACHE_DIR", ".")
    work_of(davit, saxpy)
    before = {path for path in Path().iterdir() if path.is_file()}
    davit("cache clear")
    assert {path for path in Path().rglob("*") if path.is_file()} == before


@pytest.mark.usefixtures("backend")
def test_warming_takes_many_kernels_and_their_options(davit, saxpy):
    davit("cache warm --fast-math histogram.comp saxpy.comp prefix_sum.comp")
    assert work_of(davit, f"{saxpy} --fast-math") == [0, 0, 0, 0]
    assert work_of(davit, saxpy) == [0, 0, 0, 1]


def test_a_bad_kernel_does_not_stop_the_others_being_warmed(davit, saxpy):
    result = davit("cache warm absent.comp saxpy.comp missing.comp", status=1)
    assert "absent.comp" in result.stderr
    assert "missing.comp" in result.stderr
    assert work_of(davit, saxpy) == [0, 0, 0, 0]


def test_warming_more_than_the_budget_holds_fails(davit, saxpy, monkeypatch):
    line = "cache warm saxpy.comp histogram.comp prefix_sum.comp components.comp"
    monkeypatch.setenv("DAVIT_CACHE_BYTES", "32KiB")
    davit.refuses(line, 1, "evicted", "32 KiB", "DAVIT_CACHE_BYTES")
    monkeypatch.setenv("DAVIT_CACHE_BYTES", "1MiB")
    davit(line)
    assert work_of(davit, saxpy) == [0, 0, 0, 0]


@pytest.mark.usefixtures("no_gpu")
def test_warming_for_an_architecture_needs_no_gpu(davit):
    probe = [davit.path, "compile", "saxpy.comp", "--arch", "sm_90", "-o", "saxpy.cubin"]
    if subprocess.run(probe, capture_output=True, check=False).returncode != 0:
        pytest.skip("no nvJitLink")
    counts = []
    for architecture in ("sm_90", "sm_80", "sm_90"):
        assert b"cuda" in davit(f"cache warm saxpy.comp --arch {architecture}").stdout
        counts.append(davit.json("cache --json")["entries"])
    assert counts == [4, 5, 5]
    davit.refuses("cache warm saxpy.comp --backend cuda", 1, "--arch")


def test_a_read_only_home_costs_only_the_compile(davit, saxpy, monkeypatch):
    monkeypatch.delenv("DAVIT_CACHE_DIR")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    Path("home").mkdir(mode=0o500)
    # Root can write to any folder, but not beneath a file.
    monkeypatch.setenv("HOME", str(Path("old.bin" if os.geteuid() == 0 else "home").resolve()))
    for _ in range(2):
        assert work_of(davit, saxpy) == [1, 1, 1, 1]
    davit.refuses("cache warm saxpy.comp", 1, "cannot be written", "DAVIT_CACHE_DIR")


def test_a_cache_may_be_copied(davit, saxpy, cache, monkeypatch):
    davit("cache warm saxpy.comp")
    monkeypatch.setenv("DAVIT_CACHE_DIR", str(shutil.copytree(cache, "copy")))
    assert work_of(davit, saxpy) == [0, 0, 0, 0]


def test_wrong_calls_and_settings(davit, saxpy, monkeypatch):
    davit.refuses("cache warm", 2, "KERNEL")
    davit.refuses("cache purge", 2, "purge")
    davit.refuses("cache --json clear", 2, "--json")
    davit.refuses("cache warm saxpy.comp --spec absent=1", 2, "absent")
    davit.refuses("cache warm saxpy.comp --backend null --arch sm_90", 1, "sm_90")
    monkeypatch.setenv("DAVIT_CACHE_DIR", "off")
    assert davit.json("cache --json")["folder"] is None
    davit.refuses("cache warm saxpy.comp", 1, "is off")
    monkeypatch.setenv("DAVIT_CACHE_BYTES", "2GB")
    for line in ("cache", saxpy):
        davit.refuses(line, 1, "DAVIT_CACHE_BYTES", "2GB", "GiB", "unset it")
