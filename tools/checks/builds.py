"""The configurations that are built and tested, each in its own folder of build-check/."""

import json
import re
import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from checks.tally import PASSED, Tally, count_cases, skip_reasons
from checks.units import TESTS_SOURCE, flags_to_use, precompile, precompile_for_tests, units_in
from checks.workspace import CACHE, JOBS, ROOT, CheckError, attempt, run

ENVIRONMENT = {
    "CCACHE_DIR": str(CACHE / "ccache"),
    "CCACHE_BASEDIR": str(ROOT),
    "CCACHE_NOHASHDIR": "1",
    "CCACHE_PCH_EXTSUM": "1",
    "CCACHE_SLOPPINESS": "pch_defines,time_macros",
    "DAVIT_PTXAS_CACHE": str(CACHE / "ptxas"),
    "CC_LD": "mold",
    "CXX_LD": "mold",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "LSAN_OPTIONS": f"suppressions='{ROOT}/tools/checks/lsan-suppressions.txt'",
    "TSAN_OPTIONS": f"halt_on_error=1:suppressions='{ROOT}/tools/checks/tsan-suppressions.txt'",
}
_SHOWN_LINES = 150


@dataclass(frozen=True)
class Build:
    name: str
    c_compiler: str
    cpp_compiler: str
    options: tuple[str, ...]
    flags: tuple[str, ...] = ()
    project_flags: tuple[str, ...] = ()  # For Davit's own C++ alone.
    precompiles: bool = False  # With clang, for all C++.
    hurries_tests: bool = False  # With g++: tests are not optimised, and share a header.

    @property
    def folder(self) -> Path:
        return ROOT / "build-check" / self.name

    @property
    def header(self) -> Path:
        return self.folder / "precompiled.pch"

    def configure(self) -> None:
        # The map keeps this checkout's path out of __FILE__, so that ccache serves other clones.
        flags = [f"-fmacro-prefix-map={self.folder}/../../=", *self.flags]
        options = ["-Dwerror=true", "-Db_colorout=never", *self.options]
        options += [f"-Dc_args={flags}", f"-Dcpp_args={flags}"]
        header_flags = flags_to_use(Path(self.header.name)) if self.precompiles else []
        options.append(f"-Dproject_cpp_args={[*self.project_flags, *header_flags]}")
        if self.hurries_tests:
            options.append(f"-Dtest_cpp_args={['-O0', '-include', TESTS_SOURCE.name]}")
        compilers = {"CC": f"ccache {self.c_compiler}", "CXX": f"ccache {self.cpp_compiler}"}
        stamp = self.folder / "configured-with"
        # Meson would not notice a part that has been installed since.
        parts = sorted(path.parent.name for path in ROOT.glob(".cache/conda/*/packages"))
        settings = repr((options, compilers, parts))
        if stamp.exists() and stamp.read_text() == settings:
            self.compile("build.ninja")
        else:
            shutil.rmtree(self.folder, ignore_errors=True)
            run("meson", "setup", self.folder, *options, env=ENVIRONMENT | compilers)
            stamp.write_text(settings)
        if self.hurries_tests:
            precompile_for_tests(units_in(self.folder))

    def introspect(self, topic: str) -> list[dict[str, Any]]:
        return list(json.loads((self.folder / f"meson-info/intro-{topic}.json").read_text()))

    def compile(self, *targets: str | Path) -> None:
        """Builds the targets, given by name or by absolute path; all of them if none is given."""
        names = [t.relative_to(self.folder) if isinstance(t, Path) else t for t in targets]
        result = attempt(
            "ninja", "--quiet", f"-j{JOBS}", "-k0", *names, cwd=self.folder, env=ENVIRONMENT
        )
        if result.returncode != 0:
            raise CheckError(re.sub(r"(?m)^ccache .*\n", "", result.stdout))

    def outputs(self, targets: list[dict[str, Any]]) -> list[Path]:
        return [self.folder / name for target in targets for name in target["filename"]]

    def test(self, suite: str | None = None) -> Tally:
        """Builds and runs all tests, or one suite. A build free of warnings counts as a pass."""
        self.configure()
        tests = [test for test in self.introspect("tests") if _is_in_suite(test, suite)]
        if not tests:
            raise CheckError("No test is registered.")
        if self.precompiles and precompile(units_in(self.folder), self.cpp_compiler, self.header):
            run("ninja", "-t", "clean", "-r", "cpp_COMPILER", cwd=self.folder)
        needed = {target_id for test in tests for target_id in test["depends"]}
        targets = self.outputs([t for t in self.introspect("targets") if t["id"] in needed])
        self.compile(*targets, *(["all"] if suite is None else []))
        return PASSED + self._run_tests(suite)

    def _run_tests(self, suite: str | None) -> Tally:
        log = self.folder / "meson-logs/testlog.json"
        log.unlink(missing_ok=True)
        options = ["--no-rebuild", f"--num-processes={JOBS}", "--timeout-multiplier=10"]
        options += [f"--suite={suite}"] if suite else []
        meson = attempt("meson", "test", *options, cwd=self.folder, env=ENVIRONMENT)
        lines = log.read_text().splitlines() if log.exists() else []
        tally = sum((_report(json.loads(line)) for line in lines), Tally())
        if not lines or (meson.returncode != 0 and not tally.failed):
            raise CheckError(meson.stdout)
        return tally

    def count_absent_features(self) -> Tally:
        """What is not built registers no test, so each NO in the summary is counted as a skip."""
        log = (self.folder / "meson-logs/meson-log.txt").read_text(errors="replace")
        absent = re.findall(r"(?m)^ +(.+?) *: NO\b(.*)", log.rpartition("\n  Features\n")[2])
        for name, reason in absent:
            print(f"  skipped: {name}{reason or ': not found'}")
        return Tally(skipped=len(absent))


