"""Stream order and lifetimes, with mock libraries on the simulated CUDA driver.

That driver runs work as late as it may, so a missing wait reads stale bytes, and it records a
violation if memory is freed under pending work.
"""

import contextlib
import ctypes
import gc
import os
import sys
import threading
import time
import types
import weakref
from collections.abc import Callable, Iterator
from ctypes import byref, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any, ClassVar

import dlpack_mocks
import numpy as np
import pytest

import davit
from davit import _cuda

if "DAVIT_SIMULATOR_CONTROL" not in os.environ:
    pytest.skip("the test `python on the simulated driver` runs these", allow_module_level=True)

control = ctypes.CDLL(os.environ["DAVIT_SIMULATOR_CONTROL"])
control.stream_of_last_launch.restype = c_void_p
driver = ctypes.CDLL("libcuda.so.1")

SAXPY = Path(__file__).parents[3] / "examples/saxpy.comp"
COUNT = 8
DOUBLE = """
layout(local_size_x = 8) in;
layout(binding = 0) buffer Values { float values[]; };
void main() { values[gl_GlobalInvocationID.x] *= 2; }
"""


def call(name: str, *arguments: object) -> None:
    assert getattr(driver, name)(*arguments) == 0, name


def calls_of(*names: str) -> int:
    return sum(control.call_count(name.encode()) for name in names)


def new_stream() -> int:
    stream = c_void_p()
    call("cuStreamCreate", byref(stream), 1)
    assert stream.value is not None
    return stream.value


def read(address: int, stream: int) -> list[float]:
    values = (ctypes.c_float * COUNT)()
    size = c_size_t(ctypes.sizeof(values))
    call("cuMemcpyDtoHAsync_v2", values, c_uint64(address), size, c_void_p(stream))
    call("cuStreamSynchronize", c_void_p(stream))
    return list(values)


@contextlib.contextmanager
def stalled(stream: int) -> Iterator[None]:
    """Fails if the host waits for the stream meanwhile."""
    has_waited = threading.Event()

    def rescue() -> None:
        has_waited.set()
        control.release_all()

    timer = threading.Timer(20, rescue)
    control.hold(c_void_p(stream))
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        control.release_all()
    assert not has_waited.is_set()


def eventually(holds: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + 20
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.005)
    return holds()


class Plain(dlpack_mocks.Producer):
    """Has only the Python protocol. All of its library's work is on `stream`."""

    stream: ClassVar[int] = 0

    def __init__(self, value: float, **options: Any) -> None:
        address = c_uint64()
        call("cuMemAlloc_v2", byref(address), c_size_t(4 * COUNT))
        self.address = address.value
        super().__init__(self.address, [COUNT], **{"device": (dlpack_mocks.CUDA, 0), **options})
        self.fill(value)

    def fill(self, value: float) -> None:
        bits = int(np.float32(value).view(np.uint32))
        call("cuMemsetD32Async", c_uint64(self.address), bits, c_size_t(COUNT), self._handle())

    def read(self) -> list[float]:
        return read(self.address, self.stream)

    def _handle(self) -> c_void_p:
        return c_void_p(self.stream)

    def __dlpack__(self, *, stream: int | None = None, **newer: object) -> object:
        capsule = super().__dlpack__(stream=stream, **newer)
        assert stream is not None
        _cuda.order_streams(0, self.stream, stream)
        return capsule


class ExchangeTable(ctypes.Structure):
    ToView = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.POINTER(dlpack_mocks.Tensor))
    Current = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.POINTER(c_void_p))
    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("unused", c_void_p * 4),
        ("to_view", ToView),
        ("current_stream", Current),
    )


def _view_of(array: Plain, result: Any) -> int:
    result[0] = array.tensor
    return 0


def _current_stream(_device_type: int, _device_id: int, result: Any) -> int:
    result[0] = Exchanged.stream
    return 0


_TABLE = ExchangeTable(
    (1, 2), (), ExchangeTable.ToView(_view_of), ExchangeTable.Current(_current_stream)
)
_TABLE_NAME = b"dlpack_exchange_api"


class Exchanged(Plain):
    """As PyTorch's tensors."""

    __dlpack_c_exchange_api__ = dlpack_mocks.new_capsule(
        ctypes.addressof(_TABLE), _TABLE_NAME, None
    )


