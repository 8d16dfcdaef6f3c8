"""davit bench. Its figures are never judged here."""

import json
import os
from pathlib import Path
from xml.etree import ElementTree

import pytest

KERNELS = {
    "saxpy", "reduction", "scan", "histogram", "transpose", "stencil", "softmax", "matmul",
    "matvec_q4", "nbody", "radix_pass", "gemm_f16",
}  # fmt: skip
ROWS = [
    "launch-queued", "launch-queued/no-context", "launch-wait", "launch-wait/no-context",
    "launch-wait/vulkan", "native-queued", "native-queued/no-context", "native-wait",
    "list", "list/updated", "fixpoint", "dispatch", "dispatch/64KiB", "dispatch/1MiB", "batch",
    "upload", "download", "allocate", "pipeline-disk",
    "cache-hit", "cache-hit/4KiB", "cache-hit/2MiB",
    "cache-miss", "cache-miss/1MiB", "cache-miss/unsampled",
]  # fmt: skip
NEEDS = {
    "fixpoint": "fixpoint",
    "pipeline-disk": "disk_cache",
    "native-queued": "ptx",
    "native-queued/no-context": "ptx",
    "native-wait": "ptx",
}


def test_bench_checks_and_reports_every_row(davit, backend):
    report = davit.json("bench --quick --json")
    capabilities = report["device"]["capabilities"]
    assert [row["name"] for row in report["results"]] == [
        name
        for name in ROWS
        if (backend == "cuda" or "no-context" not in name)
        and (backend == "null" or "vulkan" not in name)
        and (name not in NEEDS or NEEDS[name] in capabilities)
    ]
    assert report["failures"] == []
    assert {kernel["name"] for kernel in report["kernels"]["results"]} == KERNELS
    assert {kernel["name"] for kernel in report["compile"]["results"]} == KERNELS
    for kernel in report["kernels"]["results"]:
        columns = kernel["columns"]
        assert ("nvcc" in columns) == ("general" in columns) == (backend == "cuda")
        assert ("one_thread" in columns) == ("two_threads" in columns) == (backend == "null")
        if kernel["ceiling"] == "tensor" and "cooperative_matrix" not in capabilities:
            assert "cooperative_matrix" in columns["davit"]["absent"]
            continue
        assert columns["fast_math"]["seconds"] > 0
        cost = columns["davit"]["seconds"] / columns["unchecked"]["seconds"]
        assert kernel["cost_of_checks"] == pytest.approx(cost)
    if backend == "null":
        assert {kernel["name"] for kernel in report["first_result"]["results"]} == KERNELS
    else:
        assert report["first_result"] is None
    for part in ("kernels", "compile"):
        assert {goal["met"] for goal in report[part]["goals"]} == {None}
    for row in report["results"]:
        if row["baseline"] != "missing":
            assert row["speed_ratio"] == pytest.approx(row["baseline_seconds"] / row["seconds"])
        if (target := row["target"]) and row["baseline"] != "missing":
            limit = target["time_ratio"] * row["baseline_seconds"] + target["plus_seconds"]
            assert row["target_met"] == (row["seconds"] <= limit)
        else:
            assert row["target_met"] is None
    targets = {row["name"]: row["target"] for row in report["results"]}
    assert targets["cache-hit"] == {"time_ratio": 1.2, "plus_seconds": 1e-6}
    assert (targets["launch-wait"] is not None) == (backend == "cuda")


def test_bench_runs_only_what_is_named(davit):
    lines = davit("bench launch-queued").stdout.decode().splitlines()
    assert [line.split()[0] for line in lines[2:]] == ["NAME", "launch-queued"]


AGAINST_LAVAPIPE = "bench --quick saxpy first-result/saxpy launch-wait/vulkan"


def test_without_lavapipe_each_goal_of_null_says_why_its_baseline_is_missing(davit):
    report = davit.json(AGAINST_LAVAPIPE + " --json")
    (row,) = report["results"]
    assert (row["baseline"], row["target_met"]) == ("missing", None)
    assert "vulkan" in row["missing"].lower()
    goals = report["kernels"]["goals"] + report["first_result"]["goals"]
    assert {goal["name"]: (goal["at_least"], goal.get("missing")) for goal in goals} == {
        "vulkan/mean": (0.7, row["missing"]),
        "saxpy/vulkan": (1, row["missing"]),
        "threads/mean": (1.7, None),
        "first-result/mean": (5, row["missing"]),
        "first-result/once-open": (5, row["missing"]),
    }
    text = davit(AGAINST_LAVAPIPE).stdout.decode()
    assert text.count(f"the baseline is missing: {row['missing']}") == 6


