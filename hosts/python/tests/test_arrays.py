"""davit.Array, and DLPack in both directions with host memory."""

import ctypes
import gc
import pickle
import threading
from pathlib import Path
from typing import Any

import dlpack_mocks
import numpy as np
import pytest
from gate import Gate

import davit

VALUES = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.fixture(scope="module")
def device() -> davit.Device:
    return davit.open("null")


@pytest.fixture(scope="module")
def saxpy(device: davit.Device) -> davit.Kernel:
    return device.kernel(Path(__file__).parents[3] / "examples/saxpy.comp")


@pytest.mark.parametrize(
    "values",
    [VALUES, VALUES.T, np.float16(2), np.zeros((0, 3), bool), np.ones(2, "f4,u1")],
    ids=str,
)
def test_values_come_back_as_they_went(device: davit.Device, values: Any) -> None:
    array = device.array(values)
    assert (array.shape, array.dtype, array.nbytes) == (values.shape, values.dtype, values.nbytes)
    assert array.numpy().tolist() == values.tolist()


def test_zeros_are_zeros_in_memory_that_was_used(device: davit.Device) -> None:
    device.array(np.full(7, 255, np.uint8))
    assert device.zeros(7, np.uint8).numpy().tolist() == [0] * 7


def test_views_share_memory(device: davit.Device) -> None:
    array = device.array(VALUES)
    assert array.reshape(-1, 2).shape == array.reshape((3, 2)).shape == (3, 2)
    assert array.view(np.uint8).numpy().tolist() == VALUES.view(np.uint8).tolist()
    row = davit.Array(array.buffer[12:], 3, np.float32)
    device.default_queue.write(row, np.float32([7, 8, 9]))
    assert array.numpy()[1].tolist() == [7, 8, 9]


def test_wrong_layouts_are_refused(device: davit.Device) -> None:
    with pytest.raises(ValueError, match="has 16 bytes, but its memory has 24"):
        device.array(VALUES).reshape(4, -1)
    with pytest.raises(ValueError, match="negative"):
        device.empty((-1, -1), np.float32)
    with pytest.raises(TypeError, match="shape must be"):
        device.empty(1.5, np.float32)  # type: ignore[arg-type]
    for dtype in (object, ">f4", "U0"):
        with pytest.raises(TypeError, match="plain data"):
            device.empty(1, dtype)
    with pytest.raises(TypeError, match="stays on its device"):
        pickle.dumps(device.array(VALUES))


def test_work_on_an_array_keeps_its_order_across_queues(
    device: davit.Device, saxpy: davit.Kernel
) -> None:
    launches = [saxpy.over(queue=device.queue()) for _ in range(3)]
    y = device.array(np.ones(4096, np.float32))
    for step in range(12):
        launches[step % 3](x=y, y=y, result=y, a=1)
    assert set(y.numpy()) == {4096}


def test_numpy_takes_an_array_with_no_copy_once_its_work_has_ended(
    device: davit.Device, saxpy: davit.Kernel
) -> None:
    x = device.array(VALUES)
    result = saxpy.over(rounds=200, queue=device.queue())(x=x, y=x, a=1)
    shared = np.from_dlpack(result)
    assert shared.ctypes.data == result.buffer.address
    del result
    gc.collect()
    device.zeros(6, np.float32).numpy()
    assert shared.tolist() == (2 * VALUES).tolist()


def test_a_capsule_is_of_the_version_that_is_asked_for(device: davit.Device) -> None:
    array = device.array(VALUES)
    assert '"dltensor"' in repr(array.__dlpack__())
    assert '"dltensor"' in repr(array.__dlpack__(max_version=(0, 8)))
    for copy in (False, True):
        capsule = array.__dlpack__(max_version=(2, 0), copy=copy)
        managed = dlpack_mocks.take(capsule, dlpack_mocks.Versioned)
        assert (managed.major, managed.flags) == (1, dlpack_mocks.IS_COPIED * copy)
        assert (managed.tensor.shape[:2], managed.tensor.strides[:2]) == ([2, 3], [3, 1])
        assert (managed.tensor.data == array.buffer.address) != copy
        assert (ctypes.c_float * 6).from_address(managed.tensor.data)[5] == 5
        managed.deleter(ctypes.addressof(managed))