class CupyStream:
    def __init__(self, ptr: int) -> None:
        self.ptr = ptr


class LikeCupy(Plain):
    __module__ = "cupy"
    _c_contiguous = True
    dtype: np.dtype[Any] = np.dtype(np.float32)
    shape = (COUNT,)
    current: ClassVar[CupyStream]

    def __init__(self, value: float, **options: Any) -> None:
        super().__init__(value, **options)
        self.data = types.SimpleNamespace(ptr=self.address, device_id=self.tensor.device_id)


class LikeJax(Plain):
    __module__ = "jaxlib._jax"


class Gpu:
    def __init__(self) -> None:
        self.device = davit.open("cuda")
        self.double = self.device.kernel(source=DOUBLE, language="glsl")
        self.saxpy = self.device.kernel(SAXPY)
        context = c_void_p()
        call("cuDevicePrimaryCtxRetain", byref(context), 0)
        call("cuCtxSetCurrent", context)


@pytest.fixture(scope="module")
def opened() -> Gpu:
    return Gpu()


@pytest.fixture
def gpu(opened: Gpu, monkeypatch: pytest.MonkeyPatch) -> Iterator[Gpu]:
    for kind in (Plain, Exchanged, LikeCupy, LikeJax):
        kind.stream = new_stream()
    LikeCupy.current = CupyStream(LikeCupy.stream)
    cuda = types.SimpleNamespace(get_current_stream=lambda _ordinal: LikeCupy.current)
    monkeypatch.setitem(sys.modules, "cupy", types.SimpleNamespace(cuda=cuda))
    control.clear_records()
    yield opened
    opened.device.synchronize()
    assert control.print_violations() == 0
    assert calls_of("cuCtxSynchronize") == 0


with_streams = pytest.mark.parametrize("kind", [Exchanged, LikeCupy])


@with_streams
def test_a_launch_goes_to_the_current_stream_and_waits_for_nothing(
    gpu: Gpu, kind: type[Plain]
) -> None:
    with stalled(kind.stream):
        array = kind(3)
        assert gpu.double(values=array) is array
    assert control.stream_of_last_launch() == kind.stream
    assert calls_of("cuStreamWaitEvent") == 0
    assert array.streams == []
    assert array.read() == [6] * COUNT


@with_streams
def test_a_repeated_launch_imports_nothing(gpu: Gpu, kind: type[Plain]) -> None:
    array = gpu.double(values=kind(1))
    control.clear_records()
    for _ in range(5):
        gpu.double(values=array)
    assert calls_of("cuPointerGetAttributes", "cuStreamGetCtx") == 0
    assert array.read() == [64] * COUNT


@with_streams
def test_a_named_queue_is_ordered_with_the_current_stream_both_ways(
    gpu: Gpu, kind: type[Plain]
) -> None:
    queue = gpu.device.queue()
    with stalled(kind.stream):
        array = gpu.double.over(queue=queue)(values=kind(3))
    assert control.stream_of_last_launch() == queue.stream
    assert array.read() == [6] * COUNT


def test_an_array_that_changes_between_calls_is_read_afresh(gpu: Gpu) -> None:
    array, other = gpu.double(values=LikeCupy(1)), LikeCupy(5)
    array.data = other.data
    gpu.double(values=array)
    assert (array.read(), other.read()) == ([2] * COUNT, [10] * COUNT)
    array.dtype = np.dtype(np.int32)
    with pytest.raises(TypeError, match="holds int32"):
        gpu.double(values=array)


def test_each_of_two_libraries_is_ordered(gpu: Gpu) -> None:
    x, y, result = Exchanged(1), LikeCupy(10), LikeCupy(0)
    with stalled(LikeCupy.stream):
        gpu.saxpy(x=x, y=y, result=result, a=2)
    assert result.read() == [12] * COUNT


@pytest.mark.parametrize("major", [1, None], ids=["versioned", "legacy"])
def test_another_library_is_asked_to_order_the_stream(gpu: Gpu, major: int | None) -> None:
    with stalled(LikeJax.stream):
        x = LikeJax(4, major=major)
        result = gpu.saxpy(x=x, y=x, a=2)
    assert x.streams == [gpu.device.default_queue.stream] * 2
    assert result.numpy().tolist() == [12] * COUNT
    with pytest.raises(ValueError, match="'values' is read-only"):
        gpu.double(values=x)


