"""PyTorch, CuPy and JAX on a real GPU.

The operations around each kernel are slow, so a launch that is out of order reads or leaves wrong
values. A bystander keeps another stream busy, so any device-wide wait shows.
"""

import contextlib
import gc
import importlib
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import davit

SAXPY = Path(__file__).parents[3] / "examples/saxpy.comp"
COUNT = 1 << 16
SLOW_SECONDS = 0.1
BYSTANDER_SECONDS = 1.5

DOUBLE = """
layout(local_size_x = 256) in;
layout(binding = 0) buffer Values { float values[]; };
void main() { values[gl_GlobalInvocationID.x] *= 2; }
"""
SPIN = """
extern "C" __global__ void spin(unsigned long long nanoseconds) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); while (now - start < nanoseconds);
}
"""


def library(name: str) -> Any:
    pytest.importorskip(name, reason=f"needs {name} and a GPU")
    return importlib.import_module(name)


@pytest.fixture(scope="module")
def gpu() -> davit.Device:
    library("cupy")
    try:
        return davit.open("cuda")
    except davit.Error as error:
        pytest.skip(f"needs a GPU: {error}")


class Torch:
    def __init__(self) -> None:
        self.module = library("torch")

    def upload(self, values: Any) -> Any:
        return self.module.from_numpy(values).cuda()

    def download(self, array: Any) -> Any:
        return array.cpu().numpy()

    def address(self, array: Any) -> int:
        return int(array.data_ptr())

    @contextlib.contextmanager
    def new_stream(self) -> Iterator[int]:
        stream = self.module.cuda.Stream()
        with self.module.cuda.stream(stream):
            yield stream.cuda_stream


class Cupy:
    def __init__(self) -> None:
        self.module = library("cupy")

    def upload(self, values: Any) -> Any:
        return self.module.asarray(values)

    def download(self, array: Any) -> Any:
        return array.get()

    def address(self, array: Any) -> int:
        return int(array.data.ptr)

    @contextlib.contextmanager
    def new_stream(self) -> Iterator[int]:
        with self.module.cuda.Stream(non_blocking=True) as stream:
            yield stream.ptr


class Bench:
    """Kernels that are loaded beforehand, since the driver waits for the GPU when it loads one."""

    def __init__(self, device: davit.Device) -> None:
        self.cupy = library("cupy")
        self.device = device
        self.double = device.kernel(source=DOUBLE, language="glsl")
        self.saxpy = device.kernel(SAXPY)
        self.values = np.random.default_rng(8).integers(1, 999, COUNT).astype(np.float32)
        self._spin = self.cupy.RawKernel(SPIN, "spin")
        self.stall(0, 0)
        array = device.array(self.values)
        self.saxpy(x=array, y=self.double(values=array), a=1).numpy()

    def stall(self, stream: int, seconds: float = SLOW_SECONDS) -> None:
        with self.cupy.cuda.Stream.from_external(StreamHandle(stream)):
            self._spin((1,), (1,), (np.uint64(seconds * 1e9),))

    def is_busy(self, stream: int) -> bool:
        return not self.cupy.cuda.Stream.from_external(StreamHandle(stream)).done

    @contextlib.contextmanager
    def bystander(self) -> Iterator[None]:
        stream = self.cupy.cuda.Stream(non_blocking=True)
        self.stall(stream.ptr, BYSTANDER_SECONDS)
        yield
        assert not stream.done, "something waited for the whole device"
        stream.synchronize()


class StreamHandle:
    def __init__(self, handle: int) -> None:
        self.handle = handle

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle


Framework = Torch | Cupy


@pytest.fixture(scope="module")
def bench(gpu: davit.Device) -> Bench:
    return Bench(gpu)


@pytest.fixture(params=[Torch, Cupy], ids=["torch", "cupy"])
def framework(request: pytest.FixtureRequest, bench: Bench) -> Iterator[Framework]:
    made: Framework = request.param()
    array = made.upload(bench.values)
    array += 1
    array -= 3
    yield made
    bench.cupy.cuda.runtime.deviceSynchronize()


def between_two_operations(bench: Bench, framework: Framework, launch: davit.Launch) -> Any:
    with framework.new_stream() as stream:
        array = framework.upload(bench.values)
        with bench.bystander():
            bench.stall(stream)
            array += 1
            assert launch(values=array) is array
            array -= 3
            assert bench.is_busy(stream), "the call waited for its stream"
            return framework.download(array)


def test_a_kernel_runs_in_place_between_two_operations(bench: Bench, framework: Framework) -> None:
    result = between_two_operations(bench, framework, bench.double)
    np.testing.assert_array_equal(result, (bench.values + 1) * 2 - 3)


def test_a_named_queue_is_ordered_with_the_current_stream_both_ways(
    bench: Bench, framework: Framework
) -> None:
    queue = bench.device.queue()
    assert queue.stream is not None
    bench.stall(queue.stream, 0)
    result = between_two_operations(bench, framework, bench.double.over(queue=queue))
    np.testing.assert_array_equal(result, (bench.values + 1) * 2 - 3)


