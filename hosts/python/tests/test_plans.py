"""Plans: reflected, edited and written by hand."""

import dataclasses

import numpy as np
import pytest

import davit

TILED = """
layout(local_size_x = 1) in;
layout(binding = 0) writeonly buffer Out { uint result[]; };
shared uint tile[4];
void main() { tile[3] = 7; barrier(); result[0] = tile[3]; }
"""


@pytest.fixture(scope="module")
def saxpy(examples):
    return davit.Program.from_file(examples / "saxpy.comp")


def test_a_plan_needs_no_device_and_is_the_kernels(device, saxpy):
    plan = saxpy.plan()
    assert [(b.name, b.role, b.dtype, b.reads, b.writes) for b in plan.bindings] == [
        ("x", "input", "float32", True, False),
        ("y", "input", "float32", True, False),
        ("result", "output", "float32", False, True),
    ]
    assert (plan.parameter("a").dtype, plan.parameter("a").offset) == ("float32", 0)
    assert plan.binding("Result") == plan.binding(2) == plan.bindings[2]
    assert {plan} == {device.kernel(saxpy).plan}


def test_a_plan_follows_the_constants(saxpy):
    plan = saxpy.plan(constants={0: 64})
    assert (plan.workgroup_size, plan.workgroup_size_ids) == ((64, 1, 1), (0, None, None))


def test_an_edit_gives_a_new_plan(device, examples):
    program = davit.Program.from_file(examples / "histogram.comp")
    plan = program.plan()
    edited = plan.with_role("bins", "output")
    assert (plan.binding("bins").role, edited.binding("bins").role) == ("input_output", "output")
    bins = device.kernel(program, plan=edited)(data=np.array([1, 1, 2], np.uint8))
    assert list(bins[:3]) == [0, 2, 1]
    with pytest.raises(dataclasses.FrozenInstanceError):
        plan.parameter_bytes = 4


def test_each_launch_can_size_a_workgroup_array(device):
    program = davit.Program.from_source(TILED, language="glsl")
    kernel = device.kernel(program, plan=program.plan().with_shared("tile"))
    assert kernel.over(1, shared_bytes=16)()[0] == 7
    assert kernel.over(1, shared_bytes=8)()[0] == 0


def test_a_native_plans_guesses_can_be_corrected(examples):
    program = davit.Program.from_file(examples / "add.ptx")
    by_value = program.plan(draft=program.plan().with_value("sum"))
    assert (by_value.bindings, by_value.parameter("sum").offset) == ((), 8)
    draft = by_value.with_pointer("sum", "output").with_dtype(2, np.int32)
    binding = program.plan(draft=draft).binding("sum")
    assert (binding.role, binding.dtype, binding.element_size) == ("output", "int32", 4)


def test_a_plan_by_hand_is_completed(saxpy):
    roles = ["input", "input", "output"]
    draft = davit.Plan(bindings=[davit.Binding(role=r, binding=n) for n, r in enumerate(roles)])
    assert saxpy.plan(draft=draft) == saxpy.plan()


@pytest.mark.parametrize(
    ("edit", "error", "words"),
    [
        (lambda plan: plan.with_role("z", "input"), davit.Error, 'no binding "z"; it has'),
        (lambda plan: plan.with_role("x", "in"), ValueError, "role must be one of input"),
        (lambda plan: plan.with_role("result", "input"), davit.Error, "result"),
        (lambda plan: plan.with_dtype("x", np.complex64), ValueError, "dtype must be one of"),
        (lambda plan: plan.with_dtype("x", ">f4"), ValueError, "dtype must be one of"),
        (lambda plan: plan.with_dtype("x", np.int32), davit.Error, "x"),
        (lambda plan: plan.binding(-1), ValueError, "from 0"),
        (lambda plan: plan.parameter(1.0), TypeError, "must be a str"),
        (lambda plan: davit.Plan(bindings=["x"]), TypeError, "davit.Binding"),
        (lambda plan: davit.Plan(workgroup_size=(1,)), ValueError, "three members"),
        (lambda plan: davit.Plan(bindings=[davit.Binding(set="0")]), TypeError, "set must be"),
    ],
)
def test_a_wrong_plan_is_refused(saxpy, edit, error, words):
    with pytest.raises(error, match=words):
        saxpy.plan(draft=edit(saxpy.plan()))
