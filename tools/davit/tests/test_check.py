"""How `davit run --check` reports faults."""

import json
from pathlib import Path

import numpy as np

OUTPUT = "layout(binding = 0) buffer O { uint o[]; };"
RUN = "run k.comp --count 4 --out o=o.bin"


def test_a_fault_is_shown_and_changes_no_output(davit, monkeypatch):
    monkeypatch.setenv("DAVIT_BACKEND", "cuda")
    davit.kernel(OUTPUT, "o[i + 1] = 7;")
    Path("o.bin").write_text("before")
    result = davit(f"{RUN} --check --findings -", status=1)
    assert result.stderr.startswith("k.comp:6: ")
    assert "o[i + 1] = 7;" in result.stderr
    assert "davit: the checker found 1 fault in k.comp" in result.stderr
    assert Path("o.bin").read_text() == "before"
    finding = json.loads(result.stdout)
    assert (finding["kind"], finding["variable"], finding["index"]) == ("out_of_bounds", "o", 4)
    assert finding["sites"][0]["invocation"] == [3, 0, 0]


def test_a_clean_run_empties_the_findings(davit):
    davit.kernel(OUTPUT, "o[i + 1] = 7;")
    Path("found").write_text("stale")
    davit(f"{RUN} --check --ignore race,out_of_bounds, --findings found")
    assert np.fromfile("o.bin", "u4").tolist() == [0, 7, 7, 7]
    assert not Path("found").read_text()


def test_the_budget_ends_a_kernel_and_the_environment_gets_a_report(davit, monkeypatch):
    monkeypatch.setenv("DAVIT_CHECK_REPORT", "report")
    davit.kernel(OUTPUT, "for (uint n = 0; n < 5000; ++n) o[i] = o[i] * 3 + n;")
    result = davit(f"{RUN} --check --steps 1000 --backend auto", status=1)
    assert "auto chose null" in result.stderr
    assert json.loads(Path("report").read_text())["kind"] == "step_budget"


def test_wrong_calls(davit):
    davit.kernel(OUTPUT, "o[i] = 7;")
    davit.refuses(f"{RUN} --findings found", 2, "--check")
    davit.refuses(f"{RUN} --check --steps 0", 2, "--steps 0")
    davit.refuses(f"{RUN} --check --ignore races", 2, "--ignore races", "out_of_bounds")
    davit.refuses(f"{RUN} --check --findings o.bin", 2, "same file")


def test_findings_never_replace_an_input(davit):
    davit.kernel(OUTPUT, "o[i] += 7;")
    Path("i.bin").write_bytes(bytes(16))
    davit.refuses(f"{RUN} --in o=i.bin --check --findings ./i.bin", 2, "--in o=i.bin")
    assert Path("i.bin").read_bytes() == bytes(16)
