import os
import re
import subprocess
import sys
from argparse import Namespace
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from ggml_graphs import cases, operations
from ggml_graphs.library import GgmlError, Type
from ggml_graphs.report import PEERS, Table
from ggml_graphs.values import normalised_error
from ggml_graphs.worker import Worker

PROGRAMS = Path(__file__).parents[1]
DAVIT = os.environ["DAVIT_TEST_COMMAND"]
LIBRARIES = os.environ["DAVIT_TEST_GGML"]
LAVAPIPE = os.environ["DAVIT_TEST_LAVAPIPE"]
COMPARE = (sys.executable, PROGRAMS / "compare_ggml.py", "--libraries", LIBRARIES)
BENCH = (sys.executable, PROGRAMS / "bench_ggml.py", "--libraries", LIBRARIES)

needs_ggml = pytest.mark.skipif(not LIBRARIES, reason="needs conda-forge's llama.cpp")


@pytest.fixture
def worker():
    options = Namespace(libraries=LIBRARIES, timeout=300)
    with closing(Worker(options, [DAVIT, "exec", "--backend", "null", "--"])) as made:
        yield made


@needs_ggml
def test_the_quick_graphs_run_on_davit_and_agree_with_the_cpu(on_davit, launches):
    count = len(cases.select(cases.compared(), cases.QUICK))
    assert on_davit(*COMPARE, "--quick").stdout.endswith(f"\n{count} passed, 0 failed\n")
    assert launches() >= count


@needs_ggml
def test_the_checker_finds_only_the_branch_on_attentions_unwritten_rows(on_davit):
    graphs = ["layer/f16/unfused/1", "attention/flash/f16/128x4/113/35"]
    output = on_davit(*COMPARE, "--runs", "1", *graphs, options=["--check"], status=1).stdout
    assert output.endswith("\n2 passed, 0 failed\n")
    assert output.count("help:") == 1
    assert re.search(r"(?s)uninitialised value from Qf.*then branched on", output)


def test_the_quick_graphs_reach_every_family_and_type():
    def reach(chosen):
        names = [case.name.split("/") for case in chosen]
        return {name[0] for name in names}, {name[1] for name in names if name[0] == "product"}

    assert reach(cases.select(cases.compared(), cases.QUICK)) == reach(cases.compared())


@needs_ggml
def test_another_device_is_refused(on_davit):
    assert "(Davit null). Run under" in on_davit(*COMPARE, "--device", "Other", status=1).stderr


@needs_ggml
def test_a_declined_operation_fails_and_does_not_fall_to_the_cpu(worker):
    case = cases.Case("", 0, operations.cast, (Type.f32, Type.q6_K, (256, 2)))
    with pytest.raises(GgmlError, match="declines CPY"):
        worker.call("load", case)


@needs_ggml
def test_an_abort_fails_one_graph(worker):
    misfit = cases.Case("", 0, operations.elementwise, ("add", Type.f32, (4,), (3,)))
    with pytest.raises(GgmlError, match=r"(?s)status -6.*ggml_can_repeat"):
        worker.call("load", misfit)
    ((result,),) = worker.call("evaluate", cases.Case("", 0, operations.scale, ((4,),)), 1)
    assert 0 < np.abs(result).max() <= 0.3


@pytest.mark.parametrize(
    ("found", "expected", "error"),
    [
        ([3, 5], [3, 4], 1 / 25),
        ([3, np.nan], [3, 4], np.inf),
        ([3, np.nan], [3, np.nan], np.inf),
        ([3, np.inf], [3, np.inf], np.inf),
        ([0, 0], [0, 0], np.inf),
    ],
)
def test_the_error_is_normalised_and_never_hides_a_nan(found, expected, error):
    same = np.ones(2)
    assert normalised_error([same, np.array(found)], [same, np.array(expected)]) == error


def test_means_are_geometric_and_judged_against_the_limited_peer():
    rows = {
        "layer/f16/flash/1": {"Davit": 1, "Peer KHR": 4, "Peer": 1},
        "product/f16/8x8/1": {"Davit": 1, "Peer KHR": 1, "Peer": 1},
        "layer/f16/flash/512": {"Davit": 2, "Peer KHR": 1, "Peer": 4},
    }
    means = [" ".join(line.split()[3:]) for line in Table(["Davit", *PEERS]).means(rows)]
    assert means == [
        "4.00 1.00 mean of 1, layer/1: 1.2 is met",
        "1.00 1.00 mean of 1, product/1: 1.2 is missed",
        "2.00 1.00 mean of 2, */1: 1.2 is met",
        "0.50 2.00 mean of 1, layer/512: 0.9 is missed",
        "0.50 2.00 mean of 1, */512: 0.9 is missed",
    ]


@needs_ggml
@pytest.mark.skipif(not LAVAPIPE, reason="needs lavapipe")
def test_the_benchmark_times_each_operation_on_every_side():
    sides = ["--davit", DAVIT, "--backend", "null", "--peer", LAVAPIPE]
    work = ["--width", "512", "--rounds", "1", "--operations", "product/f16/512x512/1"]
    result = subprocess.run([*BENCH, *sides, *work], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    for name in ("product/f16/512x512/1", "1 x MUL_MAT_VEC f16"):
        assert re.search(rf"(?m)^( +[\d.]+){{5}} +{name}", result.stdout), result.stdout
