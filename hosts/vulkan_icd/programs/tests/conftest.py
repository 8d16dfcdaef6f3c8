import json
import os
import subprocess
from collections import Counter

import pytest


@pytest.fixture
def on_davit(tmp_path):
    """Runs a program on `null`, in a temporary folder, and gives the finished process."""

    def run(*command, options=(), status=0):
        davit = [os.environ["DAVIT_TEST_COMMAND"], "exec", "--backend", "null", *options, "--"]
        result = subprocess.run(
            [*davit, *command],
            cwd=tmp_path,
            env=os.environ | {"DAVIT_TRACE": str(tmp_path / "trace-%p.json")},
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    return run


@pytest.fixture
def launches(tmp_path):
    """Counts the kernels that Davit has run for `on_davit`, by its own trace."""

    def count():
        traces = [json.loads(path.read_text()) for path in tmp_path.glob("trace-*.json")]
        return Counter(event.get("cat") for trace in traces for event in trace)["device.dispatch"]

    return count