def test_these_tests_catch_a_launch_out_of_order(bench: Bench, framework: Framework) -> None:
    with framework.new_stream() as stream:
        array = framework.upload(bench.values)
        bench.cupy.cuda.runtime.deviceSynchronize()
        bare = bench.device.import_buffer(
            framework.address(array), bench.values.nbytes, owner=array
        )
        bench.stall(stream)
        array += 1
        bench.double(values=bare)
        array -= 3
        np.testing.assert_array_equal(framework.download(array), bench.values * 2 + 1 - 3)


def test_these_tests_catch_a_wait_for_the_device(bench: Bench) -> None:
    with pytest.raises(AssertionError, match="whole device"), bench.bystander():
        bench.cupy.cuda.runtime.deviceSynchronize()


def test_an_output_goes_to_another_stream_with_no_copy_and_no_wait(
    bench: Bench, framework: Framework
) -> None:
    with framework.new_stream() as first:
        x = framework.upload(bench.values)
        bench.saxpy(x=x, y=x, a=0).numpy()  # Leaves memory in the pool, whose growth may wait.
        with bench.bystander():
            bench.stall(first)
            x += 1
            result = bench.saxpy(x=x, y=x, a=2)
            with framework.new_stream():
                taken = framework.module.from_dlpack(result)
                assert bench.is_busy(first), "the export waited"
                assert framework.address(taken) == result.buffer.address
                np.testing.assert_array_equal(framework.download(taken), 3 * (bench.values + 1))


def test_an_exported_array_outlasts_its_consumers_queued_work(
    bench: Bench, framework: Framework
) -> None:
    with framework.new_stream() as stream:
        total = framework.upload(np.zeros(COUNT, np.float32))
        total += total
        taken = framework.module.from_dlpack(bench.device.array(bench.values))
        bench.stall(stream)
        total += taken
        del taken
        others = [bench.device.zeros(COUNT, np.float32) for _ in range(8)]
        assert not others[-1].numpy().any()
        np.testing.assert_array_equal(framework.download(total), bench.values)


def test_an_array_is_held_until_its_work_has_ended(bench: Bench, framework: Framework) -> None:
    with framework.new_stream() as stream:
        array = framework.upload(bench.values)
        bench.stall(stream, 0.3)
        watched = weakref.ref(bench.double(values=array))
        del array
        time.sleep(0.1)
        assert watched() is not None
    deadline = time.monotonic() + 10
    while watched() is not None and time.monotonic() < deadline:
        time.sleep(0.01)
    assert watched() is None


def test_wrong_arrays_are_named(bench: Bench, framework: Framework) -> None:
    with pytest.raises(TypeError, match="'values' holds float64"):
        bench.double(values=framework.upload(np.ones(4)))
    with pytest.raises(ValueError, match="'values' is not C-contiguous"):
        bench.double(values=framework.upload(bench.values)[::2])
    with pytest.raises(ValueError, match="'y' is in host memory, but 'x' is on the device"):
        bench.saxpy(x=framework.upload(bench.values), y=bench.values, a=1)
    with pytest.raises(TypeError, match="'a' takes a number"):
        bench.saxpy(x=bench.values, y=bench.values, a=framework.upload(bench.values)[0])
    with pytest.raises(ValueError, match="'x' is on a CUDA device"):
        davit.open("null").kernel(SAXPY)(x=framework.upload(bench.values), y=bench.values, a=1)


def test_a_slice_is_changed_and_its_neighbours_are_not(bench: Bench, framework: Framework) -> None:
    array = framework.upload(bench.values)
    bench.double(values=array[3:10])
    bench.double(values=array[:0])
    expected = bench.values.copy()
    expected[3:10] *= 2
    np.testing.assert_array_equal(framework.download(array), expected)


def test_two_libraries_on_two_streams_are_both_ordered(bench: Bench) -> None:
    torch, cupy = Torch(), Cupy()
    with torch.new_stream(), cupy.new_stream() as second:
        x, result = torch.upload(bench.values), cupy.upload(bench.values)
        y = cupy.upload(bench.values)
        bench.stall(second)
        y += 1
        bench.saxpy(x=x, y=y, result=result, a=2)
        np.testing.assert_array_equal(result.get(), 3 * bench.values + 1)


def test_cupys_per_thread_stream_is_ordered(bench: Bench) -> None:
    with bench.cupy.cuda.Stream.ptds as stream:
        array = bench.cupy.asarray(bench.values)
        bench.stall(stream.ptr)
        array += 1
        bench.double(values=array)
        np.testing.assert_array_equal(array.get(), 2 * (bench.values + 1))


def test_threads_each_keep_to_their_own_stream(bench: Bench, framework: Framework) -> None:
    results = []

    def work() -> None:
        with framework.new_stream():
            array = framework.upload(bench.values)
            for _ in range(200):
                bench.double(values=array)
                array *= 0.5
            results.append(framework.download(array))

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    np.testing.assert_array_equal(results, [bench.values] * 4)


