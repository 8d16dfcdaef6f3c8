#!/usr/bin/env python3
"""command_test.py PROGRAM CONFORMANCE NULL_PLUGIN FAULTY_PLUGIN: tests davit-differential."""

import os
import pathlib
import subprocess
import sys
import tempfile
import unittest

PROGRAM, CONFORMANCE, NULL, FAULTY = (os.path.abspath(path) for path in sys.argv[1:5])


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)

    def expect(self, command: list[str], status: int, **environment: str) -> str:
        result = subprocess.run(
            command,
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
            env={**os.environ, "DAVIT_SOUND_PLUGIN": NULL, **environment},
        )
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stdout + result.stderr

    def with_fault(self, fault: str, *options: str) -> str:
        command = [PROGRAM, "--backend", FAULTY, "--portable", "--seed=7", *options]
        return self.expect(command, 1, DAVIT_FAULT=fault, DAVIT_REFUSAL="not today")

    def test_kernels_of_both_profiles_are_valid_and_repeatable(self) -> None:
        for options, profile in (([], "defined:"), (["--portable"], "portable:")):
            output = self.expect([PROGRAM, "--backend=null", "--count=6", "--jobs=2", *options], 0)
            self.assertIn(profile, output)
            self.assertTrue(output.endswith("6 agreed, 0 failed\n"), output)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_keep_writes_the_cases_that_pass(self) -> None:
        self.expect([PROGRAM, "--backend=null", "--count=1", "--seed=3", "--keep", "--out=a/b"], 0)
        self.assertIn("\nEXPECT hashes", (self.folder / "a/b/seed_3.amber").read_text())

    def test_a_mismatch_becomes_a_small_case_that_only_the_faulty_backend_fails(self) -> None:
        output = self.with_fault("read", "--count=1", "--shrink=600")
        self.assertRegex(output, r"FAILED seed 7: null against .* at byte \d+")
        self.assertLess(len((self.folder / "seed_7.amber").read_text().splitlines()), 40)
        self.expect([CONFORMANCE, "--backend", "null", "seed_7.amber"], 0)
        self.expect([CONFORMANCE, "--backend", FAULTY, "seed_7.amber"], 1, DAVIT_FAULT="read")

    def test_the_run_goes_on_after_an_error_or_a_crash(self) -> None:
        for fault, message in (("refuse", "not today"), ("crash", "crashed with signal 9")):
            output = self.with_fault(fault, "--count=2", "--shrink=0")
            self.assertIn(f"FAILED seed 8: {FAULTY}: {message}", output)
            self.assertTrue(output.endswith("0 agreed, 2 failed\n"), output)

    def test_a_backend_that_cannot_open_fails(self) -> None:
        self.assertIn('"absent"', self.expect([PROGRAM, "--backend", "absent"], 1))

    def test_wrong_calls_are_named(self) -> None:
        for arguments, message in (
            ([], "--backend is missing"),
            (["--backend"], "--backend needs a value"),
            (["--backend=null", "--count=0"], "--count takes a number from 1"),
            (["--backend=null", "--jobs", "2x"], 'not "2x"'),
            (["--backend=null", "--keep=no"], "there is no option --keep=no"),
        ):
            self.assertIn(message, self.expect([PROGRAM, *arguments], 2))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
