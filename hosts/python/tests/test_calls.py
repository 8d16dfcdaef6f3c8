"""Calling a kernel: names, types, sizes, results and batches, on host and on device arrays."""

import array
import ctypes
import pickle
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import davit

EXAMPLES = Path(__file__).parents[3] / "examples"

Upload = Callable[[Any], Any]

# void scale(float* values, float factor, uint32_t count), for one workgroup.
SCALE_PTX = """
.version 7.0
.target sm_70
.address_size 64
.visible .entry scale(.param .u64 values, .param .f32 factor, .param .u32 count) {
  .reg .pred %p;
  .reg .b32 %i, %n;
  .reg .b64 %a, %o;
  .reg .f32 %v, %f;
  mov.u32 %i, %tid.x;
  ld.param.u32 %n, [count];
  setp.ge.u32 %p, %i, %n;
  @%p ret;
  ld.param.u64 %a, [values];
  ld.param.f32 %f, [factor];
  mul.wide.u32 %o, %i, 4;
  add.u64 %a, %a, %o;
  ld.global.f32 %v, [%a];
  mul.f32 %v, %v, %f;
  st.global.f32 [%a], %v;
  ret;
}
"""


@pytest.fixture(scope="module")
def device() -> davit.Device:
    return davit.open()


@pytest.fixture(scope="module")
def saxpy(device: davit.Device) -> davit.Kernel:
    return device.kernel(EXAMPLES / "saxpy.comp")


@pytest.fixture(params=["host", "device"])
def put(request: pytest.FixtureRequest, device: davit.Device) -> Upload:
    return np.array if request.param == "host" else device.array


def shader(device: davit.Device, declarations: str, body: str, **options: Any) -> davit.Kernel:
    source = f"""
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(local_size_x = 4) in;
        {declarations}
        void main() {{ uint i = gl_GlobalInvocationID.x; {body} }}"""
    return device.kernel(source=source, language="glsl", **options)


def floats(*values: float) -> Any:
    return np.array(values, np.float32)


def listed(result: Any) -> Any:
    return np.asarray(result).tolist()


def test_an_output_that_is_left_out_is_like_the_first_input(
    saxpy: davit.Kernel, put: Upload
) -> None:
    x = np.arange(600, dtype=np.float32).reshape(20, 30)
    result = saxpy(x=put(x), y=put(10 * x), a=2)
    assert type(result) is type(put(x))
    assert (result.shape, result.dtype) == ((20, 30), np.float32)
    assert listed(result) == listed(12 * x)


def test_an_output_that_is_given_keeps_what_is_not_written(
    device: davit.Device, put: Upload
) -> None:
    kernel = shader(device, "layout(binding = 0) buffer O { float o[]; };", "if (i == 1) o[i] = 7;")
    given = put(floats(1, 2, 3))
    assert kernel(o=given) is given
    assert listed(given) == [1, 7, 3]
    assert listed(kernel.over(3)()) == [0, 7, 0]
    assert listed(kernel.over(3, queue=device.queue())()) == [0, 7, 0]
    assert kernel.over(grid=2)().shape == (8,)


def test_each_call_in_a_loop_gets_an_output_of_its_own(saxpy: davit.Kernel, put: Upload) -> None:
    x = put(floats(1, 2, 3, 4))
    results = [saxpy(x=x, y=x, a=a) for a in range(5)]
    assert [listed(each) for each in results] == [[n, 2 * n, 3 * n, 4 * n] for n in range(1, 6)]
    square = x.reshape(2, 2)
    assert listed(saxpy(x=square, y=square, a=1)) == [[2, 4], [6, 8]]


def test_a_counter_starts_as_zero_in_each_call_of_a_loop(device: davit.Device, put: Upload) -> None:
    kernel = shader(device, "layout(binding = 0) buffer C { uint n; };", "atomicAdd(n, 1);")
    launch = kernel.over(4) if put is np.array else kernel.over(4, queue=device.default_queue)
    assert [listed(launch()) for _ in range(5)] == [[4]] * 5


def test_an_array_that_changes_between_calls_is_checked_again(saxpy: davit.Kernel) -> None:
    x, result = floats(1, 2, 3, 4), floats(0, 0, 0, 0)
    frozen = result.view()
    frozen.flags.writeable = False
    for wrong, message in [
        (frozen, "is read-only"),
        (result.view(np.int32), "holds int32"),
        (result.reshape(2, 2).T, "is not C-contiguous"),
    ]:
        for _ in range(3):
            saxpy(x=x, y=x, result=result, a=1)
        for _ in range(2):
            with pytest.raises((TypeError, ValueError), match=f"'result' {message}"):
                saxpy(x=x, y=x, result=wrong, a=1)


