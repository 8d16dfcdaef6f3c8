import importlib.util
import sys
from pathlib import Path

import pytest

COMPARE = Path(__file__).parents[1] / "compare_ncnn.py"
LAYERS = 12

pytestmark = pytest.mark.skipif(
    importlib.util.find_spec("ncnn") is None, reason="ncnn is not installed; run tools/setup"
)


@pytest.mark.parametrize("mode", ["fp32", "default"])
def test_a_network_runs_on_davit_and_agrees_with_the_cpu(on_davit, launches, mode):
    result = on_davit(sys.executable, COMPARE, "--mode", mode)
    assert result.stdout.endswith("4 passed, 0 failed\n")
    assert "davit:" not in result.stderr
    assert launches() >= LAYERS
