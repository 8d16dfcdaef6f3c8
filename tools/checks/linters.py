"""The steps that need no build."""

import sys
from pathlib import Path

from checks.tally import PASSED, Tally, count_cases
from checks.workspace import ROOT, VENV, attempt, project_files, run


def _python_files() -> list[Path]:
    return project_files(".py", ".pyi", interpreter="python3")


def _is_test(path: Path) -> bool:
    in_tests_folder = "tests" in path.relative_to(ROOT).parts
    return in_tests_folder or any(map(path.match, ("*_test.py", "test_*.py", "conftest.py")))


def clang_format() -> Tally:
    """clang-format on all C, C++ and CUDA"""
    run("clang-format-19", "--dry-run", "-Werror", *project_files(".c", ".cc", ".cu", ".h", ".hpp"))
    return PASSED


def ruff() -> Tally:
    """ruff's lints and format on all Python"""
    run(VENV / "bin/ruff", "check", *_python_files())
    run(VENV / "bin/ruff", "format", "--diff", *_python_files())
    return PASSED


def mypy() -> Tally:
    """mypy on the Python that is not a test"""
    run(VENV / "bin/python", "-m", "mypy", *[p for p in _python_files() if not _is_test(p)])
    return PASSED


def shellcheck() -> Tally:
    """shellcheck on all shell scripts"""
    run("shellcheck", *project_files(".sh", interpreter="sh"))
    return PASSED


def counting() -> Tally:
    """the tests of how this script counts test cases, and of how it judges the docs"""
    folders = ("tools/checks", "tools/manual")
    result = attempt(sys.executable, "-m", "pytest", "-qp", "no:cacheprovider", *folders)
    if result.returncode != 0:
        print(result.stdout)
    return count_cases("OK" if result.returncode == 0 else "FAIL", result.stdout)