def test_an_output_may_be_an_input(saxpy: davit.Kernel, put: Upload) -> None:
    y = put(floats(1, 2))
    assert listed(saxpy(x=y, y=y, result=y, a=2)) == [3, 6]


def test_empty_arrays_run_nothing(saxpy: davit.Kernel, put: Upload) -> None:
    assert saxpy(x=put(floats()), y=put(floats()), a=1).shape == (0,)


def test_several_outputs_go_by_place_and_by_name(device: davit.Device, put: Upload) -> None:
    kernel = shader(
        device,
        """layout(binding = 0) buffer P { vec4 points[]; };
           layout(binding = 1) buffer S { float sums[]; };
           layout(binding = 2) buffer Q { vec2 pairs[]; };
           layout(binding = 3) buffer C { uint count; };""",
        "sums[i] = dot(points[i], vec4(1)); pairs[i] = points[i].wx; atomicAdd(count, 1);",
    )
    outputs = kernel(points=put(np.arange(16, dtype=np.float32).reshape(2, 2, 4)))
    sums, pairs, count = outputs
    assert (listed(sums), pairs.shape, listed(count)) == ([[6, 22], [38, 54]], (2, 2, 2), [4])
    assert outputs.sums is outputs["sums"] is sums
    assert outputs.count is count
    with pytest.raises(AttributeError, match="no output 'sum'; it has sums, pairs, count"):
        _ = outputs.sum


def test_outputs_pickle() -> None:
    outputs = pickle.loads(pickle.dumps(davit.Outputs([1, 2], ["a", "b"])))
    assert (outputs, outputs.b) == ((1, 2), 2)


def test_a_kernel_that_writes_nothing_returns_none(device: davit.Device) -> None:
    assert shader(device, "", "").over(1)() is None


def test_an_array_also_goes_by_its_aliases(saxpy: davit.Kernel) -> None:
    assert listed(saxpy(**{"X": floats(1), "1": floats(2), "".join("a"): 3})) == [5]
    with pytest.raises(TypeError, match="'x' is given twice"):
        saxpy(x=floats(1), X=floats(1), y=floats(1), a=1)


def test_names_that_clash_or_are_keywords_can_be_given(device: davit.Device) -> None:
    kernel = shader(
        device,
        """layout(binding = 0) buffer Parts { float v[]; } parts[2];
           layout(binding = 1) buffer Out { float n[]; } o;
           layout(push_constant) uniform P { float n; float lambda; } p;""",
        "o.n[i] = parts[0].v[i] * p.n + parts[1].v[i] * p.lambda;",
    )
    parts = {"parts[0]": floats(1), "parts[1]": floats(10)}
    assert listed(kernel(**parts, o=floats(0), n=2, lambda_=3)) == [32]


def test_wrong_names_list_what_the_kernel_takes(saxpy: davit.Kernel) -> None:
    usage = r"takes x: float32\[\], y: float32\[\], result: float32\[\] \(optional\), a: float32"
    with pytest.raises(TypeError, match=f"saxpy.comp: there is no argument 'b'.*{usage}"):
        saxpy(x=floats(1), y=floats(1), b=1)
    with pytest.raises(TypeError, match=f"lacks 'y', 'a'.*{usage}"):
        saxpy(x=floats(1))
    with pytest.raises(TypeError, match="go by name"):
        saxpy(floats(1), floats(1), a=1)


@pytest.mark.parametrize(
    ("y", "error", "message"),
    [
        (np.ones(2), TypeError, "holds float64, but the kernel takes float32"),
        (np.ones(2, np.int32), TypeError, "holds int32"),
        (np.ones(1, np.complex64), TypeError, "holds complex64"),
        (np.ones(2, ">f4"), TypeError, "is not in the machine's byte order"),
        (np.ones(2, object), TypeError, "holds Python objects"),
        (np.ones(1, "M8[s]"), TypeError, "holds items of another type"),
        (np.ones(1, "f4,i4"), TypeError, "holds items of another type"),
        (bytes(8), TypeError, "holds uint8"),
        ([1.0, 2.0], TypeError, "takes an array, not list"),
        (None, TypeError, "takes an array, not NoneType"),
        (np.ones(4, np.float32)[::2], ValueError, "is not C-contiguous"),
        (np.ones((2, 2), np.float32).T, ValueError, "is not C-contiguous"),
        (np.zeros(9, np.uint8)[1:].view(np.float32), ValueError, "is not aligned to 4 bytes"),
    ],
)
def test_nothing_is_reinterpreted(
    saxpy: davit.Kernel, y: object, error: type[Exception], message: str
) -> None:
    with pytest.raises(error, match=f"saxpy.comp: argument 'y' {message}"):
        saxpy(x=floats(1, 2), y=y, a=1)