def test_null_is_timed_against_lavapipe(davit, monkeypatch):
    manifest = os.environ.get("DAVIT_TEST_LAVAPIPE")
    if not manifest:
        pytest.skip("DAVIT_TEST_LAVAPIPE does not name lavapipe's manifest")
    monkeypatch.setenv("VK_DRIVER_FILES", manifest)
    monkeypatch.setenv("VK_ICD_FILENAMES", manifest)
    monkeypatch.setenv("MESA_SHADER_CACHE_DISABLE", "true")
    report = davit.json(AGAINST_LAVAPIPE + " --json")
    goals = report["kernels"]["goals"] + report["first_result"]["goals"]
    (saxpy,), (first,) = report["kernels"]["results"], report["first_result"]["results"]
    seconds = {name: column["seconds"] for name, column in saxpy["columns"].items()}
    speed = min(seconds["vulkan_robust"], seconds["vulkan_unchecked"]) / seconds["davit"]
    start, opened = (
        first[part]["vulkan"]["seconds"] / first[part]["davit"]["seconds"]
        for part in ("from_start", "once_open")
    )
    assert {goal["name"]: goal["value"] for goal in goals} == pytest.approx(
        {
            "vulkan/mean": speed,
            "saxpy/vulkan": speed,
            "threads/mean": seconds["one_thread"] / seconds["two_threads"],
            "first-result/mean": start,
            "first-result/once-open": opened,
        }
    )
    assert {goal["met"] for goal in goals} == {None}
    (row,) = report["results"]
    assert row["baseline"] == report["kernels"]["vulkan_device"]
    assert row["target"] == {"time_ratio": 0.2, "plus_seconds": 0}
    assert row["target_met"] == (row["seconds"] <= 0.2 * row["baseline_seconds"])


def test_a_kernel_is_shown_against_its_ceiling_without_vulkan(davit):
    result = davit("bench --quick --json --chart speed.svg saxpy saxpy")
    report = json.loads(result.stdout)
    (saxpy,) = report["kernels"]["results"]
    assert report["compile"] is None
    assert report["results"] == []
    rate = saxpy["work"] / saxpy["columns"]["davit"]["seconds"]
    share = rate / report["kernels"]["copy_bytes_per_second"]
    assert saxpy["columns"]["davit"]["share_of_ceiling"] == pytest.approx(share)
    assert saxpy["against_vulkan"] is None
    assert saxpy["columns"]["vulkan_robust"]["absent"] in result.stderr
    assert {"saxpy", f"{share:.2f}\N{MULTIPLICATION SIGN}"} <= set(
        ElementTree.parse("speed.svg").getroot().itertext()
    )


def test_a_compile_is_timed_first_and_after_another(davit):
    saxpy, reduction = davit.json("bench --quick --json compile/saxpy compile/reduction")[
        "compile"
    ]["results"]
    assert saxpy["first"]["davit"]["seconds"] > 0
    assert saxpy["first"]["vulkan"] is None
    assert reduction["later"]["davit"]["seconds"] > 0


def test_a_chart_that_cannot_be_drawn_is_refused_before_the_run(davit):
    davit.refuses("bench --chart speed.svg allocate", 2, "--chart", "kernels")
    davit.refuses("bench --chart - saxpy", 2, "name a file")
    davit.refuses("bench --chart absent/speed.svg saxpy", 1, "absent/speed.svg")


def test_a_name_takes_its_variants(davit):
    rows = davit.json("bench --quick --json list cache-hit/4KiB")["results"]
    assert [row["name"] for row in rows] == ["list", "list/updated", "cache-hit/4KiB"]


def test_a_failing_row_hides_no_other(davit, monkeypatch):
    if "disk_cache" not in davit.json("bench --quick --json allocate")["device"]["capabilities"]:
        pytest.skip("the device has no disk cache")
    monkeypatch.setenv("TMPDIR", str(Path("absent").resolve()))
    report = json.loads(davit("bench --quick --json pipeline-disk allocate", status=1).stdout)
    assert [row["name"] for row in report["failures"]] == ["pipeline-disk"]
    assert [row["name"] for row in report["results"]] == ["allocate"]
