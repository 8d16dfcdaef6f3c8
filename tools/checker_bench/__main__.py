"""Times `davit run --check` beside `oclgrind --data-races`, and measures the checker's memory."""

import argparse
import json
import re
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from checker_bench.contenders import (
    BenchError,
    RaceFound,
    Sample,
    measure_memory,
    run_davit,
    run_oclgrind,
)
from checker_bench.problems import PROBLEMS, Size

TARGET = 10
BARRIER = re.compile(r"(barrier|__syncthreads)\(\w*\);")


@dataclass(frozen=True)
class Row:
    kernel: str
    size: str
    language: str
    oclgrind: Sample
    davit: Sample
    start_up_seconds: float
    speed_ratio: float
    processor_ratio: float
    memory_ratio: float
    large_memory_ratio: float | None
    large_resident_ratio: float | None


def format_multiple(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.2f}x"


COLUMNS: dict[str, Callable[[Row], str]] = {
    "KERNEL": lambda row: row.kernel,
    "SIZE": lambda row: row.size,
    "LANGUAGE": lambda row: row.language,
    "OCLGRIND": lambda row: f"{row.oclgrind.seconds:.2f} s",
    "DAVIT": lambda row: f"{row.davit.seconds:.3f} s",
    "START_UP": lambda row: f"{row.start_up_seconds:.3f} s",
    "SPEED": lambda row: f"{row.speed_ratio:.1f}x",
    "PER_CORE": lambda row: f"{row.processor_ratio:.1f}x",
    "MEMORY": lambda row: format_multiple(row.memory_ratio),
    "AT_TEN_TIMES": lambda row: format_multiple(row.large_memory_ratio),
    "RESIDENT": lambda row: format_multiple(row.large_resident_ratio),
}


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def require_races_found(davit: Path, languages: list[str], folder: Path) -> None:
    """Shows that each side is looking, on a transpose without its barrier."""
    problem = PROBLEMS["transpose"]("tiny")
    sources = {"GLSL": problem.shader, "CUDA": problem.cuda, "OpenCL": problem.opencl}
    for language in [*languages, "OpenCL"]:
        broken = folder / sources[language].name
        broken.write_text(BARRIER.sub("", sources[language].read_text()))
        try:
            if language == "OpenCL":
                run_oclgrind(problem, "tiny", broken, folder)
            else:
                run_davit(davit, problem, broken, folder)
        except RaceFound:
            continue
        raise BenchError(f"no race was found in {broken.name} without its barrier")


def measure(name: str, options: argparse.Namespace, folder: Path) -> list[Row]:
    size: Size = "tiny" if options.quick else "usual"
    problem, tiny = PROBLEMS[name](size), PROBLEMS[name]("tiny")
    large = None if options.quick or options.no_large else PROBLEMS[name]("large")
    sources = {"GLSL": problem.shader, "CUDA": problem.cuda}
    oclgrind: list[Sample] = []
    davit: dict[str, list[Sample]] = {language: [] for language in options.languages}
    for language in davit:
        run_davit(options.davit, tiny, sources[language], folder)
    for _ in range(options.repeats):
        oclgrind.append(run_oclgrind(problem, size, problem.opencl, folder))
        note(f"{name} on Oclgrind: {oclgrind[-1].seconds:.2f} s")
        for language, samples in davit.items():
            samples.append(run_davit(options.davit, problem, sources[language], folder))
            note(f"{name} in {language}: {samples[-1].seconds:.3f} s")

    def row(language: str) -> Row:
        source = sources[language]
        ours, theirs = (sorted(each)[len(each) // 2] for each in (davit[language], oclgrind))
        large_ratio = resident_ratio = None
        if large:
            note(f"{name} in {language}: its memory, on {large.description}")
            peak, resident = measure_memory(options.davit, large, source, folder)
            large_ratio = peak / large.buffer_bytes
            resident_ratio = resident / large.buffer_bytes
        return Row(
            kernel=name,
            size=problem.description,
            language=language,
            oclgrind=theirs,
            davit=ours,
            start_up_seconds=run_davit(options.davit, tiny, source, folder).seconds,
            speed_ratio=theirs.seconds / ours.seconds,
            processor_ratio=theirs.processor_seconds / ours.processor_seconds,
            memory_ratio=ours.checker_bytes / problem.buffer_bytes,
            large_memory_ratio=large_ratio,
            large_resident_ratio=resident_ratio,
        )

    return [row(language) for language in davit]


def print_table(rows: list[Row]) -> None:
    lines = [list(COLUMNS), *([cell(row) for cell in COLUMNS.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


def print_goals(rows: list[Row]) -> None:
    for language in dict.fromkeys(row.language for row in rows):
        ratios = [row.speed_ratio for row in rows if row.language == language]
        verdict = f"{TARGET}x is {'met' if min(ratios) >= TARGET else 'missed'}"
        if min(ratios) >= TARGET and len(ratios) < len(PROBLEMS):
            verdict = "The target needs every kernel"
        print(
            f"{language}: {statistics.geometric_mean(ratios):.1f}x on the mean, and at least "
            f"{min(ratios):.1f}x. {verdict}."
        )


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/bench-checker", description=__doc__)
    parser.add_argument("davit", type=Path, help="the command, from a release build")
    parser.add_argument(
        "--kernel", action="append", choices=PROBLEMS, help="run this one (default: all)"
    )
    parser.add_argument("--repeats", type=int, default=3, help="samples of each (default: 3)")
    parser.add_argument("--no-cuda", action="store_true", help="leave out CUDA C++ and NVRTC")
    parser.add_argument("--no-large", action="store_true", help="leave out ten times the size")
    parser.add_argument("--quick", action="store_true", help="check the results, on tiny data")
    parser.add_argument("--json", action="store_true", help="print the rows as JSON")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    if not shutil.which(options.davit):
        parser.error(f"{options.davit} is not a program")
    options.languages = ["GLSL"] if options.no_cuda else ["GLSL", "CUDA"]
    return options


def main() -> None:
    options = parse_options()
    if not shutil.which("oclgrind"):
        raise BenchError("Oclgrind was not found. On Debian, run: apt-get install oclgrind")
    with tempfile.TemporaryDirectory() as path:
        folder = Path(path)
        require_races_found(options.davit, options.languages, folder)
        names = dict.fromkeys(options.kernel or PROBLEMS)
        rows = [row for name in names for row in measure(name, options, folder)]
    if options.json:
        print(json.dumps([asdict(row) for row in rows]))
        return
    print_table(rows)
    if not options.quick:
        print_goals(rows)


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"tools/bench-checker: {error}")