def test_temporaries_do_not_pile_up_behind_a_busy_gpu(bench: Bench) -> None:
    torch = library("torch")
    gc.collect()
    torch.cuda.reset_peak_memory_stats()
    share = bench.device.info.memory_bytes // 16
    bench.stall(0, 0.5)
    for _ in range(64):
        bench.double.over(COUNT)(values=torch.empty(share // 32, device="cuda"))
    assert torch.cuda.max_memory_allocated() < 2 * share


def test_tensors_on_the_host_go_through_dispatch(bench: Bench) -> None:
    torch = library("torch")
    for tensor in (torch.tensor(bench.values), torch.tensor(bench.values).pin_memory()):
        assert bench.double(values=tensor) is tensor
        np.testing.assert_array_equal(tensor.numpy(), 2 * bench.values)


def test_a_prepared_list_takes_tensors(bench: Bench) -> None:
    torch = Torch()
    with torch.new_stream() as stream:
        tensor = torch.upload(bench.values)
        prepared = bench.device.prepare(davit.CommandList().launch(bench.double, values=tensor))
        queue = bench.device.queue(stream=stream)
        for _ in range(3):
            queue.submit(prepared)
        np.testing.assert_array_equal(torch.download(tensor), 8 * bench.values)


def test_jax_arrays_go_in_and_out_in_order(bench: Bench) -> None:
    jax = library("jax")

    @jax.jit  # type: ignore[untyped-decorator]
    def slowly_add_one(values: Any, matrix: Any) -> Any:
        for _ in range(50):
            matrix = jax.numpy.tanh(matrix @ matrix)
        return values + matrix[0, 0]

    matrix = jax.numpy.ones((4096, 4096))
    slowly_add_one(bench.values * 0, matrix).block_until_ready()
    x = slowly_add_one(bench.values, matrix)
    assert bench.device.default_queue.stream is not None
    bench.stall(bench.device.default_queue.stream, 0.002)
    assert not x.is_ready()
    first = bench.saxpy(x=x, y=x, a=2)
    np.testing.assert_allclose(first.numpy(), 3 * (bench.values + 1), rtol=1e-6)

    bench.stall(bench.device.default_queue.stream)
    second = bench.saxpy(x=x, y=x, a=4)
    taken = jax.dlpack.from_dlpack(second)
    np.testing.assert_allclose(taken + 0, 5 * (bench.values + 1), rtol=1e-6)
    assert taken.unsafe_buffer_pointer() == second.buffer.address
    with pytest.raises(ValueError, match="'values' is read-only"):
        bench.double(values=x)


def test_a_graph_of_other_work_is_captured_while_arrays_are_held(bench: Bench) -> None:
    torch = Torch()
    held, other = torch.upload(bench.values), torch.upload(bench.values)
    graph = torch.module.cuda.CUDAGraph()
    with torch.new_stream() as stream:
        bench.stall(stream, 0.3)
        bench.double(values=held)
    with torch.new_stream():
        graph.capture_begin()
        other += 1
        time.sleep(0.1)
        graph.capture_end()
    graph.replay()
    np.testing.assert_array_equal(torch.download(other), bench.values + 1)


def run_script(script: str) -> subprocess.CompletedProcess[str]:
    prelude = f"import davit\nspin = davit.open('cuda').kernel(source={SPIN!r}, language='cuda')\n"
    command = [sys.executable, "-c", prelude + script]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)


def test_ctrl_c_ends_a_dispatch_and_the_process(gpu: davit.Device) -> None:
    done = run_script(
        "import signal, time\n"
        "signal.signal(signal.SIGALRM, signal.default_int_handler)\n"
        "spin.over(block=1)(0)\n"
        "start = time.monotonic()\n"
        "signal.setitimer(signal.ITIMER_REAL, 0.1)\n"
        "try:\n"
        "    spin.over(block=1)(3 * 10**9)\n"
        "finally:\n"
        "    print(time.monotonic() - start < 3)\n"
    )
    assert (done.returncode, done.stdout) == (-2, "True\n")
    assert done.stderr.endswith("KeyboardInterrupt\n")


def test_a_process_ends_cleanly_with_arrays_lent_both_ways(gpu: davit.Device) -> None:
    library("torch")
    done = run_script(
        "import torch\n"
        f"saxpy = spin.device.kernel({str(SAXPY)!r})\n"
        "x = torch.ones(64, device='cuda')\n"
        "y = torch.from_dlpack(saxpy(x=x, y=x, a=1))\n"
        "spin.over(block=1, queue=spin.device.queue(stream=0))(3 * 10**8)\n"
        "z = torch.from_dlpack(saxpy(x=x, y=y, a=1))\n"
    )
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("allocator", ["expandable_segments:True", "backend:cudaMallocAsync"])
def test_tensors_of_pytorchs_other_allocators_are_taken(
    gpu: davit.Device, allocator: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    library("torch")
    monkeypatch.setenv("PYTORCH_CUDA_ALLOC_CONF", allocator)
    done = run_script(
        "import torch\n"
        f"saxpy = spin.device.kernel({str(SAXPY)!r})\n"
        "x = torch.ones(1 << 27, device='cuda')\n"
        "print(saxpy(x=x, y=x, result=x, a=2).unique().tolist())\n"
    )
    assert done.stdout == "[3.0]\n", done.stderr
