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

# These would turn checks off, or change how a side runs.
_SETTINGS = ("DAVIT_CHECK", "DAVIT_CACHE", "DAVIT_TRACE", "OCLGRIND_")
# A process starts with the peak memory of its parent, so a small one stands between.
_PRINT_PEAK_KIB = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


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
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_SETTINGS)}
    environment = kept | variables
    return subprocess.run(command, capture_output=True, text=True, check=False, env=environment)


def _check_result(problem: Problem, who: str, path: Path) -> None:
    if not problem.is_right(np.fromfile(path, np.float32)):
        raise BenchError(f"{who} gave a wrong result for {problem.name}")
    path.unlink()


def _prepare_davit(davit: Path, problem: Problem, source: Path, result: Path) -> list[str | Path]:
    """Writes the inputs beside `result`, and gives the command that runs without checks."""
    is_cuda = source.suffix == ".cu"
    folder = result.parent
    command: list[str | Path] = [davit, "run", source, "--backend", "null"]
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
    return command


def run_davit(davit: Path, problem: Problem, source: Path, folder: Path) -> Sample:
    """Times the whole command. What the disk cache can hold comes from it after the first run."""
    result = folder / "result"
    command = [*_prepare_davit(davit, problem, source, result), "--check", "--stats"]
    start, processor_start = time.perf_counter(), _processor_seconds_of_children()
    done = _run(command, DAVIT_CACHE_DIR=str(folder / "cache"))
    seconds = time.perf_counter() - start
    processor_seconds = _processor_seconds_of_children() - processor_start
    if done.returncode != 0:
        kind = RaceFound if " race" in done.stderr else BenchError
        raise kind(f"davit failed on {source.name}:\n{done.stderr}")
    _check_result(problem, "davit", result)
    return Sample(seconds, processor_seconds, json.loads(done.stdout)["check_peak_bytes"])


def measure_memory(davit: Path, problem: Problem, source: Path, folder: Path) -> tuple[int, int]:
    """The checker's own count of its bytes, and what `--check` adds to the peak resident set."""
    result = folder / "result"
    command = [sys.executable, "-S", "-c", _PRINT_PEAK_KIB]
    watched = [*command, *_prepare_davit(davit, problem, source, result), "--stats"]

    def run(*flags: str) -> tuple[dict[str, int], int]:
        done = _run([*watched, *flags], DAVIT_CACHE_DIR=str(folder / "cache"))
        if done.returncode != 0:
            raise BenchError(f"davit failed on {source.name}:\n{done.stderr}")
        _check_result(problem, "davit", result)
        counters, peak_kib = done.stdout.splitlines()
        return json.loads(counters), int(peak_kib) * 1024

    counters, checked = run("--check")
    _, unchecked = run()
    return counters["check_peak_bytes"], checked - unchecked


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
