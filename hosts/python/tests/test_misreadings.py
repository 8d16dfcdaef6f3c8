"""Arguments whose bytes would fit a kernel, but which it would read as something else."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from test_calls import floats, listed, shader

import davit

Upload = Callable[[Any], Any]


@pytest.fixture(params=["host", "device"])
def put(request: pytest.FixtureRequest, device: davit.Device) -> Upload:
    return np.asarray if request.param == "host" else device.array


@pytest.fixture
def saxpy(device: davit.Device, examples: Any) -> davit.Kernel:
    return device.kernel(examples / "saxpy.comp")


def test_axes_must_fit_the_elements(device: davit.Device, put: Upload) -> None:
    double = shader(device, "layout(binding = 0) buffer B { vec3 p[]; };", "p[i] *= 2;")
    for shape in [(12,), (3, 4), (1, 3, 4), (3, 2, 2), (3, 4, 1), (2, 8), (12, 1), (0, 4)]:
        assert double(p=put(np.ones(shape, np.float32))).shape == shape
    for shape in [(4, 3), (2, 3), (4, 3, 1), (6, 2), (4, 3, 3), (0, 3)]:
        with pytest.raises(ValueError, match=r"'p' has shape \(.*elements takes 4 items"):
            double(p=put(np.ones(shape, np.float32)))


def test_a_record_must_be_one_element(device: davit.Device, put: Upload) -> None:
    count = shader(
        device,
        "struct S { vec2 p; int n; }; layout(binding = 0) buffer B { S items[]; };",
        "items[i].n++;",
    )
    with pytest.raises(TypeError, match=r"'items' holds records of 12 bytes, but .* have 16"):
        count(items=put(np.zeros(4, "2f4,i4")))
    padded = np.dtype({"names": ["p", "n"], "formats": ["2f4", "i4"], "itemsize": 16})
    assert listed(np.asarray(count(items=put(np.zeros(4, padded))))["n"]) == [1] * 4


def test_a_view_of_one_field_does_not_show_the_others(saxpy: davit.Kernel, put: Upload) -> None:
    with pytest.raises(TypeError, match="'x' holds records of 8 bytes"):
        saxpy(x=put(np.ones(1, "f4,i4")[["f0"]]), y=put(floats(1, 2)), a=1)


def test_a_mask_is_never_dropped(device: davit.Device, saxpy: davit.Kernel) -> None:
    masked = np.ma.array(floats(1, 2), mask=[False, True])
    with pytest.raises(ValueError, match=r"'x' .* would ignore its mask"):
        saxpy(x=masked, y=floats(1, 2), a=1)
    with pytest.raises(TypeError, match="'a' takes a number"):
        saxpy(x=floats(1), y=floats(1), a=masked[1])
    with pytest.raises(TypeError, match="has a mask"):
        device.array(masked)


def test_a_number_is_not_taken_from_bytes(saxpy: davit.Kernel) -> None:
    with pytest.raises(TypeError, match="'a' takes a number, not bytes"):
        saxpy(x=floats(1), y=floats(1), a=b"1234")


def test_a_long_integer_is_rounded_only_for_a_float_that_holds_it(device: davit.Device) -> None:
    echo = shader(
        device,
        "layout(binding = 0) buffer O { double o[1]; };"
        "layout(push_constant) uniform P { double d; int64_t n; };",
        "o[0] = d + double(n);",
    ).over(1)
    assert listed(echo(d=-(2**70), n=0)) == [-(2.0**70)]
    for given in ({"d": 10**400}, {"d": -(10**5000)}, {"n": -(2**63) - 1}):
        with pytest.raises(ValueError, match=r"argument '.' .* cannot hold an integer of \d+ bits"):
            echo(**{"d": 0, "n": 0, **given})
    untyped = device.kernel(
        source=".version 7.0\n.target sm_70\n.address_size 64\n.entry k(.param .b32 n) { ret; }",
        language="ptx",
    ).over(1)
    untyped(2**32 - 1)
    with pytest.raises(ValueError, match="cannot hold an integer of 65 bits"):
        untyped(2**64)


def test_no_host_item_of_a_batch_reads_what_another_writes(saxpy: davit.Kernel) -> None:
    x, rows = floats(1, 2), np.ones((3, 2), np.float32)
    saxpy.batch({"x": x, "y": row, "result": row, "a": 1} for row in rows)
    for fed in (rows[1], rows.ravel()[1:3], rows.ravel()[3:5]):
        with pytest.raises(ValueError, match=r"item 1 .* 'y' shares memory with 'result' of"):
            saxpy.batch([{"x": x, "y": x, "result": rows[1], "a": 1}, {"x": x, "y": fed, "a": 1}])
    assert listed(rows) == [[2, 3]] * 3


def test_a_flag_on_the_device_is_as_true_as_its_item(device: davit.Device) -> None:
    flag = device.zeros(1, np.uint32)
    assert not flag
    assert device.array([2])
    with pytest.raises(ValueError, match="2 items is neither true nor false"):
        bool(device.zeros(2, np.uint32))
    with pytest.raises(TypeError, match="compare its numpy"):
        _ = flag != 0
    assert {flag: 1}[flag] == 1


def test_an_output_named_by_a_keyword_takes_an_underscore() -> None:
    outputs = davit.Outputs([1, 2], ["lambda", "x"])
    assert (outputs.lambda_, outputs["lambda_"], outputs["lambda"]) == (1, 1, 1)
    assert not hasattr(outputs, "x_")
