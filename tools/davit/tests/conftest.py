"""End-to-end tests of the davit command, in a build tree or an installed one.

DAVIT_TEST_COMMAND  the command (default: davit on the path)
DAVIT_TEST_KERNELS  the example kernels (default: ../share/davit/examples from the command)
DAVIT_TEST_HOSTS    the built example hosts; their tests are skipped without it
DAVIT_TEST_LAVAPIPE lavapipe's manifest; the test of the benchmark against it is skipped without it
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

COMMAND = Path(shutil.which(os.environ.get("DAVIT_TEST_COMMAND", "davit")) or "davit").resolve()
KERNELS = Path(
    os.environ.get("DAVIT_TEST_KERNELS", COMMAND.parent.parent / "share/davit/examples")
).resolve()
HOSTS = Path(os.environ.get("DAVIT_TEST_HOSTS", "")).resolve()

# `davit devices` would load whichever Vulkan drivers the machine has.
os.environ["VK_DRIVER_FILES"] = os.environ["VK_ICD_FILENAMES"] = "/nonexistent"


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


class Davit:
    """Runs the command in the test's own folder, which holds the example kernels."""

    path = COMMAND

    def __call__(self, line, *more, status=0, **options):
        options.setdefault("stdout", subprocess.PIPE)
        words = [COMMAND, *line.split(), *map(str, more)]
        result = subprocess.run(words, stderr=subprocess.PIPE, timeout=600, check=False, **options)
        result.stderr = result.stderr.decode(errors="replace")
        assert result.returncode == status, result.stderr
        return result

    def json(self, line):
        return json.loads(self(line).stdout)

    def refuses(self, line, status, *parts, **options):
        """The call fails with every part in its message, and changes no file."""
        before = snapshot()
        result = self(line, status=status, **options)
        assert result.stderr.startswith("davit: ")
        for part in parts:
            assert part in result.stderr
        assert not result.stdout
        assert snapshot() == before

    def arrays(self, line, output, **inputs):
        """Gives `output` after `davit run LINE` on the arrays."""
        for name, array in inputs.items():
            np.save(f"{name}.npy", array)
            line += f" --in {name}={name}.npy"
        self(f"run {line} --out {output}=output.npy")
        return np.load("output.npy")

    @staticmethod
    def kernel(declarations, body, name="k.comp", size="local_size_x = 4"):
        """Writes a kernel in which `i` is the invocation's index."""
        Path(name).write_text(
            f"#version 450\nlayout({size}) in;\n{declarations}\n"
            f"void main() {{\n  uint i = gl_GlobalInvocationID.x;\n  {body}\n}}\n"
        )
        return name


@pytest.fixture(name="cache", autouse=True)
def cache_fixture(tmp_path_factory, monkeypatch):
    """The test's own disk cache, which does not exist yet."""
    folder = tmp_path_factory.mktemp("cache") / "davit"
    monkeypatch.setenv("DAVIT_CACHE_DIR", str(folder))
    monkeypatch.delenv("DAVIT_CACHE_BYTES", raising=False)
    return folder


@pytest.fixture(name="davit")
def davit_fixture(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DAVIT_BACKEND", "null")
    for kernel in KERNELS.iterdir():
        if kernel.suffix in (".comp", ".cu", ".ptx"):
            shutil.copy(kernel, tmp_path)
    return Davit()


@pytest.fixture(name="cuda_state", scope="session")
def cuda_state_fixture():
    """The cuda backend's entry in `davit devices`, or None if it was not built."""
    backends = Davit().json("devices --json")["backends"]
    return next((backend for backend in backends if backend["name"] == "cuda"), None)


@pytest.fixture(name="cuda_plugin")
def cuda_plugin_fixture(cuda_state):
    if cuda_state is None:
        pytest.skip("the cuda backend was not built")
    return cuda_state


@pytest.fixture
def gpu(cuda_plugin):
    if not cuda_plugin["available"]:
        pytest.skip(f"no GPU: {cuda_plugin['reason']}")


@pytest.fixture
def no_gpu(cuda_plugin, monkeypatch):
    """Hides any GPU from the driver."""
    if cuda_plugin["available"]:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


@pytest.fixture(params=["null", "cuda"])
def backend(request, davit, monkeypatch):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    monkeypatch.setenv("DAVIT_BACKEND", request.param)
    return request.param


@pytest.fixture(name="nvrtc_problem", scope="session")
def nvrtc_problem_fixture(tmp_path_factory):
    """What the command says if NVRTC is not installed; else None."""
    environment = os.environ | {"DAVIT_CACHE_DIR": str(tmp_path_factory.mktemp("nvrtc"))}
    words = [COMMAND, "plan", KERNELS / "power.cu"]
    result = subprocess.run(words, capture_output=True, text=True, env=environment, check=False)
    return result.stderr.strip() if "install" in result.stderr.lower() else None


@pytest.fixture
def nvrtc(nvrtc_problem):
    if nvrtc_problem:
        pytest.skip(nvrtc_problem)


@pytest.fixture
def hosts():
    if "DAVIT_TEST_HOSTS" not in os.environ:
        pytest.skip("DAVIT_TEST_HOSTS does not name the folder of the example hosts")
    return HOSTS


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def saxpy(davit):
    """A right call, to which a test adds an output. 2 * x + y is 10, 13, 16, 19, 22."""
    np.save("x.npy", np.arange(5, dtype="f4"))
    np.save("y.npy", np.arange(10, 15, dtype="f4"))
    Path("old.bin").write_bytes(b"precious")
    return "run saxpy.comp --in x=x.npy --in y=y.npy --param a=2"
