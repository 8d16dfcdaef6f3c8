"""Builds the wheel from the checkout and from a clean clone, and uses each far from both."""

import json
import shlex
import shutil
import struct
import sys
import tempfile
from pathlib import Path

from checks.builds import ENVIRONMENT
from checks.bundling import REMOTE_BINARIES
from checks.staging import check_remote, check_vulkan_driver, problems_of_binary
from checks.tally import PASSED, Tally
from checks.workspace import JOBS, ROOT, VENV, CheckError, run

# tools/setup fills this with pinned wheels, and pip looks nowhere else.
_PIP_ENVIRONMENT = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": (ROOT / ".cache/wheels").as_uri()}
_COMPILER = str(ROOT / "tools/checks/as-release")
_COMPILERS = {"CC": shlex.join([_COMPILER, "gcc"]), "CXX": shlex.join([_COMPILER, "g++"])}
_BUILD_ENVIRONMENT = ENVIRONMENT | _PIP_ENVIRONMENT | _COMPILERS
_BUILD_FOLDER = "build-check/wheel"

_PROGRAM = """
import json, sys, davit, numpy as np
kernel = davit.open("null").kernel(sys.argv[1])
x = np.array([1, 2, 3], np.float32)
result = kernel(x=x, y=10 * x, a=2).tolist()
files = {line.split(maxsplit=5)[-1].strip() for line in open("/proc/self/maps")}
print(json.dumps([result, sorted(files)]))
"""
_CUDA_KERNEL = """
extern "C" __global__ void saxpy(const float* x, const float* y, float* result, float a) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < 3) result[i] = a * x[i] + y[i];
}
"""
_NVRTC_PROGRAM = """
import json, sys, davit
davit.Program.from_file(sys.argv[1]).plan()
print(json.dumps([line.split(maxsplit=5)[-1] for line in open("/proc/self/maps")]))
"""


def _settings(folder: Path, *options: str) -> list[str]:
    """Debian's pip keeps only one value for each name, so Meson's options go in one file."""
    file = folder / "options.ini"
    file.write_text(
        "\n".join([Path(f"{_COMPILER}.ini").read_text(), "[project options]", *options])
    )
    return [
        f"--config-settings=build-dir={_BUILD_FOLDER}",
        f"--config-settings=compile-args=-j{JOBS}",
        f"--config-settings=setup-args=--native-file={file}",
    ]


def _pip(environment: Path | None, *arguments: str | Path) -> None:
    target = [f"--python={environment}/bin/python"] if environment else []
    with tempfile.NamedTemporaryFile("r") as log:
        variables = _BUILD_ENVIRONMENT | {"CCACHE_STATSLOG": log.name}
        run(VENV / "bin/python", "-m", "pip", *target, *arguments, env=variables)
        if misses := log.read().split().count("cache_miss"):
            print(f"  compiled {misses} files that the release build had not left in the cache")


def _new_environment(folder: Path) -> Path:
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    return folder


def _use(environment: Path, program: str, *arguments: str | Path) -> str:
    """With no variable set, only the environment itself can lead to the libraries."""
    command = ["env", "-i", "DAVIT_CACHE_DIR=off", f"{environment}/bin/{program}"]
    return run(*command, *arguments, cwd=environment)


def _check_contents(environment: Path) -> Tally:
    (package,) = environment.glob("lib/python*/site-packages/davit")
    wanted = ["_core.*.so", "_core.pyi", "py.typed", "lib/libdavit.so.1"]
    wanted += [f"lib/davit/libdavit_{name}.so" for name in ("cuda", "null", "vulkan")]
    wanted += [path.name for path in ROOT.glob("hosts/python/davit/*.py")]
    wanted += ["../davit-*.dist-info/licenses/LICENSE", "lib/licenses/nanobind/LICENSE"]
    if any(package.glob("lib/davit/front-end/*.so")):
        wanted += [f"lib/davit/front-end/licenses/{name}/*" for name in ("glslang", "spirv-tools")]
    if missing := [pattern for pattern in wanted if not any(package.glob(pattern))]:
        raise CheckError(f"The wheel lacks {', '.join(missing)}.")
    binaries = [environment / "bin/davit", *package.rglob("*.so*"), *package.rglob("davit-serve")]
    if problems := [problem for path in binaries for problem in problems_of_binary(path)]:
        raise CheckError("\n".join(problems))
    return PASSED