def test_a_write_for_a_library_with_no_known_stream_is_complete_on_return(gpu: Gpu) -> None:
    assert gpu.double(values=Plain(4)).read() == [8] * COUNT


def test_an_array_on_another_gpu_is_refused(gpu: Gpu) -> None:
    for kind in (Plain, Exchanged, LikeCupy):
        with pytest.raises(ValueError, match="'values' is on CUDA device 1, but the kernel is on"):
            gpu.double(values=kind(1, device=(dlpack_mocks.CUDA, 1)))


def test_an_array_that_overruns_its_allocation_is_named(gpu: Gpu) -> None:
    with pytest.raises(ValueError, match=r"'values' cannot be shared: .* its allocation ends"):
        gpu.double(values=Exchanged(1, byte_offset=4))


def test_a_misaligned_array_is_refused(gpu: Gpu) -> None:
    with pytest.raises(ValueError, match="'values' is not aligned to 4 bytes"):
        gpu.double(values=Exchanged(1, byte_offset=2))


@pytest.mark.parametrize("kind", [Exchanged, LikeCupy, LikeJax])
def test_an_array_is_held_until_its_work_has_ended(gpu: Gpu, kind: type[Plain]) -> None:
    with stalled(kind.stream):
        x = kind(1)
        result = gpu.saxpy(x=x, y=x, a=1)
        watched = weakref.ref(x)
        del x
        gc.collect()
        davit._core.collect_loans()
        assert watched() is not None
    assert eventually(lambda: watched() is None)
    assert result.numpy().tolist() == [2] * COUNT


def test_an_interrupt_after_the_launch_loses_no_array(
    gpu: Gpu, monkeypatch: pytest.MonkeyPatch
) -> None:
    def interrupt() -> None:
        raise KeyboardInterrupt

    with stalled(Exchanged.stream):
        x, y = Exchanged(1), Exchanged(2)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr("davit._collector.wake", interrupt)
            gpu.saxpy(x=x, y=y, a=1)
        watched = weakref.ref(y)
        del y
        gc.collect()
        assert watched() is not None
        gpu.double(values=x)
    assert eventually(lambda: watched() is None)


@with_streams
def test_a_repeated_launch_follows_its_arguments(gpu: Gpu, kind: type[Plain]) -> None:
    x, first, second = kind(1), kind(0), kind(0)
    for a in range(3):
        gpu.saxpy(x=x, y=x, result=first, a=a)
    gpu.saxpy(x=x, y=x, result=second, a=4)
    assert (first.read(), second.read()) == ([3] * COUNT, [5] * COUNT)
    with stalled(kind.stream):
        gpu.saxpy(x=x, y=x, result=second, a=5)
        watched = weakref.ref(second)
        del second
        for _ in range(2):
            davit._core.collect_loans()
        assert watched() is not None
    assert eventually(lambda: watched() is None)


def test_cupys_attributes_are_read_afresh(gpu: Gpu, monkeypatch: pytest.MonkeyPatch) -> None:
    class Pointer(c_void_p):
        device_id = 0
        ptr = vars(ctypes._SimpleCData)["value"]  # An extension type's getter, as CuPy's are.

    array = LikeCupy(1)
    monkeypatch.setattr(array, "data", Pointer(array.address))
    for _ in range(2):
        gpu.double(values=array)
    other = LikeCupy(1)
    monkeypatch.setattr(Pointer, "ptr", other.address)
    monkeypatch.setattr(array, "data", Pointer(array.address))
    gpu.double(values=array)
    assert (array.read(), other.read()) == ([4] * COUNT, [2] * COUNT)
    monkeypatch.setattr(LikeCupy, "dtype", np.dtype(np.int32))
    with pytest.raises(TypeError, match="holds int32"):
        gpu.double(values=array)


def test_an_array_that_its_caller_keeps_is_let_go(gpu: Gpu) -> None:
    array = Exchanged(1)
    references = sys.getrefcount(array)
    for _ in range(3):
        gpu.double(values=array)
    assert eventually(lambda: sys.getrefcount(array) == references)


