"""Counts test cases, from what their runners print."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Tally:
    passed: int = 0
    failed: int = 0
    skipped: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.passed + other.passed, self.failed + other.failed, self.skipped + other.skipped
        )

    def __str__(self) -> str:
        skipped = f", {self.skipped} skipped" if self.skipped else ""
        return f"{self.passed} passed, {self.failed} failed{skipped}"


PASSED = Tally(passed=1)
FAILED = Tally(failed=1)
SKIPPED = Tally(skipped=1)

# The closing line of pytest and of davit-conformance.
_COUNT = r"\d+ (?:passed|failed|skipped|errors?|xfailed|xpassed|warnings?|deselected)"
_CLOSING_LINE = re.compile(rf"^[= ]*({_COUNT}(?:, {_COUNT})*)(?: in [^=\n]*)?[= ]*$", re.MULTILINE)
_GTEST_LINE = re.compile(r"^\[ +(PASSED|FAILED|SKIPPED) +\] (\d+) tests?\b", re.MULTILINE)
_TAP_LINE = re.compile(r"^(ok|not ok) \d+(.*)$", re.MULTILINE)
_FIELD_OF_WORD = {
    "passed": "passed",
    "xpassed": "passed",
    "failed": "failed",
    "error": "failed",
    "errors": "failed",
    "skipped": "skipped",
    "xfailed": "skipped",
}


def _sum_of(counts: list[tuple[str, str]]) -> Tally:
    fields = [(_FIELD_OF_WORD.get(word.lower()), int(count)) for word, count in counts]
    return sum((Tally(**{field: count}) for field, count in fields if field), Tally())


def _count_tap_line(verdict: str, rest: str) -> Tally:
    if re.search(r"# *(skip|todo)", rest, re.IGNORECASE):
        return SKIPPED
    return PASSED if verdict == "ok" else FAILED


def _count_reported(output: str) -> Tally | None:
    if closing_lines := _CLOSING_LINE.findall(output):
        return _sum_of([(word, n) for n, word in re.findall(r"(\d+) (\w+)", closing_lines[-1])])
    if gtest_lines := _GTEST_LINE.findall(output):
        return _sum_of(gtest_lines)
    if tap_lines := _TAP_LINE.findall(output):
        return sum((_count_tap_line(*line) for line in tap_lines), Tally())
    return None


def count_cases(result: str, output: str) -> Tally:
    """Counts the cases of one Meson test, given Meson's verdict and the test's output.

    A program that reports no cases is one case. A failure outside any case (a crash, a leak, a
    time-out) adds one, and so does a runner that found nothing to run.
    """
    reported = _count_reported(output)
    if result in ("SKIP", "EXPECTEDFAIL"):
        return Tally(skipped=max(1, reported.skipped if reported else 0))
    if reported is None:
        return PASSED if result == "OK" else FAILED
    if reported == Tally() or (result != "OK" and not reported.failed):
        return reported + FAILED
    return reported


def skip_reasons(output: str) -> list[str]:
    """Finds the reasons that GoogleTest, pytest and TAP give for skips."""
    patterns = (r": Skipped\n(.+)", r"^SKIPPED \[\d+\] \S+ (.+)", r"^ok .*# *SKIP (.+)")
    return [reason for pattern in patterns for reason in re.findall(pattern, output, re.MULTILINE)]