def _check_python(environment: Path) -> Tally:
    shutil.copy(ROOT / "examples/saxpy.comp", environment)
    result, files = json.loads(_use(environment, "python", "-c", _PROGRAM, "saxpy.comp"))
    if result != [12, 24, 36]:
        raise CheckError(f"The installed package computed {result}.")
    libraries = [Path(name) for name in files if Path(name).name.startswith("libdavit")]
    if not libraries or not all(path.is_relative_to(environment) for path in libraries):
        raise CheckError(f"The installed package loaded {libraries}.")
    return PASSED


def _check_command(environment: Path) -> Tally:
    (environment / "x").write_bytes(struct.pack("3f", 1, 2, 3))
    arguments = ["--in", "x=x", "--in", "y=x", "--out", "result=result", "--param", "a=2"]
    _use(environment, "davit", "run", "saxpy.comp", "--backend", "null", *arguments)
    if (environment / "result").read_bytes() != struct.pack("3f", 3, 6, 9):
        raise CheckError("The installed command computed a wrong result.")
    return PASSED + check_vulkan_driver(environment)


def _check_nvrtc(environment: Path) -> Tally:
    """The extra's NVRTC must be taken, also where the machine has a Toolkit."""
    (environment / "saxpy.cu").write_text(_CUDA_KERNEL)
    files = json.loads(_use(environment, "python", "-c", _NVRTC_PROGRAM, "saxpy.cu"))
    libraries = {Path(name.strip()) for name in files if "libnvrtc" in name}
    if not libraries or not all(path.is_relative_to(environment) for path in libraries):
        raise CheckError(f"With the extra `cuda`, NVRTC came from {libraries}.")
    return PASSED


def _check_no_remote(environment: Path) -> Tally:
    if found := [name for name in REMOTE_BINARIES if any(environment.rglob(name))]:
        raise CheckError(f"The wheel holds {' and '.join(found)}, and so needs the system's gRPC.")
    return PASSED


def _check(environment: Path) -> Tally:
    return _check_contents(environment) + _check_python(environment) + _check_command(environment)


def wheel() -> Tally:
    """the wheel, in a fresh environment that is then moved"""
    # Its configuration names pip's build environment, which is new each time.
    shutil.rmtree(ROOT / _BUILD_FOLDER, ignore_errors=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        _pip(None, "wheel", "--no-deps", "--wheel-dir", folder, *_settings(folder), ROOT)
        (built,) = folder.glob("davit-*.whl")
        installed = _new_environment(folder / "installed")
        _pip(installed, "install", "--no-compile", f"{built}[cuda]")
        moved = installed.rename(folder / "moved elsewhere")
        return _check(moved) + _check_nvrtc(moved) + _check_no_remote(moved)


def _snapshot(repository: Path) -> None:
    """Commits the files as they are now, so that changes which are not committed are checked."""
    run("git", "init", "--quiet", repository)
    git = ["git", f"--git-dir={repository}/.git", f"--work-tree={ROOT}"]
    run(*git, "add", "--all")
    author = ["-c", "user.name=check", "-c", "user.email=check@localhost"]
    run(*git, *author, "commit", "--no-gpg-sign", "--no-verify", "--message=Snapshot")


def from_git() -> Tally:
    """pip install git+file:// with `remote`, from a clone that has nothing of tools/setup's"""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        _snapshot(folder / "davit")
        installed = _new_environment(folder / "installed")
        settings = _settings(folder, "remote = 'enabled'")
        _pip(installed, "install", "--no-compile", *settings, f"git+{(folder / 'davit').as_uri()}")
        return _check(installed) + check_remote(installed)
