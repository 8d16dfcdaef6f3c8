"""Runs the linters and the tests. The last line counts test cases and lint steps."""

import argparse
import contextlib
import sys
import time
from collections.abc import Callable

from checks import (
    builds,
    documentation,
    linters,
    options,
    packages,
    staging,
    subproject,
    tidy,
    wheel,
)
from checks.tally import FAILED, Tally
from checks.workspace import CheckError


def release() -> Tally:
    """all tests, in a release build by g++"""
    return builds.RELEASE.test() + builds.RELEASE.count_absent_features()


def asan() -> Tally:
    """all tests under ASan and UBSan, with the system's shared abseil"""
    return builds.ASAN.test()


def tsan() -> Tally:
    """the suite `threads` under TSan, with instrumented abseil and Debian's packages alone"""
    return builds.TSAN.test(suite="threads")


def plain() -> Tally:
    """all tests with each file compiled alone, which finds missing includes (only by name)"""
    return builds.PLAIN.test()


STEPS: dict[str, Callable[[], Tally]] = {
    "format": linters.clang_format,
    "ruff": linters.ruff,
    "mypy": linters.mypy,
    "shellcheck": linters.shellcheck,
    "counting": linters.counting,
    "references": documentation.references,
    "options": options.feature_options,
    "release": release,
    "relocation": staging.relocation,
    "examples": documentation.run_examples,
    "packages": packages.packages,
    "subproject": subproject.subproject,
    "wheel": wheel.wheel,
    "pip-git": wheel.from_git,
    "asan": asan,
    "tsan": tsan,
    "tidy": tidy.clang_tidy,
    "plain": plain,
}
DEFAULT_STEPS = [name for name in STEPS if name != "plain"]


def parse_steps() -> list[str]:
    parser = argparse.ArgumentParser(
        prog="tools/check",
        description=__doc__,
        epilog="steps:\n" + "\n".join(f"  {name:12}{x.__doc__}" for name, x in STEPS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("steps", nargs="*", metavar="STEP", help="run only these steps")
    steps: list[str] = parser.parse_args().steps
    if unknown := [name for name in steps if name not in STEPS]:
        parser.error(f"there is no step {unknown[0]}; choose from {', '.join(STEPS)}")
    return list(dict.fromkeys(steps)) or DEFAULT_STEPS


def run_step(name: str) -> Tally:
    print(f"== {name}: {STEPS[name].__doc__}")
    start = time.monotonic()
    try:
        tally = STEPS[name]()
    except (CheckError, OSError) as error:
        print(error)
        tally = FAILED
    print(f"  {'FAILED' if tally.failed else 'done'} in {time.monotonic() - start:.0f} s: {tally}")
    return tally


def main() -> int:
    steps = parse_steps()
    try:
        if "tidy" in steps:
            with contextlib.suppress(CheckError, OSError):  # The step meets it again.
                tidy.start()
        tallies = {name: run_step(name) for name in steps}
    finally:
        tidy.stop()
    if failed := [name for name, tally in tallies.items() if tally.failed]:
        print(f"To repeat what failed: tools/check {' '.join(failed)}")
    print(sum(tallies.values(), Tally()))
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