def test_any_host_memory_of_the_right_type_is_taken(saxpy: davit.Kernel) -> None:
    records = np.array([(1,), (2,)], [("O", "f4")])
    for y in (array.array("f", [1, 2]), (ctypes.c_float * 2)(1, 2), records):
        assert listed(saxpy(x=floats(1, 1), y=y, a=1)) == [2, 3]


def test_a_read_only_array_is_read_but_not_written(saxpy: davit.Kernel) -> None:
    frozen = np.frombuffer(floats(1).tobytes(), np.float32)
    assert listed(saxpy(x=frozen, y=frozen, a=1)) == [2]
    with pytest.raises(ValueError, match="'result' is read-only"):
        saxpy(x=frozen, y=frozen, result=frozen, a=1)


def test_a_struct_of_mixed_types_takes_whole_elements(device: davit.Device, put: Upload) -> None:
    kernel = shader(
        device,
        "struct S { float f; int n; }; layout(binding = 0) buffer B { S items[]; };",
        "items[i].f += items[i].n;",
    )
    assert listed(kernel(items=put(np.array([(0.5, 2)], "f4,i4")))) == [(2.5, 2)]
    with pytest.raises(ValueError, match=r"'items' has 12 bytes, but .* whole elements of 8 bytes"):
        kernel(items=put(floats(1, 2, 3)))


def test_places_are_not_mixed(device: davit.Device, saxpy: davit.Kernel) -> None:
    here = device.array(floats(1))
    with pytest.raises(ValueError, match="'y' is in host memory, but 'x' is on the device"):
        saxpy(x=here, y=floats(1), a=1)
    with pytest.raises(ValueError, match="'x' is in host memory, but the launch has a queue"):
        saxpy.over(queue=device.queue())(x=floats(1), y=floats(1), a=1)
    with pytest.raises(ValueError, match="'y' belongs to another davit"):
        saxpy(x=here, y=davit.open().array(floats(1)), a=1)


def test_a_size_that_would_be_a_guess_is_refused(device: davit.Device, saxpy: davit.Kernel) -> None:
    with pytest.raises(ValueError, match="'x' and 'y' differ in length or shape"):
        saxpy(x=floats(1), y=floats(1, 2), a=1)
    with pytest.raises(ValueError, match="'x' and 'y' differ in length or shape"):
        saxpy(x=np.ones((2, 3), np.float32), y=np.ones((3, 2), np.float32), a=1)
    with pytest.raises(ValueError, match="'result' has 2 elements, but 'x' has 1"):
        saxpy(x=floats(1), y=floats(1), result=floats(1, 2), a=1)
    with pytest.raises(TypeError, match="no array tells the size of the launch"):
        shader(device, "layout(binding = 0) buffer O { float o[]; };", "o[i] = 1;")()
    assert listed(saxpy.over(1)(x=floats(1), y=floats(1, 2), a=1)) == [2]
    with pytest.raises(ValueError, match="would not fit in any memory"):
        saxpy.over(2**63)(x=floats(1), y=floats(1), a=1)


def test_a_grid_of_zero_runs_nothing_whatever_the_count(saxpy: davit.Kernel) -> None:
    assert listed(saxpy.over(1, grid=(0, 0, 0))(x=floats(1), y=floats(1), a=1)) == [0]


@pytest.fixture(scope="module")
def echo(device: davit.Device) -> Callable[..., Any]:
    kernel = shader(
        device,
        """layout(binding = 0) buffer O { float64_t o[5]; };
           layout(push_constant) uniform P { int n; float f; uvec2 v; uint64_t big; };""",
        "o[0] = n; o[1] = f; o[2] = v.x; o[3] = v.y; o[4] = float64_t(big >> 32);",
    ).over(1)
    return lambda **given: listed(kernel(**{"n": 0, "f": 0, "v": (0, 0), "big": 0, **given}))


