"""tools/bench-checker, on tiny data."""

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
    result = bench(davit, "--quick", "--no-cuda", "--kernel=transpose", "--repeats=1", "--json")
    assert result.returncode == 0, result.stderr
    (row,) = json.loads(result.stdout)
    assert row["kernel"] == "transpose"
    assert row["memory_ratio"] > 0
