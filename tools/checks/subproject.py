"""Builds Davit inside the example project, with settings that are not Davit's own."""

import json
import shlex
from pathlib import Path

from checks.packages import check_c_hosts, copy_of, expect_squares
from checks.tally import PASSED, Tally
from checks.workspace import CACHE, JOBS, ROOT, CheckError, run

_PARENT_OPTIONS = (
    "--buildtype=plain",
    "--warnlevel=3",
    "--werror",
    "-Dc_std=c99",
    "-Dcpp_std=c++14",
    "-Dcpp_eh=none",
    "-Dcpp_rtti=false",
)
# No other build's objects can serve, since every path differs. So this one builds the least that
# runs a kernel, and does not optimise it.
_LEAST = (
    "-Dunity=subprojects",
    "-Dunity_size=48",
    "-Ddavit:cuda=disabled",
    "-Ddavit:vulkan=disabled",
)
# Stands in for the parent's own abseil, which Davit must leave alone.
_OTHER_ABSEIL = "project('abseil-cpp')\nerror('Davit took the abseil of its parent.')\n"


def _check_nothing_leaks(build: Path) -> Tally:
    def introspect(topic: str) -> list[dict[str, str]]:
        return list(json.loads((build / f"meson-info/intro-{topic}.json").read_text()))

    problems = [f"the test {test['name']}" for test in introspect("tests")]
    programs = [t for t in introspect("targets") if t["type"] == "executable" and t["subproject"]]
    problems += [f"the program {program['name']}" for program in programs]

    commands = json.loads((build / "compile_commands.json").read_text())
    flags = next(shlex.split(c["command"]) for c in commands if c["file"] == "../square.c")
    davits = ("-O", "-DNDEBUG", "-std=c11", "-ffp-contract", "-Wshadow", "-isystem")
    problems += [f"the flag {flag}" for flag in flags if flag.startswith(davits)]
    if problems:
        raise CheckError(f"The parent project got {', '.join(problems)}.")
    return PASSED


def _check_install(project: Path, libdir: str, env: dict[str, str]) -> Tally:
    build = project / "build"
    run("meson", "configure", build, f"--libdir={libdir}", env=env)
    run("meson", "install", "--destdir", project / "installed", cwd=build, env=env)
    tree = (project / "installed/opt/square").rename(project / f"moved {Path(libdir).name}")
    # Debian's CMake does not look in lib64.
    cmake_option = f"-DCMAKE_PREFIX_PATH={tree / 'lib64/cmake' if libdir == 'lib64' else tree}"
    return expect_squares(tree / "bin/square", project) + check_c_hosts(tree / libdir, cmake_option)


def subproject() -> Tally:
    """Davit as a Meson subproject, and its packages in lib64 and in Debian's libdir"""
    with copy_of("examples/project") as project:
        (project / "subprojects/abseil-cpp").mkdir(parents=True)
        (project / "subprojects/abseil-cpp/meson.build").write_text(_OTHER_ABSEIL)
        (project / "subprojects/davit").symlink_to(ROOT)
        build = project / "build"
        env = {
            "CC": "ccache clang-19",
            "CXX": "ccache clang++-19",
            "CXXFLAGS": f"-fmacro-prefix-map={project}/=",
            "CCACHE_DIR": str(CACHE / "ccache"),
            "CCACHE_BASEDIR": str(project),
        }
        sources = ("--force-fallback-for=davit,davit-abseil", "--wrap-mode=nodownload")
        options = (*_PARENT_OPTIONS, *_LEAST, *sources, "--prefix=/opt/square")
        run("meson", "setup", build, *options, cwd=project, env=env)
        tally = _check_nothing_leaks(build)

        # The program alone, which must bring the plugins with it.
        run("ninja", "--quiet", f"-j{JOBS}", "square", cwd=build, env=env)
        tally += expect_squares(build / "square", project)

        for libdir in (f"lib/{run('gcc', '-print-multiarch').strip()}", "lib64"):
            tally += _check_install(project, libdir, env)
        return tally
