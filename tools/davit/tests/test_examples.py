"""Every example against an independent computation, on null and on a GPU if there is one."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest


def byte_counts(path):
    counts = np.zeros(256, np.int64)
    with open(path, "rb") as file:
        while piece := file.read(1 << 24):
            counts += np.bincount(np.frombuffer(piece, "u1"), minlength=256)
    return counts


def product(davit, a, b, options=""):
    (m, k), n = a.shape, b.shape[1]
    line = f"matmul.comp --param m={m} --param n={n} --param k={k} {options or f'--count {m * n}'}"
    return davit.arrays(line, "c", a=a, b=b).reshape(m, n)


def assert_is_product(c, a, b):
    exact = a.astype("f8") @ b.astype("f8")
    assert np.abs(c - exact).max() <= 2.0**-24 * 16 * a.shape[1]


def large_real_file():
    for folder in ["/usr/local", "/usr/lib", "/opt"]:
        for root, _, names in os.walk(folder):
            for path in (Path(root, name) for name in names):
                if path.is_file() and os.access(path, os.R_OK) and 1e8 <= path.stat().st_size < 2e9:
                    return path
    return pytest.skip("found no file of 100 MB or more")


@pytest.mark.parametrize("count", [0, 1, 257, 10_000])
def test_saxpy(davit, backend, rng, count):
    x, y = rng.integers(-1000, 1000, (2, count)).astype("f4")
    result = davit.arrays("saxpy.comp --param a=2.5", "result", x=x, y=y)
    assert result.dtype == "f4"
    assert np.array_equal(result, 2.5 * x + y)


@pytest.mark.parametrize(
    "size, options",
    [(0, ""), (1, ""), (15, ""), (16, ""), (4097, ""), (200_003, ""), (200_003, "--grid 1")],
)
def test_histogram(davit, backend, rng, size, options):
    Path("data").write_bytes(rng.bytes(size))
    davit(f"run histogram.comp --in data=data --out bins=bins.npy {options}")
    assert np.array_equal(np.load("bins.npy"), byte_counts("data"))


@pytest.mark.parametrize(
    "count, options", [(0, ""), (1, ""), (2048, ""), (2049, ""), (50_001, ""), (9000, "--grid 1")]
)
def test_prefix_sum(davit, backend, rng, count, options):
    values = rng.integers(0, 1 << 32, count, dtype="u4")
    sums = davit.arrays(f"prefix_sum.comp {options}", "sums", values=values)
    assert np.array_equal(sums, np.cumsum(values, dtype="u4"))


@pytest.mark.parametrize(
    "m, n, k", [(1, 1, 1), (1, 256, 3), (128, 128, 16), (130, 141, 21), (3, 2, 0)]
)
def test_matmul(davit, backend, rng, m, n, k):
    a, b = rng.uniform(-1, 1, (m, k)).astype("f4"), rng.uniform(-1, 1, (k, n)).astype("f4")
    assert_is_product(product(davit, a, b), a, b)


def test_saxpy_host(davit, backend, hosts):
    assert (
        subprocess.check_output([hosts / "saxpy", "saxpy.comp"]).split() == b"12 24 36 48".split()
    )


def test_histogram_host(davit, backend, hosts):
    Path("data").write_bytes(b"aab" * 1000 + b"c" * 1000)
    text = subprocess.check_output([hosts / "histogram", "histogram.comp", "data"], text=True)
    lines = text.splitlines()
    assert lines[0] == "data: 4000 bytes, 3 distinct, 1.50 bits of entropy a byte"
    assert lines[1].split()[:4] == ["97", "a", "2000", "50.00%"]
    assert f"Counted on {backend}" in lines[-1]


def test_cuda_and_null_give_the_same_bytes(davit, gpu, rng):
    x, y = rng.standard_normal((2, 200, 200)).astype("f4")
    values = rng.integers(0, 1 << 32, 1_000_000, dtype="u4")

    def outputs(name):
        return [
            davit.arrays(f"saxpy.comp --backend {name} --param a=0.3", "result", x=x, y=y),
            davit.arrays(f"prefix_sum.comp --backend {name}", "sums", values=values),
            davit.arrays(f"histogram.comp --backend {name}", "bins", data=values.view("u1")),
            product(davit, x, y, f"--backend {name}"),
        ]

    for on_cuda, on_null in zip(outputs("cuda"), outputs("null"), strict=True):
        assert on_cuda.tobytes() == on_null.tobytes()


def test_histogram_of_a_large_real_file(davit, gpu):
    path = large_real_file()
    davit("run histogram.comp --backend cuda --out bins=bins.npy --in", f"data={path}")
    assert np.array_equal(np.load("bins.npy"), byte_counts(path))


def test_large_matrix_product(davit, gpu, rng):
    a, b = rng.uniform(-1, 1, (2, 4096, 4096)).astype("f4")
    assert_is_product(product(davit, a, b, "--backend cuda --grid 32,32"), a, b)
