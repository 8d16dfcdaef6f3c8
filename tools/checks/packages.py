"""Builds the example projects outside the checkout, against an installed tree that was moved."""

import contextlib
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from checks.staging import moved_tree
from checks.tally import PASSED, Tally
from checks.workspace import ROOT, CheckError, run

_STRICT = {"CFLAGS": "-Wall -Wextra -Wpedantic -Werror", "CXXFLAGS": "-Wall -Wextra -Werror"}


@contextlib.contextmanager
def copy_of(source: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(shutil.copytree(ROOT / source, Path(folder, "project")))


def expect_output(expected: str, program: Path, cwd: Path) -> Tally:
    """Runs it in an empty environment, so that no variable can lead to the library or a plugin."""
    output = run("env", "-i", "DAVIT_BACKEND=null", "DAVIT_CACHE_DIR=off", program, cwd=cwd)
    if output.split() != expected.split():
        raise CheckError(f"{program} printed {output!r}, not {expected!r}.")
    return PASSED


def expect_squares(program: Path, project: Path) -> Tally:
    return expect_output("1 4 9", program, project)


def _build_by_cmake(project: Path, *options: str) -> None:
    run("cmake", "-GNinja", "-Bbuild", "-Werror=dev", *options, cwd=project, env=_STRICT)
    run("cmake", "--build", "build", cwd=project)


def check_c_hosts(libdir: Path, cmake_option: str) -> Tally:
    """One program, by each of its three build files."""
    env = _STRICT | {"PKG_CONFIG_PATH": str(libdir / "pkgconfig")}
    with copy_of("examples/project") as project:
        run("make", cwd=project, env=env)
        tally = expect_squares(project / "square", project)
    with copy_of("examples/project") as project:
        _build_by_cmake(project, cmake_option)
        tally += expect_squares(project / "build/square", project)
    with copy_of("examples/project") as project:
        run("meson", "setup", "build", cwd=project, env=env)
        run("ninja", "-Cbuild", cwd=project)
        return tally + expect_squares(project / "build/square", project)


def _check_cmake_package(cmake_option: str) -> Tally:
    with copy_of("tools/checks/cmake_package") as project:
        for name in ("saxpy.cc", "saxpy.comp"):
            shutil.copy(ROOT / "examples" / name, project)
        _build_by_cmake(project, cmake_option)
        return expect_output("12 24 36 48", project / "build/saxpy", project)


def _check_plugin(cmake_option: str) -> Tally:
    with copy_of("examples/plugin") as project:
        _build_by_cmake(project, cmake_option)
        if "libdavit.so" in run("readelf", "--dynamic", project / "build/libdavit_example.so"):
            raise CheckError("davit::headers links libdavit.")
        output = run("ctest", "--verbose", cwd=project / "build", env={"DAVIT_CACHE_DIR": "off"})
    if not re.search(r" [1-9]\d* passed, 0 failed", output):
        raise CheckError(f"{output}The installed suite passed no case.")
    return PASSED


def packages() -> Tally:
    """hosts and a plugin build against a moved tree, by pkg-config, CMake and Meson"""
    with moved_tree() as tree:
        prefix = f"-DCMAKE_PREFIX_PATH={tree}"
        tally = check_c_hosts(tree / "lib", prefix)
        return tally + _check_cmake_package(prefix) + _check_plugin(prefix)
