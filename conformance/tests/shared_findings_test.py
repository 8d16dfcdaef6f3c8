#!/usr/bin/env python3
"""shared_findings_test.py PROGRAM FOLDER: holds the checker to shared_findings.toml on a folder."""

import json
import os
import subprocess
import sys
import tempfile
import tomllib
import unittest
from pathlib import Path

PROGRAM, FOLDER = (Path(path).resolve() for path in sys.argv[1:3])
LISTED = tomllib.loads(Path(__file__).with_name("shared_findings.toml").read_text())[FOLDER.name]


def failed_cases(path: Path, **environment: str) -> set[Path]:
    result = subprocess.run(
        [PROGRAM, "--backend", "null", "--check", path],
        capture_output=True,
        text=True,
        check=False,
        env=os.environ | environment,
    )
    lines = result.stdout.splitlines()
    failed = {Path(line.removeprefix("failed: ")) for line in lines if line.startswith("failed: ")}
    assert result.returncode == (1 if failed else 0), result.stdout + result.stderr
    return failed


class SharedFindings(unittest.TestCase):
    def test_only_the_listed_cases_fail(self) -> None:
        self.assertEqual(failed_cases(FOLDER), {FOLDER / entry["case"] for entry in LISTED})

    def test_a_listed_case_has_only_its_findings(self) -> None:
        for entry in LISTED:
            with self.subTest(entry["case"]), tempfile.NamedTemporaryFile("r") as report:
                failed_cases(FOLDER / entry["case"], DAVIT_CHECK_REPORT=report.name)
                kinds = [json.loads(line)["kind"] for line in report]
                self.assertEqual(kinds, [entry["kind"]] * entry["findings"])

    def test_a_listed_case_passes_with_its_kind_ignored(self) -> None:
        for entry in LISTED:
            ignoring = {"DAVIT_CHECK_IGNORE": entry["kind"]}
            self.assertEqual(failed_cases(FOLDER / entry["case"], **ignoring), set())


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
