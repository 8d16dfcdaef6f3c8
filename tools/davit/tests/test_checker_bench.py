"""tools/bench-checker, on tiny data."""

import importlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TOOLS = Path(__file__).resolve().parents[2]


def bench(davit, *options, **variables):
    return subprocess.run(
        [sys.executable, "-B", "-m", "checker_bench", davit.path, *options],
        env=os.environ | {"PYTHONPATH": str(TOOLS)} | variables,
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )


def test_without_oclgrind_it_says_what_to_install(davit):
    result = bench(davit, PATH="/nonexistent")
    assert result.returncode == 1
    assert "apt-get install oclgrind" in result.stderr


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is not installed")
def test_both_sides_find_a_race_and_give_right_results(davit):
    options = ["--quick", "--no-cuda", "--kernel=transpose", "--repeats=1", "--json"]
    result = bench(davit, *options, DAVIT_CHECK_IGNORE="race", OCLGRIND_QUICK="1")
    assert result.returncode == 0, result.stderr
    (row,) = json.loads(result.stdout)
    assert row["kernel"] == "transpose"
    assert row["memory_ratio"] > 0


def test_watching_the_resident_set_keeps_the_checkers_own_count(davit, monkeypatch):
    monkeypatch.syspath_prepend(TOOLS)
    contenders = importlib.import_module("checker_bench.contenders")
    problem = importlib.import_module("checker_bench.problems").PROBLEMS["saxpy"]("tiny")
    arguments = (davit.path, problem, problem.shader, Path.cwd())
    checker_bytes = contenders.run_davit(*arguments).checker_bytes
    counted, _ = contenders.measure_memory(*arguments)
    # The record is kept by pages of addresses, and each of three buffers may straddle one more.
    most_for_a_page = 1400
    assert abs(counted - checker_bytes) <= 3 * most_for_a_page < counted