def test_a_capsule_that_nobody_takes_frees_its_array() -> None:
    device = davit.open("null")
    capsule = device.empty(1 << 20, np.uint8).__dlpack__()
    assert device.budget().used_bytes >= 1 << 20
    del capsule
    assert device.budget().used_bytes == 0


def test_exports_that_cannot_be_made_are_refused(device: davit.Device) -> None:
    with pytest.raises(BufferError, match="no type for"):
        device.empty(2, "f4,f4").__dlpack__()
    with pytest.raises(BufferError, match="not on"):
        device.array(VALUES).__dlpack__(dl_device=(2, 0))
    with pytest.raises(ValueError, match="takes no stream"):
        device.array(VALUES).__dlpack__(stream=1)


@pytest.mark.parametrize("major", [1, None], ids=["versioned", "legacy"])
def test_a_host_producer_is_read_and_written_in_place(
    saxpy: davit.Kernel, major: int | None
) -> None:
    memory = np.float32([1, 2, 3])
    tail = dlpack_mocks.Producer(
        memory.ctypes.data, [1, 2], strides=[9, 1], byte_offset=4, major=major
    )
    assert saxpy(x=tail, y=tail, result=tail, a=2) is tail
    assert memory.tolist() == [1, 6, 9]
    assert set(tail.streams) == {None}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strides": [2]}, "is not C-contiguous"),
        ({"flags": dlpack_mocks.READ_ONLY}, "is read-only"),
        ({"flags": dlpack_mocks.IS_COPIED}, "is read-only"),
        ({"major": 2}, "cannot be shared: it has DLPack version 2"),
        (
            {"device": (dlpack_mocks.CUDA, 0)},
            "is on a CUDA device, but the kernel's backend is null",
        ),
        ({"device": (dlpack_mocks.ROCM, 0)}, "is neither in host memory nor on a CUDA device"),
    ],
)
def test_a_wrong_export_names_the_argument(
    saxpy: davit.Kernel, options: dict[str, Any], message: str
) -> None:
    memory = np.ones(4, np.float32)
    result = dlpack_mocks.Producer(memory.ctypes.data, [2], **options)
    with pytest.raises(ValueError, match=f"argument 'result' {message}"):
        saxpy(x=memory[:2], y=memory[:2], result=result, a=1)


def test_later_work_follows_every_thread_that_used_an_array() -> None:
    device = davit.open("null")
    gate, held, free = Gate(device), device.queue(), device.queue()
    sources = [device.array([1]) for _ in range(32)]
    copies = [device.buffer(8) for _ in sources]
    # Long lists take long to submit, so that the two threads' submissions overlap.
    lists = [davit.CommandList() for _ in sources]
    for commands, source, copy in zip(lists, sources, copies, strict=True):
        for _ in range(50):
            commands.copy(source, copy)
    queues = [device.queue() for _ in sources]
    start = threading.Barrier(2)

    def read_on_other_queues() -> None:
        for source, queue in zip(sources, queues, strict=True):
            commands = davit.CommandList()
            for _ in range(100):
                commands.copy(source, device.buffer(8))
            start.wait()
            queue.submit(commands)

    try:
        held.submit(gate.commands)
        thread = threading.Thread(target=read_on_other_queues)
        thread.start()
        for commands in lists:
            start.wait()
            held.submit(commands)
        thread.join()
        for source, queue in zip(sources, queues, strict=True):
            queue.submit(davit.CommandList().fill(source, np.uint8(0))).wait(0.001)
    finally:
        gate.open()
    held.submit(davit.CommandList()).wait()
    assert [free.read(copy)[0] for copy in copies] == [1] * len(copies)
