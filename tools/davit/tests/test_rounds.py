"""`davit run` with rounds, a changed word, feedback and cooperative launches."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pytest

HALVING = (
    "layout(binding = 0) buffer V { uint v[]; };"
    "layout(binding = 1) buffer S { uint rounds; uint changed; };",
    "if (i == 0) ++rounds; if (v[i] != 0) { v[i] /= 2; changed = 1; }",
)
ROTATION = (
    "layout(binding = 0) buffer A { uint a[]; }; layout(binding = 1) buffer X { uint x[]; };"
    "layout(binding = 2) buffer Y { uint y[]; }; layout(binding = 3) buffer W { uint w; };"
    "layout(binding = 4) uniform U { uint u; };",
    "if (i < x.length()) y[i] = x[(i + 1) % x.length()] + a[0]; if (i == 0) w = 1;",
)


def test_each_round_sees_what_the_last_one_wrote(davit: Any, backend: str) -> None:
    davit.kernel(*HALVING)
    values = np.uint32([100, 7, 64])
    assert davit.arrays("k.comp --rounds 3 --repeat 2", "v", v=values).tolist() == [12, 0, 8]


@pytest.mark.parametrize("limit, status", [(2, [2, 1]), (8, [8, 0]), (4294967295, [8, 0])])
def test_rounds_stop_when_nothing_changes_or_say_that_they_did_not(
    davit: Any, backend: str, limit: int, status: list[int]
) -> None:
    davit.kernel(*HALVING)
    np.save("v.npy", np.uint32([100, 7, 64]))
    result = davit(f"run k.comp --in v=v.npy --out S=s --rounds {limit} --until-unchanged S@4")
    assert np.fromfile("s", "u4").tolist() == status
    assert ("raise --rounds" in result.stderr) == (status[1] != 0)


def test_a_source_of_feedback_takes_the_size_of_its_target(davit: Any, backend: str) -> None:
    davit.kernel(*ROTATION)
    line = "k.comp --rounds 3 --feedback y=x --grid 2"
    result = davit.arrays(line, "y", a=np.uint32([10]), x=np.arange(5))
    assert result.tolist() == [33, 34, 30, 31, 32]


@pytest.mark.parametrize(
    "options, status, part",
    [
        ("--rounds 0", 2, "from 1 to"),
        ("--rounds 4294967296", 2, "from 1 to"),
        ("--rounds many", 2, "--rounds many"),
        ("--feedback y=x", 2, "--rounds"),
        ("--until-unchanged w", 2, "--rounds"),
        ("--rounds 2 --until-unchanged z", 2, 'no binding "z"'),
        ("--rounds 2 --until-unchanged x", 2, "never writes"),
        ("--rounds 2 --until-unchanged w@4", 2, "no aligned 32-bit word"),
        ("--rounds 2 --until-unchanged y@2", 2, "no aligned 32-bit word"),
        ("--rounds 2 --until-unchanged y@", 2, "y@"),
        ("--rounds 2 --until-unchanged y@8", 1, "outside"),
        ("--rounds 2 --feedback y", 2, "--feedback y"),
        ("--rounds 2 --feedback x=y", 2, "SOURCE=TARGET"),
        ("--rounds 2 --feedback y=y", 2, "both a source and a target"),
        ("--rounds 2 --feedback w=u", 2, "uniform block"),
        ("--rounds 2 --feedback y=x --feedback w=x", 2, "already a target"),
        ("--rounds 2 --feedback y=w --until-unchanged w", 2, "changed word"),
        ("--rounds 2 --feedback y=x --size y=4", 1, "fed back"),
    ],
)
def test_wrong_rounds_are_refused(davit: Any, options: str, status: int, part: str) -> None:
    davit.kernel(*ROTATION)
    Path("two").write_bytes(bytes(8))
    davit.refuses(f"run k.comp --in a=two --in x=two --out y=y {options}", status, part)


def test_a_word_among_other_members_needs_its_offset(davit: Any) -> None:
    davit.kernel(*HALVING)
    davit.refuses("run k.comp --count 1 --rounds 2 --until-unchanged changed", 2, "changed@0")


def test_a_cooperative_launch_runs_up_to_the_limit_that_it_gives(davit: Any, backend: str) -> None:
    davit.kernel("layout(binding = 0) buffer N { uint n; };", "atomicAdd(n, 1);")
    refusal = davit("run k.comp --cooperative --grid 1000000 --out n=n", status=1).stderr
    assert not Path("n").exists()
    found = re.search(r"limit (?:\w+ )*?(\d+)", refusal)
    assert found, refusal
    limit = int(found[1])
    assert davit.arrays(f"k.comp --cooperative --grid {limit}", "n").item() == 4 * limit
    davit(f"run k.comp --cooperative --grid {limit + 1}", status=1)
