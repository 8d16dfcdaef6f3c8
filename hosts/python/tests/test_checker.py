"""The checker's findings, as exceptions and as data."""

import dataclasses
import json
import pickle

import numpy as np
import pytest

import davit

OVERRUNS = """layout(local_size_x = 4) in;
layout(binding = 0) writeonly buffer Out { int result[]; };
void main() { result[gl_GlobalInvocationID.x] = 1; }
"""


def overruns(device, name="overruns.comp"):
    return device.kernel(source=OVERRUNS, name=name).over(grid=1)


def test_a_fault_raises_its_findings_and_the_device_goes_on(tmp_path, monkeypatch):
    monkeypatch.setenv("DAVIT_CHECK_REPORT", str(tmp_path / "report"))
    device = davit.open("auto", check=True)
    with pytest.raises(davit.CheckError, match=r"overruns\.comp:3") as raised:
        overruns(device)(result=np.zeros(3, np.int32))
    (finding,) = pickle.loads(pickle.dumps(raised.value)).findings
    assert (finding.kind, finding.variable, finding.index) == ("out_of_bounds", "result", 3)
    assert (finding.sites[0].line, finding.sites[0].invocation) == (3, (3, 0, 0))
    assert str(finding) in str(raised.value)
    as_json = json.loads(json.dumps(dataclasses.asdict(finding)))
    assert as_json == json.loads((tmp_path / "report").read_text())
    assert (device.take_findings(), device.take_findings()) == ([finding], [])
    assert overruns(device)(result=np.zeros(4, np.int32)).all()


def test_each_failed_queue_raises_its_own_findings_at_every_wait():
    device = davit.open("null", check=True)
    tickets = {
        name: device.queue().submit(
            davit.CommandList().launch(overruns(device, name), result=device.buffer(12))
        )
        for name in ("one.comp", "two.comp")
    }
    for name in [*tickets] * 2:
        with pytest.raises(davit.CheckError) as raised:
            tickets[name].wait()
        assert [finding.kernel for finding in raised.value.findings] == [name]
        device.take_findings()


def test_after_a_fault_the_default_queue_and_the_arrays_serve_again():
    device = davit.open("null", check=True)
    short = overruns(device)(result=device.zeros(3, np.int32))
    with pytest.raises(davit.CheckError):
        short.numpy()
    assert short.numpy().tolist() == [1, 1, 1]
    assert overruns(device)(result=device.zeros(4, np.int32)).numpy().all()


def test_a_kind_can_be_ignored():
    device = davit.open("null", check=davit.Check(ignore={"out_of_bounds"}))
    assert overruns(device)(result=np.zeros(3, np.int32)).all()


def test_the_step_budget_ends_an_endless_kernel():
    device = davit.open("null", check=davit.Check(steps=1000))
    endless = OVERRUNS.replace("writeonly ", "").replace(
        "{ result", "{ while (result[4] == 0) result"
    )
    with pytest.raises(davit.CheckError) as raised:
        device.kernel(source=endless, language="glsl").over(grid=1)(result=np.zeros(5, np.int32))
    assert [finding.kind for finding in raised.value.findings] == ["step_budget"]


def test_a_device_that_does_not_check_has_no_findings_to_take(device):
    with pytest.raises(davit.Error, match="check"):
        device.take_findings()


def test_options_do_not_change_with_the_list_that_gave_them():
    assert {davit.Check(ignore=["race"])} == {davit.Check(ignore=("race",))}
