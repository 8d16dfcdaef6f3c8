"""The data, the launch and the right result of each kernel."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
BENCH_KERNELS = ROOT / "tools/davit/bench/kernels"
UNIT_ROUNDOFF = 2.0**-24

Floats = NDArray[np.float32]
# The usual size is that of `davit bench` on the CPU. The large one has ten times its buffers.
Size = Literal["tiny", "usual", "large"]


@dataclass(frozen=True)
class Problem:
    name: str
    description: str
    shader: Path
    inputs: dict[str, Floats]
    output: str
    # In the order of the twins' arguments, after the buffers.
    parameters: dict[str, int | float]
    grid: tuple[int, int]
    workgroup: tuple[int, int]
    expected: Floats
    tolerance: float = 0
    twins_only: tuple[str, ...] = ()  # Parameters that the shader lacks.

    @property
    def cuda(self) -> Path:
        return BENCH_KERNELS / f"{self.name}.cu"

    @property
    def opencl(self) -> Path:
        return Path(__file__).with_name(f"{self.name}.cl")

    @property
    def buffer_bytes(self) -> int:
        return self.expected.nbytes + sum(array.nbytes for array in self.inputs.values())

    def is_right(self, result: Floats) -> bool:
        expected = self.expected.ravel()
        return result.shape == expected.shape and bool(
            np.all(np.abs(result - expected) <= self.tolerance)
        )


def _random(seed: int, *shape: int) -> Floats:
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype(np.float32)


def _saxpy(size: Size) -> Problem:
    count = {"tiny": 301, "usual": 1 << 21, "large": 10 << 21}[size]
    x, y = _random(1, count), _random(2, count)
    return Problem(
        name="saxpy",
        description=f"{count} floats",
        shader=ROOT / "examples/saxpy.comp",
        inputs={"x": x, "y": y},
        output="result",
        parameters={"a": 2.5, "count": count},
        twins_only=("count",),
        grid=(math.ceil(count / 256), 1),
        workgroup=(256, 1),
        expected=np.float32(2.5) * x + y,
        tolerance=16 * UNIT_ROUNDOFF,
    )


def _transpose(size: Size) -> Problem:
    width, height = {"tiny": (30, 21), "usual": (1024, 1024), "large": (4096, 2560)}[size]
    source = _random(1, height, width)
    return Problem(
        name="transpose",
        description=f"{width} x {height}",
        shader=BENCH_KERNELS / "transpose.comp",
        inputs={"source": source},
        output="result",
        parameters={"width": width, "height": height},
        grid=(math.ceil(width / 32), math.ceil(height / 32)),
        workgroup=(32, 8),
        expected=source.T,
    )


def _matmul(size: Size) -> Problem:
    m, n, k = {"tiny": (70, 50, 7), "usual": (256, 256, 256), "large": (810, 810, 810)}[size]
    a, b = _random(1, m, k), _random(2, k, n)
    return Problem(
        name="matmul",
        description=f"{m} x {n} x {k}",
        shader=ROOT / "examples/matmul.comp",
        inputs={"a": a, "b": b},
        output="c",
        parameters={"m": m, "n": n, "k": k},
        grid=(math.ceil(m / 128) * math.ceil(n / 128), 1),
        workgroup=(256, 1),
        expected=(a.astype(np.float64) @ b).astype(np.float32),
        tolerance=k * k * UNIT_ROUNDOFF,
    )


PROBLEMS: dict[str, Callable[[Size], Problem]] = {
    "saxpy": _saxpy,
    "transpose": _transpose,
    "matmul": _matmul,
}
