"""Runs a test under the validation layers, on lavapipe or another driver; fails on any message."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

SKIPPED = 77
FINDING = "vulkan validation: "
LEAKS = Path(__file__).resolve().with_name("lsan-suppressions.txt")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--needs", action="append", default=[], help="skip without this path")
    parser.add_argument("--no-skips", action="store_true", help="fail if the program skips a case")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()

    if "VK_DRIVER_FILES" not in os.environ or "VK_LAYER_PATH" not in os.environ:
        print("skipped: tools/setup has not installed lavapipe and the validation layers")
        return SKIPPED
    for path in arguments.needs:
        if not Path(path).exists():
            print(f"skipped: there is no {path}")
            return SKIPPED

    environment = os.environ | {
        "DAVIT_VULKAN_VALIDATION": "1",
        "LSAN_OPTIONS": f"suppressions='{LEAKS}'",
        # Without it, synchronisation validation sees transfers but not kernels.
        "VK_KHRONOS_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC": "true",
    }
    result = subprocess.run(
        arguments.command,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    print(result.stdout, end="")
    findings = [line for line in result.stdout.splitlines() if FINDING in line]
    if findings:
        print(f"FAILED: {len(findings)} messages from the validation layers; first:\n{findings[0]}")
        return 1
    if arguments.no_skips and ", 0 skipped" not in result.stdout:
        print("FAILED: a case was skipped")
        return 1
    return 1 if result.returncode else 0


if __name__ == "__main__":
    sys.exit(main())