def test_an_output_stays_on_the_stream_that_made_it(gpu: Gpu) -> None:
    x = Exchanged(1)
    result = gpu.double(values=gpu.saxpy(x=x, y=x, a=1))
    assert control.stream_of_last_launch() == Exchanged.stream
    assert result.numpy().tolist() == [4] * COUNT


def test_a_davit_array_is_ordered_before_a_foreign_stream(gpu: Gpu) -> None:
    y = gpu.double(values=gpu.device.array([5] * COUNT, np.float32))
    assert gpu.saxpy(x=Exchanged(1), y=y, result=Exchanged(0), a=1).read() == [11] * COUNT


@pytest.mark.parametrize("consumer", ["unknown", "cupy", "default"])
def test_an_export_orders_the_consumers_stream_with_no_wait(gpu: Gpu, consumer: str) -> None:
    stream = {"unknown": new_stream(), "cupy": LikeCupy.stream, "default": 1}[consumer]
    array = gpu.device.array([5] * COUNT, np.float32)
    assert gpu.device.default_queue.stream is not None
    with stalled(gpu.device.default_queue.stream):
        capsule = gpu.double(values=array).__dlpack__(stream=stream, max_version=(1, 0))
    managed = dlpack_mocks.take(capsule, dlpack_mocks.Versioned)
    assert (managed.tensor.device_type, managed.tensor.data) == (2, array.buffer.address)
    assert read(managed.tensor.data, stream) == [10] * COUNT
    if consumer == "unknown":
        call("cuStreamDestroy_v2", c_void_p(stream))
    managed.deleter(ctypes.addressof(managed))


def test_an_exported_array_outlasts_its_consumers_queued_work(gpu: Gpu) -> None:
    target = LikeCupy(0)
    capsule = gpu.device.array([5] * COUNT, np.float32).__dlpack__(stream=LikeCupy.stream)
    managed = dlpack_mocks.take(capsule, dlpack_mocks.Legacy)
    source = managed.tensor.data
    with stalled(LikeCupy.stream):
        places = c_uint64(target.address), c_uint64(source), c_size_t(4 * COUNT)
        call("cuMemcpyDtoDAsync_v2", *places, c_void_p(LikeCupy.stream))
        ctypes.PYFUNCTYPE(None, c_void_p)(ctypes.cast(managed.deleter, c_void_p).value)(
            ctypes.addressof(managed)
        )
        others = [gpu.device.empty(COUNT, np.float32) for _ in range(8)]
        assert source not in [other.buffer.address for other in others]
    assert target.read() == [5] * COUNT


def test_streams_that_their_library_has_dropped_are_let_go(gpu: Gpu) -> None:
    array = gpu.double(values=LikeCupy(1))
    watched = weakref.ref(LikeCupy.current)
    gpu.device.synchronize()
    LikeCupy.stream = new_stream()
    LikeCupy.current = CupyStream(LikeCupy.stream)
    assert watched() is not None
    assert gpu.double(values=array).read() == [4] * COUNT
    assert eventually(lambda: watched() is None)


def test_a_list_keeps_the_foreign_arrays_that_it_names(gpu: Gpu) -> None:
    array = Exchanged(3)
    watched = weakref.ref(array)
    commands = davit.CommandList().launch(gpu.double, values=array)
    address = array.address
    del array
    gpu.device.queue(stream=Exchanged.stream).submit(commands).wait()
    assert watched() is not None
    assert read(address, Exchanged.stream) == [6] * COUNT
    del commands
    assert eventually(lambda: watched() is None)


def test_the_host_can_have_a_copy(gpu: Gpu) -> None:
    array = gpu.device.array([1, 2], np.float32)
    with pytest.raises(BufferError, match="on the DLPack device"):
        array.__dlpack__(dl_device=(1, 0), copy=False)
    capsule = array.__dlpack__(dl_device=(1, 0))
    managed = dlpack_mocks.take(capsule, dlpack_mocks.Legacy)
    assert list((ctypes.c_float * 2).from_address(managed.tensor.data)) == [1, 2]
    managed.deleter(ctypes.addressof(managed))
