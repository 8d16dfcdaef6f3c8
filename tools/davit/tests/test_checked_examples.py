"""The examples give no finding under DAVIT_CHECK=1, which a host takes without a rebuild."""

import subprocess
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def checking(monkeypatch):
    monkeypatch.setenv("DAVIT_CHECK", "1")


def run_host(hosts, line):
    name, *arguments = line.split()
    return subprocess.run([hosts / name, *arguments], capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    "line",
    [
        "add",
        "components components.comp --random 900 600 1",
        "histogram histogram.comp matmul.comp",
        "power",
        "saxpy saxpy.comp",
        "vector_add",
    ],
)
def test_host_is_clean(davit, hosts, request, line):
    if line in ("power", "vector_add"):
        request.getfixturevalue("nvrtc")
    result = run_host(hosts, line)
    assert (result.returncode, result.stderr) == (0, "")


def test_host_fails_with_the_finding(davit, hosts):
    kernel = Path("components.comp")
    text = kernel.read_text().replace("parent = Label(vertex)", "parent = labels[vertex]")
    kernel.write_text(text)
    result = run_host(hosts, "components components.comp --random 900 600 1")
    assert result.returncode == 1
    assert "race" in result.stderr
    assert "uint parent = labels[vertex];" in result.stderr


def test_prefix_sum_looks_back_without_a_race(davit, rng):
    values = rng.integers(0, 1 << 32, 7000, dtype="u4")
    sums = davit.arrays("prefix_sum.comp", "sums", values=values)
    assert np.array_equal(sums, np.cumsum(values, dtype="u4"))
