"""Runs a problem under Davit or under Oclgrind, and checks what comes back."""

import json
import os
import resource
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from checker_bench.problems import ROOT, Problem, Size


class BenchError(Exception):
    pass


class RaceFound(BenchError):
    pass


@dataclass(frozen=True, order=True)
class Sample:
    seconds: float
    processor_seconds: float
    checker_bytes: int = 0


def _processor_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _run(command: list[str | Path], **variables: str) -> subprocess.CompletedProcess[str]:
    environment = os.environ | variables
    return subprocess.run(command, capture_output=True, text=True, check=False, env=environment)


def _check_result(problem: Problem, who: str, path: Path) -> None:
    if not problem.is_right(np.fromfile(path, np.float32)):
        raise BenchError(f"{who} gave a wrong result for {problem.name}")
    path.unlink()


def run_davit(davit: Path, problem: Problem, source: Path, folder: Path) -> Sample:
    """Times the whole command. CUDA C++ comes from the disk cache after its first run."""
    is_cuda = source.suffix == ".cu"
    result = folder / "result"
    command: list[str | Path] = [davit, "run", source, "--backend", "null", "--check", "--stats"]
    command += ["--grid", ",".join(map(str, problem.grid))]
    if is_cuda:
        command += ["--block", ",".join(map(str, problem.workgroup))]
    for name, array in problem.inputs.items():
        array.tofile(folder / name)
        command += ["--in", f"{name}={folder / name}"]
    for name, value in problem.parameters.items():
        if is_cuda or name not in problem.twins_only:
            command += ["--param", f"{name}={value}"]
    command += ["--out", f"{problem.output}={result}"]
    command += ["--size", f"{problem.output}={problem.expected.nbytes}"]

    start, processor_start = time.perf_counter(), _processor_seconds_of_children()
    done = _run(command, DAVIT_CACHE_DIR=str(folder / "cache"))
    seconds = time.perf_counter() - start
    processor_seconds = _processor_seconds_of_children() - processor_start
    counters = json.loads(done.stdout or "{}")
    if done.returncode != 0:
        kind = RaceFound if " race" in done.stderr else BenchError
        raise kind(f"davit failed on {source.name}:\n{done.stderr}")
    _check_result(problem, "davit", result)
    return Sample(seconds, processor_seconds, counters["check_peak_bytes"])


def run_oclgrind(problem: Problem, size: Size, source: Path, folder: Path) -> Sample:
    """Times the launch alone, on all the threads that Oclgrind chooses to use."""
    result = folder / "result"
    host = [sys.executable, "-B", "-m", "checker_bench.opencl_host", problem.name, size]
    done = _run(["oclgrind", "--data-races", *host, source, result], PYTHONPATH=str(ROOT / "tools"))
    if done.returncode != 0 or done.stderr:
        kind = RaceFound if "data race" in done.stderr else BenchError
        raise kind(f"oclgrind failed on {source.name}:\n{done.stderr}")
    _check_result(problem, "oclgrind", result)
    return Sample(**json.loads(done.stdout))
