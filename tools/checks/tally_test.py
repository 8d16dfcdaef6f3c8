import pytest

from checks.tally import Tally, count_cases, skip_reasons

GTEST = """\
a_test.cc:9: Skipped
no GPU
[  SKIPPED ] A.B (0 ms)
[==========] 9 tests from 1 test suite ran. (1 ms total)
[  PASSED  ] 6 tests.
[  SKIPPED ] 1 test, listed below:
[  SKIPPED ] A.B
[  FAILED  ] 2 tests, listed below:
[  FAILED  ] A.C
[  FAILED  ] A.D
"""


@pytest.mark.parametrize(
    ("result", "output", "expected"),
    [
        ("FAIL", GTEST, Tally(6, 2, 1)),
        ("FAIL", GTEST + "5 passed, 2 failed, 1 skipped\n", Tally(5, 2, 1)),
        ("OK", "...s\n3 passed, 1 skipped, 2 warnings in 61.20s (0:01:01)\n", Tally(3, 0, 1)),
        ("FAIL", "=== 1 failed, 2 passed, 1 error in 0.1s ===\n", Tally(2, 2, 0)),
        ("FAIL", "1..3\nok 1 a\nok 2 b # SKIP no GPU\nnot ok 3 c\n", Tally(1, 1, 1)),
        ("OK", "hello\n", Tally(1, 0, 0)),
    ],
)
def test_cases_are_counted_as_their_runner_reports_them(result, output, expected):
    assert count_cases(result, output) == expected


def test_a_failure_outside_any_case_is_counted():
    assert count_cases("FAIL", "[  PASSED  ] 4 tests.\nLeakSanitizer\n") == Tally(4, 1, 0)
    assert count_cases("TIMEOUT", "[ RUN      ] A.B\n") == Tally(0, 1, 0)


def test_a_runner_that_ran_nothing_fails():
    assert count_cases("OK", "[  PASSED  ] 0 tests.\n") == Tally(0, 1, 0)


def test_a_skip_is_never_a_pass():
    assert count_cases("SKIP", "") == Tally(0, 0, 1)
    assert count_cases("OK", "0 passed, 0 failed, 7 skipped\n") == Tally(0, 0, 7)
    assert skip_reasons(GTEST) == ["no GPU"]


def test_the_closing_line_names_skips_only_if_there_are_any():
    assert str(Tally(2, 0, 0)) == "2 passed, 0 failed"
    assert str(Tally(2, 1, 3)) == "2 passed, 1 failed, 3 skipped"
