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
    "remote": "backends/remote",
    "vulkan": "backends/vulkan",
    "vulkan_icd": "hosts/vulkan_icd",
    "tools": "tools",
    "conformance": "conformance",
    "examples": "examples",
}


def _expect_only_absent(
    features: set[str], *options: str, env: dict[str, str] | None = None
) -> Tally:
    with tempfile.TemporaryDirectory() as folder:
        summary = run("meson", "setup", folder, *options, env=env)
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
    if "remote" in features and not re.search(r"(?m)^ +remote *: NO: needs gRPC", summary):
        problems.append("the summary does not name gRPC")
    if problems:
        raise CheckError(f"With {' '.join(options)}: {'; '.join(problems)}.")
    return PASSED


def _hide_grpc(folder: Path) -> dict[str, str]:
    """Gives the variables with which pkg-config finds every other package, through `folder`."""
    for place in run("pkg-config", "--variable=pc_path", "pkg-config").strip().split(":"):
        for package in Path(place).glob("*.pc"):
            if not package.name.startswith("grpc") and not (folder / package.name).exists():
                (folder / package.name).symlink_to(package)
    return {"PKG_CONFIG_LIBDIR": str(folder), "PKG_CONFIG_PATH": ""}


def feature_options() -> Tally:
    """configuring without the CUDA Toolkit and gRPC, and with features disabled"""
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryDirectory() as packages:
        env = _hide_grpc(Path(packages))
        tally = _expect_only_absent({"cuda", "remote"}, f"-Dtoolkit={empty}", env=env)
    # Two halves, so that a feature that is on is seen to cope with one that is off.
    for half in ({"null", "vulkan", "examples"}, {"vulkan_icd", "tools", "conformance", "tests"}):
        absent = half | {"cuda"}
        tally += _expect_only_absent(absent, *[f"-D{name}=disabled" for name in sorted(absent)])
    return tally
