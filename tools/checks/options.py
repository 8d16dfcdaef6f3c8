"""Checks that each optional feature can be left out, and then really is."""

import json
import re
import tempfile
from pathlib import Path

from checks.tally import PASSED, Tally
from checks.workspace import ROOT, CheckError, run

_FOLDER_OF_FEATURE = {
    "cuda": "backends/cuda",
    "null": "backends/null",
    "vulkan": "backends/vulkan",
    "vulkan_icd": "hosts/vulkan_icd",
    "tools": "tools",
    "conformance": "conformance",
    "examples": "examples",
}


def _expect_only_absent(features: set[str], *options: str) -> Tally:
    with tempfile.TemporaryDirectory() as folder:
        summary = run("meson", "setup", folder, *options)
        targets = json.loads(Path(folder, "meson-info/intro-targets.json").read_text())
        tests = json.loads(Path(folder, "meson-info/intro-tests.json").read_text())
    problems = []
    for feature, source in _FOLDER_OF_FEATURE.items():
        built = any(Path(t["defined_in"]).is_relative_to(ROOT / source) for t in targets)
        if built == (feature in features):
            problems.append(f"{feature} is {'still' if built else 'not'} built")
    if bool(tests) == ("tests" in features):
        problems.append(f"{len(tests)} tests are registered")
    for feature in sorted(features):
        if not re.search(rf"(?m)^ +{feature} *: NO: \S", summary):
            problems.append(f"the summary does not say why {feature} is off")
    if problems:
        raise CheckError(f"With {' '.join(options)}: {'; '.join(problems)}.")
    return PASSED


def feature_options() -> Tally:
    """configuring without the CUDA Toolkit, and with features disabled"""
    with tempfile.TemporaryDirectory() as empty:
        tally = _expect_only_absent({"cuda"}, f"-Dtoolkit={empty}")
    # Two halves, so that a feature that is on is seen to cope with one that is off.
    for half in ({"null", "vulkan", "examples"}, {"vulkan_icd", "tools", "conformance", "tests"}):
        absent = half | {"cuda"}
        tally += _expect_only_absent(absent, *[f"-D{name}=disabled" for name in sorted(absent)])
    return tally