def test_parameters_are_converted_to_the_kernels_types(echo: Callable[..., Any]) -> None:
    assert echo(n=-(2**31), f=3, v=[1, 2.0], big=2**64 - 1) == [-(2**31), 3, 1, 2, 2**32 - 1]
    assert echo(n=np.int64(4), f=np.float16(0.5), v=np.array([5, 6]))[:4] == [4, 0.5, 5, 6]
    assert echo(n=True, f=np.array(2.0), v=np.uint32([7, 8]).tobytes())[:4] == [1, 2, 7, 8]


@pytest.mark.parametrize(
    ("name", "value", "error", "message"),
    [
        ("n", 2.5, ValueError, "is of type int32, which cannot hold 2.5"),
        ("n", 2**31, ValueError, "is of type int32, which cannot hold"),
        ("n", -(2**31) - 1, ValueError, "is of type int32, which cannot hold"),
        ("big", 2**64, ValueError, "is of type uint64, which cannot hold"),
        ("big", 10**400, ValueError, "is of type uint64, which cannot hold"),
        ("f", 1e39, ValueError, "is of type float32, which cannot hold"),
        ("f", "1", TypeError, "takes a number, not str"),
        ("f", 1j, TypeError, "takes a number, not complex"),
        ("f", np.ones(1), TypeError, "takes a number, not .*ndarray"),
        ("v", 1, TypeError, "takes 2 numbers, not int"),
        ("v", (1, 2, 3), ValueError, "takes 2 numbers, not 3"),
        ("v", (1, -1), ValueError, "is of type uint32, which cannot hold -1"),
        ("v", bytes(4), ValueError, "has 8 bytes, but its value has 4"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_parameter_that_does_not_fit_is_refused(
    echo: Callable[..., Any], name: str, value: object, error: type[Exception], message: str
) -> None:
    with pytest.raises(error, match=f"argument '{name}' {message}"):
        echo(**{name: value})


def test_a_native_kernel_takes_arguments_by_position(device: davit.Device, put: Upload) -> None:
    scale = device.kernel(source=SCALE_PTX, language="ptx")
    assert listed(scale(put(floats(1, 2)), 3, 2)) == [3, 6]
    assert listed(scale.over(1, block=1)(put(floats(1, 2)), 3, count=1)) == [3, 2]
    assert scale.over(grid=1)(None, 3, 0) is None
    with pytest.raises(TypeError, match="got 4 positional arguments"):
        scale(floats(1), 3, 1, 1)
    with pytest.raises(TypeError, match="holds float64"):
        scale(put(np.ones(2)), 3, 2)


def test_cuda_cpp_takes_structs_vectors_and_flags(device: davit.Device, put: Upload) -> None:
    source = """
        struct Line { int slope; float offset; };
        __global__ void apply(const bool* keep, float* out, Line line, float2 w, bool on, int n) {
          int i = threadIdx.x;
          if (i < n && on && keep[i]) out[i] = line.slope * i + line.offset + w.y;
        }"""
    try:
        apply = device.kernel(source=source, language="cuda")
    except davit.Error as error:
        if "NVRTC" not in str(error) or error.code == davit.Code.INVALID_ARGUMENT:
            raise
        pytest.skip("needs NVRTC")
    keep = put([False, True, True])
    record = np.array((2, 0.5), "i4,f4")
    for line in (record, record[()], record.tobytes()):
        assert listed(apply(keep=keep, line=line, w=(0, 10), on=True, n=3)) == [0, 12.5, 14.5]
    with pytest.raises(TypeError, match="'keep' holds int64, but the kernel takes uint8"):
        apply(keep=put([1]), line=record, w=(0, 0), on=True, n=1)


def test_a_type_that_is_only_guessed_refuses_no_array(device: davit.Device, put: Upload) -> None:
    add = device.kernel(EXAMPLES / "add.ptx").over(block=1)
    assert listed(add(10, 20)) == [30]
    assert listed(add(10, 20, put(np.zeros(1, np.uint32)))) == [30]
    assert listed(add(1, 256, put(np.zeros(4, np.uint8)))) == [1, 1, 0, 0]


def test_rounds_feed_back_and_stop(device: davit.Device, put: Upload) -> None:
    halve = shader(
        device,
        """layout(binding = 0) buffer A { uint now[]; };
           layout(binding = 1) buffer B { uint next[]; };
           layout(binding = 2) buffer C { uint changed; };""",
        "next[i] = now[i] / 2; if (now[i] > 3) atomicOr(changed, 1);",
    )
    launch = halve.over(rounds=99, until_unchanged="changed", feedback={"next": "now"})
    assert listed(launch(now=put(np.uint32([64]))).next) == [1]


def test_an_indirect_grid_is_read_on_the_device(device: davit.Device) -> None:
    kernel = shader(device, "layout(binding = 0) buffer O { uint o[]; };", "o[i] = 1;")
    launch = kernel.over(grid=device.array([2, 1, 1], np.uint32))
    assert launch(o=device.zeros(12, np.uint32)).numpy().sum() == 8
    with pytest.raises(TypeError, match="'o' must be given"):
        launch()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"count": -1}, ValueError, "count must be from 0"),
        ({"count": 1.5}, TypeError, "count takes whole numbers"),
        ({"grid": (1, 1, 1, 1)}, ValueError, "one to three lengths"),
        ({"block": 0}, ValueError, "block must be from 1"),
        ({"rounds": 0}, ValueError, "rounds must be from 1"),
        ({"until_unchanged": "a"}, ValueError, "names no array 'a'; it has x, y, result"),
        ({"feedback": ["x"]}, TypeError, "feedback takes"),
        ({"queue": 0}, TypeError, "must be a davit.Queue"),
    ],
)
def test_wrong_options_are_named(
    saxpy: davit.Kernel, options: dict[str, Any], error: type[Exception], message: str
) -> None:
    with pytest.raises(error, match=message):
        saxpy.over(**options)


