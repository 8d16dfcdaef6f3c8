#!/usr/bin/env python3
"""command_test.py PROGRAM NULL_PLUGIN FAULTY_PLUGIN: tests davit-conformance from outside."""

import os
import pathlib
import subprocess
import sys
import tempfile
import unittest

PROGRAM, NULL, FAULTY = (os.path.abspath(path) for path in sys.argv[1:4])

CASE = """#!amber
SHADER compute kernel GLSL
#version 450
layout(binding = 0) buffer B { uint value; };
void main() { value += 1u; }
END
BUFFER b DATA_TYPE uint32 DATA 41 END
PIPELINE compute p
  ATTACH kernel
  BIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN p 1 1 1
EXPECT b IDX 0 EQ 42
"""


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)
        self.write("right.amber", CASE)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text)

    def expect(self, arguments, status, last_line=None, **environment):
        result = subprocess.run(
            [PROGRAM, *arguments],
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
            env={**os.environ, "DAVIT_SOUND_PLUGIN": NULL, **environment},
        )
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        if last_line:
            self.assertRegex(result.stdout.splitlines()[-1], f"^{last_line}$")
        return result.stdout + result.stderr

    def test_a_backend_is_a_name_or_a_path(self):
        for backend in (["--backend", "null"], ["--backend=" + NULL]):
            self.expect([*backend, "right.amber"], 0, "1 passed, 0 failed, 0 skipped")

    def test_given_cases_can_run_through_indirect_dispatch(self):
        self.write("wrong.amber", CASE.replace("RUN p 1 1 1", "RUN p 1 0 1"))
        self.expect(["--backend", "null", "--indirect", "."], 1, "1 passed, 1 failed, 0 skipped")
        # Only an indirect grid that is past the limit is no error.
        self.write("vast.amber", CASE + "RUN p 4294967295 1 1\nEXPECT b IDX 0 EQ 42\n")
        self.expect(["--backend", "null", "vast.amber"], 1)
        self.expect(["--backend", "null", "--indirect", "vast.amber"], 0)

    def test_a_case_with_a_finding_fails_only_under_the_checker(self):
        self.write("racy.amber", CASE.replace("RUN p 1 1 1", "RUN p 2 1 1").split("EXPECT")[0])
        self.expect(["--backend", "null", "."], 0, "2 passed, 0 failed, 0 skipped")
        output = self.expect(
            ["--backend", "null", "--check", "."], 1, "1 passed, 1 failed, 0 skipped"
        )
        self.assertIn("value += 1u;", output)

    def test_each_file_of_a_folder_counts_once(self):
        self.write("deep/wrong.AMBER", CASE.replace("EQ 42", "EQ 43"))
        self.write("deep/skipped.amber", CASE + "DEVICE_FEATURE telepathy\n")
        self.write("deep/notes.txt", "not a case")
        output = self.expect(["--backend", "null", "."], 1, "1 passed, 1 failed, 1 skipped")
        self.assertIn('wrong.AMBER:13: "b" at byte 0 is 42, but should be 43', output)
        self.assertIn('skipped: needs the capability "telepathy"', output)

    def test_what_cannot_be_read_fails_and_the_rest_still_runs(self):
        self.write("empty.amber", "")
        self.write("bare/notes.txt", "")
        self.expect(
            ["--backend", "null", "missing.amber", "empty.amber", "bare", "right.amber"],
            1,
            "1 passed, 3 failed, 0 skipped",
        )

    def test_a_backend_that_cannot_open_is_a_failure(self):
        for backend in ("no_such_backend", "./right.amber"):
            self.expect(["--backend", backend], 1, "0 passed, 1 failed, 0 skipped")

    def test_wrong_calls(self):
        for arguments in (
            ["--backend"],
            ["--frobnicate"],
            ["--backend", "null", "--indirect"],
            ["--gtest_filter=*", "right.amber"],
            ["--backend", "null", "--gtest_filter=NoSuchTest"],
        ):
            self.assertIn("usage:", self.expect(arguments, 2))

    def test_the_suite_carries_its_cases(self):
        self.expect(
            ["--backend", "null", "--gtest_filter=cases/portable.block_layouts"],
            0,
            "1 passed, 0 failed, 0 skipped",
        )

    def test_a_plugin_that_reads_wrongly_fails(self):
        self.expect(
            ["--backend", FAULTY, "right.amber"],
            1,
            "0 passed, 1 failed, 0 skipped",
            DAVIT_FAULT="read",
        )
        self.expect(
            ["--backend", FAULTY, "--gtest_filter=Buffers.Fills*:cases/*.block_layouts"],
            1,
            "0 passed, 2 failed, 0 skipped",
            DAVIT_FAULT="read",
        )

    def test_a_refusal_is_a_skip_only_for_a_capability_that_the_device_lacks(self):
        for message, skipped in (
            ('it needs the capability "telepathy"', 1),
            ('it needs the capability "spirv"', 0),
            ("not today", 0),
        ):
            self.expect(
                ["--backend", FAULTY, "right.amber"],
                1 - skipped,
                f"0 passed, {1 - skipped} failed, {skipped} skipped",
                DAVIT_FAULT="refuse",
                DAVIT_REFUSAL=message,
            )


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
