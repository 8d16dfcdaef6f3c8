"""Fixtures. Every test runs on the backend "null", unless it says otherwise."""

import subprocess
import sys
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from gate import Gate

import davit


@pytest.fixture
def device() -> davit.Device:
    return davit.open("null")


@pytest.fixture(scope="session")
def examples() -> Path:
    return Path(__file__).resolve().parents[3] / "examples"


@pytest.fixture
def gate(device: davit.Device) -> Iterator[Gate]:
    made = Gate(device)
    yield made
    made.open()


@pytest.fixture(scope="session")
def nvrtc() -> None:
    try:
        davit.Program.from_source("__global__ void nothing() {}", language="cuda")
    except davit.Error as error:
        if error.code != davit.Code.UNAVAILABLE:
            raise
        pytest.skip("needs NVRTC")


@pytest.fixture(scope="session")
def cuda_backend() -> davit.Backend:
    if "cuda" not in davit.backends():
        pytest.skip("needs the cuda plugin")
    return davit.Backend("cuda")


@pytest.fixture
def run_python(tmp_path: Path) -> Callable[[str], subprocess.CompletedProcess[str]]:
    """Runs a script in a new process, in `tmp_path`, with `davit`, `np` and `Gate` imported."""
    start = (
        f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r})\n"
        "import davit, numpy as np\nfrom gate import Gate\n"
    )
    return lambda script: subprocess.run(
        [sys.executable, "-c", start + textwrap.dedent(script)],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
