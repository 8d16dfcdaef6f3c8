"""What examples run with: an installed tree, an environment, and what this machine has."""

import os
import signal
import subprocess
import tempfile
import threading
from pathlib import Path

from checks.workspace import ROOT, CheckError
from manual.outcome import Run

CONTEXT = Path(__file__).parent / "context"
_TIME_LIMIT_S = 300
_KEPT_VARIABLES = ("DAVIT_CUDA_TOOLKIT",)

# What a block may be marked to need, and a command that succeeds where that is present.
PROBES = {
    "the build": 'test -d "$BUILD"',
    "the cuda plugin": 'test -e "$TREE/lib/davit/libdavit_cuda.so"',
    "the remote backend": 'test -e "$TREE/lib/davit/davit-serve"',
    "the Python package": 'test -n "$PYTHONPATH"',
    "NVRTC": 'davit plan "$SOURCE/examples/power.cu"',
    "a Vulkan device": (
        "davit devices --json | jq -e '.backends[] | select(.name == \"vulkan\").available'"
    ),
    "a recent glslang": 'test -d "$TREE/lib/davit/front-end"',
}


class Setting:
    def __init__(self, tree: Path, scratch: Path, variables: dict[str, str]) -> None:
        self.tree = tree
        self.scratch = scratch
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name in _KEPT_VARIABLES or not name.startswith("DAVIT_")
        }
        self._environment = inherited | {
            "PATH": f"{tree}/bin:{CONTEXT}:/usr/bin:{os.environ['PATH']}",
            "DAVIT_BACKEND": "null",
            "DAVIT_CACHE_DIR": str(scratch / "cache"),
            "PKG_CONFIG_PATH": str(tree / "lib/pkgconfig"),
            "PYTHONPATH": ":".join(str(x.parents[1]) for x in tree.rglob("davit/__init__.py")),
            "PYTHONDONTWRITEBYTECODE": "1",
            "SOURCE": str(ROOT),
            "TREE": str(tree),
            "BUILD": "",
            "KERNELS": str(CONTEXT / "kernels"),
            **variables,
        }
        self._present: dict[str, bool] = {}
        self._probing = threading.Lock()

    def run(self, *command: str | Path, folder: Path) -> Run:
        # A file, since a pipe would stay open for as long as any child of the example lives.
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            note = ""
            try:
                process.wait(_TIME_LIMIT_S)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                note = f"It was stopped after {_TIME_LIMIT_S} s.\n"
            succeeded = process.wait() == 0
            output.seek(0)
            return Run(succeeded, output.read() + note)

    def shell(self, script: str, folder: Path) -> Run:
        return self.run("bash", "-euo", "pipefail", "-c", script, folder=folder)

    def has(self, need: str) -> bool:
        if need not in PROBES:
            raise CheckError(f'an example cannot need "{need}"; choose from: {", ".join(PROBES)}')
        with self._probing:
            if need not in self._present:
                self._present[need] = self.shell(PROBES[need], self.scratch).succeeded
            return self._present[need]