def test_persistent_state_stays_on_the_device(device: davit.Device) -> None:
    parts = (
        "layout(binding = 0) buffer X { float x[]; }; layout(binding = 1) buffer S { float s[]; };",
        "s[i] += x[i];",
    )
    plan = shader(device, *parts).plan.with_role("s", "persistent")
    accumulate = shader(device, *parts, plan=plan)
    state = device.zeros(2, np.float32)
    accumulate(x=floats(1, 2), s=state)
    assert listed(accumulate(x=device.array(floats(1, 2)), s=state)) == [2, 4]
    with pytest.raises(ValueError, match="'s' is persistent"):
        accumulate(x=floats(1), s=floats(1))


def test_a_batch_gives_results_in_order(device: davit.Device, saxpy: davit.Kernel) -> None:
    puts: list[Upload] = [np.array, device.array] * 3
    items = [
        {"x": put(floats(*range(size))), "y": put(floats(*range(size))), "a": size}
        for size, put in enumerate(puts)
    ]
    expected = [[(size + 1) * value for value in range(size)] for size in range(6)]
    assert [listed(result) for result in saxpy.batch(iter(items))] == expected
    assert saxpy.batch([]) == []


def test_a_wrong_item_is_named_and_none_runs(saxpy: davit.Kernel, put: Upload) -> None:
    y = put(floats(1))
    with pytest.raises(TypeError, match="item 1 of the batch: argument 'a' takes a number"):
        saxpy.batch([{"x": y, "y": y, "result": y, "a": a} for a in (1, "one")])
    assert listed(y) == [1]


def test_host_outputs_may_not_overlap(saxpy: davit.Kernel) -> None:
    x, whole = floats(1, 2), floats(0, 0, 0)
    with pytest.raises(ValueError, match=r"item 1 .* shares memory with 'result' of another item"):
        saxpy.batch([{"x": x, "y": x, "result": part, "a": 1} for part in (whole[:2], whole[1:])])


def test_a_fault_in_a_checked_call_has_findings() -> None:
    kernel = shader(
        davit.open("null", check=True), "layout(binding = 0) buffer O { int o[]; };", "o[i]++;"
    )
    given = np.int32([5])
    with pytest.raises(davit.CheckError) as raised:
        kernel(o=given)
    assert raised.value.findings
    assert listed(given) == [5]


def test_a_call_keeps_no_reference(saxpy: davit.Kernel, put: Upload) -> None:
    x = put(floats(1))
    before = sys.getrefcount(x)
    saxpy(x=x, y=x, result=x, a=1)
    saxpy.batch([{"x": x, "y": x, "a": 1}])
    with pytest.raises(TypeError):
        saxpy(x=x, y=x, a="one")
    assert sys.getrefcount(x) == before


def test_threads_share_a_kernel(saxpy: davit.Kernel, put: Upload) -> None:
    totals = {}

    def work(step: int) -> None:
        x, y = put(floats(1)), put(floats(0))
        for _ in range(50):
            y = saxpy(x=x, y=y, a=step)
        totals[step] = listed(y)

    threads = [threading.Thread(target=work, args=(step,)) for step in (1, 2, 3)]
    for thread in threads:
        thread.start()
    work(4)
    for thread in threads:
        thread.join()
    assert totals == {step: [50 * step] for step in (1, 2, 3, 4)}
