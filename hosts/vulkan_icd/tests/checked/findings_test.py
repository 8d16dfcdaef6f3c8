"""findings_test.py DAVIT PROGRAM SHADER...: what `davit exec --check` finds in a Vulkan program."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

DAVIT, PROGRAM = sys.argv[1:3]
SHADERS = {Path(path).stem: path for path in sys.argv[3:]}


def run(*words: str, options: tuple[str, ...] = ("--check",)) -> subprocess.CompletedProcess[str]:
    arguments = [SHADERS.get(word, word) for word in words]
    command = [DAVIT, "exec", "--backend", "null", *options, "--", PROGRAM, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def findings(*words: str) -> list[tuple[str, str, int]]:
    """The kind of each, with its file and line."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "findings")
        result = run(*words, options=("--check", "--findings", str(report)))
        found = [json.loads(line) for line in report.read_text().splitlines()]
    assert result.returncode == (1 if found else 0), result.stderr
    assert result.stdout.startswith("y[0] = "), result.stderr
    return [
        (each["kind"], Path(each["sites"][0]["file"]).name, each["sites"][0]["line"])
        for each in found
    ]


class Findings(unittest.TestCase):
    def test_the_race_goes_unseen_without_the_checker(self) -> None:
        result = run("racy", options=())
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "y[0] = 63\n", ""))

    def test_the_race_is_reported_with_both_its_lines_and_fails_the_run(self) -> None:
        result = run("racy")
        self.assertEqual((result.returncode, result.stdout), (1, "y[0] = 63\n"))
        self.assertRegex(result.stderr, r"reverse\.comp:12: data race on tile\[63\]")
        self.assertRegex(result.stderr, r"reverse\.comp:8: written earlier")
        self.assertIn("found 1 fault", result.stderr)

    def test_a_checker_that_the_environment_turns_on_fails_the_run_too(self) -> None:
        for variable in ("DAVIT_CHECK", "DAVIT_ICD_CHECK"):
            with self.subTest(variable), mock.patch.dict(os.environ, {variable: "1"}):
                self.assertEqual(run("racy", options=()).returncode, 1)
                self.assertEqual(run("mended", options=()).returncode, 0)

    def test_the_mended_twin_is_clean(self) -> None:
        result = run("mended")
        self.assertEqual((result.returncode, result.stdout), (0, "y[0] = 63\n"))
        self.assertIn("found no fault", result.stderr)

    def test_each_fault_of_a_command_buffer_is_reported_once(self) -> None:
        self.assertEqual(
            findings("racy", "mended", "shift", "racy", "divide"),
            [
                ("race", "reverse.comp", 12),
                ("out_of_bounds", "shift.comp", 7),
                ("division_by_zero", "divide.comp", 7),
            ],
        )

    def test_robust_access_excuses_a_read_past_a_buffer_and_nothing_else(self) -> None:
        self.assertEqual(findings("shift"), [("out_of_bounds", "shift.comp", 7)])
        self.assertEqual(findings("--robust", "shift"), [])
        self.assertEqual(findings("--robust", "shift", "racy"), [("race", "reverse.comp", 12)])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