def _is_in_suite(test: dict[str, Any], suite: str | None) -> bool:
    return suite is None or f"davit:{suite}" in test["suite"]


def _report(test: dict[str, Any]) -> Tally:
    output = test.get("stdout") or ""
    tally = count_cases(test["result"], output)
    print(f"  {test['name']} ({test['duration']:.0f} s): {tally}")
    for reason, count in Counter(skip_reasons(output)).most_common(5):
        print(f"    skipped {count}: {reason}")
    if tally.failed:
        for stream in (output, test.get("stderr") or ""):
            lines = [x for x in stream.splitlines() if not re.match(r"\[ +(RUN|OK) +\]|\[--|$", x)]
            print("\n".join(lines[-_SHOWN_LINES:]))
    return tally


# Parsing the standard library and abseil costs more than most files do, so files share it.
_UNITY = ("-Dunity=on", "-Dunity_size=24")
# Clang leaves a sanitizer's run time to the executable, so libraries have undefined symbols.
_SANITIZED = (*_UNITY, "--buildtype=plain", "-Db_ndebug=false", "-Db_lundef=false")
_SANITIZED_FLAGS = ("-O1", "-gline-tables-only", "-fno-sanitize-recover=all")

RELEASE = Build(
    "release",
    "gcc",
    "g++",
    (*_UNITY, "-Dabseil=static", "-Dgrpc=static", "--prefix=/", "--libdir=lib"),
    hurries_tests=True,
)
PLAIN = Build("plain", "gcc", "g++", ())
ASAN = Build(
    "asan",
    "clang-19",
    "clang++-19",
    (*_SANITIZED, "-Db_sanitize=address,undefined", "-Dabseil=shared"),
    (*_SANITIZED_FLAGS, "-D_GLIBCXX_ASSERTIONS"),
    # Under this older name, ccache knows to read the file.
    project_flags=("-fsanitize-blacklist=../../tools/checks/undefined-ignorelist.txt",),
    precompiles=True,
)
# TSan sees absl::Mutex only if abseil is instrumented too. This is also the build which shows that
# Debian's packages are enough. TSan cannot judge `remote`, since gRPC and its abseil are not
# instrumented.
TSAN = Build(
    "tsan",
    "clang-19",
    "clang++-19",
    (
        *_SANITIZED,
        "-Db_sanitize=thread",
        "--force-fallback-for=davit-abseil",
        "-Dconda=disabled",
        "-Dremote=disabled",
    ),
    _SANITIZED_FLAGS,
    precompiles=True,
)
