"""Times a queued launch and a small NumPy round trip, in Davit and in CuPy by turns.

    python hosts/python/benchmarks/against_cupy.py

It needs a GPU and CuPy, and PyTorch for the rows on tensors. It fails if a result is wrong or a
target is missed.
"""

import dataclasses
import importlib
import importlib.util
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import davit

COUNT = 1024  # Floats, so 4 KiB.
BLOCK = 256
FACTOR = 2.5
SAMPLES = 31
LAUNCHES = 2000
ROUND_TRIPS = 400
LAUNCH_TARGET = 0.8
ROUND_TRIP_TARGET = 0.5

SHADER = Path(__file__).parents[3] / "examples/saxpy.comp"
SOURCE = """
extern "C" __global__ void saxpy(const float* x, const float* y, float* result, float a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) result[i] = a * x[i] + y[i];
}
"""

# Does the work that often, waits for it, and returns the last result.
Side = Callable[[int], Any]


@dataclasses.dataclass(frozen=True)
class Row:
    name: str
    ours: Side
    theirs: Side
    theirs_prepared: Side  # With all that can be made once outside its loop. The target's baseline.
    repeats: int
    target: float


class Workloads:
    """Each side has its own loop, so that no wrapper's call is timed."""

    def __init__(self) -> None:
        self.cupy: Any = importlib.import_module("cupy")
        self.device = davit.open("cuda")
        self.shader = self.device.kernel(SHADER, output_cache="off")
        self.native = self.device.kernel(source=SOURCE, language="cuda", output_cache="off")
        self.raw = self.cupy.RawKernel(SOURCE, "saxpy")
        self.x, self.y = np.random.default_rng().random((2, COUNT), np.float32)

    def rows(self) -> Iterator[Row]:
        libraries: dict[str, Callable[[Any], Any]] = {
            "davit.Array": self.device.array,
            "CuPy": self.cupy.asarray,
        }
        if importlib.util.find_spec("torch") is not None:
            torch = importlib.import_module("torch")
            libraries["PyTorch"] = lambda values: torch.from_numpy(values).cuda()
        for name, upload in libraries.items():
            for kind, side in (("shader", self.launch_shader), ("CUDA C++", self.launch_native)):
                sides = side(upload), self.launch_raw(), self.launch_prepared()
                yield Row(f"launch, {kind}, {name}", *sides, LAUNCHES, LAUNCH_TARGET)
        sides = self.trip, self.trip_raw, self.trip_prepared()
        yield Row("round trip", *sides, ROUND_TRIPS, ROUND_TRIP_TARGET)

    def arrays(self, upload: Callable[[Any], Any]) -> list[Any]:
        return [upload(each) for each in (self.x, self.y, np.full(COUNT, np.nan, np.float32))]

    def launch_shader(self, upload: Callable[[Any], Any]) -> Side:
        kernel, (x, y, result) = self.shader, self.arrays(upload)

        def run(repeats: int) -> Any:
            for _ in range(repeats):
                kernel(x=x, y=y, result=result, a=FACTOR)
            self.cupy.cuda.runtime.deviceSynchronize()
            return result

        return run

    def launch_native(self, upload: Callable[[Any], Any]) -> Side:
        kernel, (x, y, result) = self.native, self.arrays(upload)

        def run(repeats: int) -> Any:
            for _ in range(repeats):
                kernel(x, y, result, FACTOR, COUNT)
            self.cupy.cuda.runtime.deviceSynchronize()
            return result

        return run

    def launch_raw(self) -> Side:
        """From Python's numbers, as Davit's side. RawKernel would pass them as 64 bits each."""
        kernel, (x, y, result) = self.raw, self.arrays(self.cupy.asarray)
        grid, block, float32, int32 = (COUNT // BLOCK,), (BLOCK,), np.float32, np.int32

        def run(repeats: int) -> Any:
            for _ in range(repeats):
                kernel(grid, block, (x, y, result, float32(FACTOR), int32(COUNT)))
            self.cupy.cuda.runtime.deviceSynchronize()
            return result

        return run

    def launch_prepared(self) -> Side:
        kernel, (x, y, result) = self.raw, self.arrays(self.cupy.asarray)
        grid, block = (COUNT // BLOCK,), (BLOCK,)
        arguments = (x, y, result, np.float32(FACTOR), np.int32(COUNT))

        def run(repeats: int) -> Any:
            for _ in range(repeats):
                kernel(grid, block, arguments)
            self.cupy.cuda.runtime.deviceSynchronize()
            return result

        return run

    def trip(self, repeats: int) -> Any:
        kernel, x, y = self.shader, self.x, self.y
        for _ in range(repeats):
            result = kernel(x=x, y=y, a=FACTOR)
        return result

    def trip_raw(self, repeats: int) -> Any:
        cupy, kernel, x, y = self.cupy, self.raw, self.x, self.y
        grid, block, a, n = (COUNT // BLOCK,), (BLOCK,), np.float32(FACTOR), np.int32(COUNT)
        for _ in range(repeats):
            on_device = cupy.empty(COUNT, np.float32)
            kernel(grid, block, (cupy.asarray(x), cupy.asarray(y), on_device, a, n))
            result = on_device.get()
        return result

    def trip_prepared(self) -> Side:
        kernel, x, y = self.raw, self.x, self.y
        first, second, third = self.arrays(self.cupy.asarray)
        grid, block = (COUNT // BLOCK,), (BLOCK,)
        arguments = (first, second, third, np.float32(FACTOR), np.int32(COUNT))

        def run(repeats: int) -> Any:
            for _ in range(repeats):
                first.set(x)
                second.set(y)
                kernel(grid, block, arguments)
                result = third.get()
            return result

        return run

    def microseconds(self, side: Side, repeats: int) -> float:
        start = time.perf_counter()
        result = side(repeats)
        seconds = time.perf_counter() - start
        if not isinstance(result, np.ndarray):
            result = self.cupy.from_dlpack(result).get()
        np.testing.assert_allclose(result, FACTOR * self.x + self.y, rtol=1e-6)
        return seconds / repeats * 1e6


def main() -> int:
    workloads = Workloads()
    print(f"{workloads.device.info.name}, CuPy {workloads.cupy.__version__}")
    print(f"{'Microseconds':30} Davit    CuPy  Time  Prepared  Time  Target")
    is_met = True
    for row in workloads.rows():
        sides = row.ours, row.theirs, row.theirs_prepared
        turns = [
            [workloads.microseconds(side, row.repeats) for side in sides]
            for _ in range(1 + SAMPLES)
        ]
        ours, theirs, prepared = map(statistics.median, zip(*turns[1:], strict=True))
        verdict = "met" if ours <= row.target * prepared else "missed"
        is_met &= verdict == "met"
        print(
            f"{row.name:30}{ours:6.2f}{theirs:8.2f}{ours / theirs:6.2f}{prepared:10.2f}"
            f"{ours / prepared:6.2f}  {row.target} {verdict}"
        )
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
