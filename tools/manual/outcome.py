"""Judges what an example did against what its page says."""

import re
from dataclasses import dataclass

from manual.pages import Block


@dataclass(frozen=True)
class Run:
    succeeded: bool
    output: str


@dataclass(frozen=True)
class Outcome:
    """A pass, unless it has a failure or a skip."""

    place: str
    failure: str = ""
    skip: str = ""


def _pattern(expected: str) -> str:
    """`...` stands for anything, and any white space for any other."""
    parts = expected.split("...")
    return ".*?".join(r"\s+".join(map(re.escape, part.split())) for part in parts)


def _problem(block: Block, run: Run) -> str:
    if run.succeeded == block.fails:
        return "it is marked to fail, but it succeeded" if block.fails else "it failed"
    if block.output is not None and not re.fullmatch(
        _pattern(block.output), run.output.strip(), re.DOTALL
    ):
        return f"the page gives its output as\n{block.output}but it printed"
    rest = run.output
    for expected in re.findall(r"(?:#|//) prints: (.*)", block.code):
        match = re.search(rf"(?ms)^ *{_pattern(expected)} *$", rest)
        if not match:
            return f'the page says that it prints "{expected}", but it printed'
        rest = rest[match.end() :]
    return ""


def judge(block: Block, run: Run) -> Outcome:
    problem = _problem(block, run)
    return Outcome(block.place, failure=problem and f"{problem}:\n{run.output}")
