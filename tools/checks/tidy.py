"""clang-tidy on the unity files, skipping those whose inputs it has already found clean."""

import functools
import os
import re
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from checks.builds import ASAN
from checks.tally import FAILED, PASSED, SKIPPED, Tally
from checks.units import (
    PRECOMPILED_SOURCE,
    TESTS_SOURCE,
    Unit,
    digest,
    flags_to_use,
    precompile,
    units_in,
)
from checks.workspace import CACHE, JOBS, ROOT, attempt, project_files, run

_SUFFIXES = (".c", ".cc", ".h", ".hpp")
# From 22 on, the checks do not walk the system's headers.
_TIDY = "clang-tidy-22"
_COMPILER = "clang++-22"
_CLEAN = CACHE / "tidy"
_HEADER = ASAN.folder / "tidy.pch"
# At the lowest priority, it takes only the time that the other steps leave idle.
_POOL = ThreadPoolExecutor(JOBS, initializer=os.nice, initargs=(19,))


def _without_sanitizers(unit: Unit) -> Unit:
    """So that the code which is linted is the code that users build."""
    return replace(
        unit, flags=tuple(flag for flag in unit.flags if not re.match("-f(no-)?sanitize", flag))
    )


def _lint(unit: Unit, setting: bytes, header_made: Future[bool]) -> tuple[list[Path], str]:
    """Returns what the unit reads, and its findings."""
    inputs = unit.inputs()
    mark = _CLEAN / unit.key(inputs, setting)
    if mark.exists():
        return inputs, ""
    # Warnings are left to the compilers that the project is built with.
    flags = [*unit.flags, "-w"]
    if not unit.source.endswith(".c"):
        header_made.result()
        flags += flags_to_use(_HEADER)
    result = attempt(_TIDY, "--quiet", unit.source, "--", *flags, cwd=ASAN.folder)
    if result.returncode != 0:
        return inputs, result.stdout or f"{_TIDY} failed on {unit.source}"
    mark.touch()
    return inputs, ""


@functools.cache
def start() -> list[Future[tuple[list[Path], str]]]:
    """Begins in the background, and touches nothing there that building would."""
    ASAN.configure()
    generated = ASAN.outputs([t for t in ASAN.introspect("targets") if t["type"] == "custom"])
    ASAN.compile("build.ninja", *[p for p in generated if p.suffix in (*_SUFFIXES, ".inc")])
    _CLEAN.mkdir(parents=True, exist_ok=True)
    configuration = [Path(__file__), *(p for p in project_files("") if p.name == ".clang-tidy")]
    setting = run(_TIDY, "--version").encode() + b"".join(map(digest, configuration))
    # Only generated code is built without warnings.
    ours = [unit for unit in units_in(ASAN.folder) if "-w" not in unit.flags]
    units = [_without_sanitizers(unit) for unit in ours]
    header_made = _POOL.submit(precompile, units, _COMPILER, _HEADER)
    return [_POOL.submit(_lint, unit, setting, header_made) for unit in units]


def stop() -> None:
    _POOL.shutdown(cancel_futures=True)


def clang_tidy() -> Tally:
    """clang-tidy on all C and C++, tests too"""
    tally = Tally()
    unseen = set(project_files(*_SUFFIXES)) - {PRECOMPILED_SOURCE, TESTS_SOURCE}
    shown: set[str] = set()
    for job in start():
        inputs, findings = job.result()
        unseen -= set(inputs)
        tally += FAILED if findings else PASSED
        _print_new(findings, shown)
    for path in sorted(unseen):
        print(f"  skipped: {path.relative_to(ROOT)}, which this build does not compile")
        tally += SKIPPED
    return tally


def _print_new(findings: str, shown: set[str]) -> None:
    """A finding in a header comes from every unit that includes it, and is printed once."""
    text = re.sub(r"(?m)^\d+ (warning|error)s? .*generated\.\n", "", findings)
    text = text.replace(f"{ASAN.folder}/", "").replace("../../", "")
    for finding in re.split(r"(?m)^(?=\S+:\d+:\d+: (?:error|warning):)", text):
        if finding not in shown:
            shown.add(finding)
            print(finding, end="")
