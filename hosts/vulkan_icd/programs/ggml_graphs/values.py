"""Seeded contents for tensors, and the measure by which two results agree."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ggml_graphs.library import Library, Type

Array = NDArray[Any]

PLAIN_TYPES: dict[Type, type[np.generic]] = {
    Type.f32: np.float32,
    Type.f16: np.float16,
    Type.i32: np.int32,
    Type.i64: np.int64,
}
# A run is a whole number of blocks in every type.
_RUN = 256
_FRESH_RUNS = 4096
_PIECE_RUNS = 32768


def encode(ggml: Library, values: Array, kind: Type) -> Array:
    """Gives the bytes of a tensor that holds these values."""
    if kind in PLAIN_TYPES:
        return np.ascontiguousarray(values, PLAIN_TYPES[kind]).reshape(-1).view(np.uint8)
    floats = np.ascontiguousarray(values, np.float32)
    data = np.empty(ggml.row_size(kind, floats.size), np.uint8)
    ggml.quantize_chunk(kind, floats.ctypes.data, data.ctypes.data, 0, 1, floats.size, None)
    return data


def decode(ggml: Library, data: Array, kind: Type, count: int) -> Array:
    if kind in PLAIN_TYPES:
        return data.view(PLAIN_TYPES[kind]).astype(np.float32)
    floats = np.empty(count, np.float32)
    getattr(ggml, f"dequantize_row_{kind.name}")(data.ctypes.data, floats.ctypes.data, count)
    return floats


@cache
def _pool(ggml: Library, kind: Type, limit: float) -> Array:
    random = np.random.default_rng(kind)
    fresh = encode(ggml, random.uniform(-limit, limit, _FRESH_RUNS * _RUN), kind)
    picks = random.integers(_FRESH_RUNS, size=2 * _PIECE_RUNS)
    return np.take(fresh.reshape(_FRESH_RUNS, -1), picks, axis=0)


def uniform(ggml: Library, seed: int, kind: Type, count: int, limit: float) -> Iterator[Array]:
    """Yields the bytes of `count` values between -limit and limit, in pieces.

    Quantising a model's weights takes minutes, so a large tensor is cut from a shuffled pool.
    """
    random = np.random.default_rng(seed)
    runs, rest = divmod(count, _RUN)
    if runs <= _FRESH_RUNS or rest:
        yield encode(ggml, random.uniform(-limit, limit, count), kind)
        return
    for done in range(0, runs, _PIECE_RUNS):
        start = int(random.integers(_PIECE_RUNS))
        yield _pool(ggml, kind, limit)[start : start + min(_PIECE_RUNS, runs - done)]


def normalised_error(found: Sequence[Array], expected: Sequence[Array]) -> float:
    """The largest mean squared error of any output, over the mean square that is expected.

    It is infinite if either side has a value that is not finite, or if only zeros are expected.
    """
    errors = []
    for one, other in zip(found, expected, strict=True):
        if not (np.isfinite(one).all() and np.isfinite(other).all() and other.any()):
            return float("inf")
        wide = other.astype(np.float64)
        errors.append(float(np.square(one - wide).sum() / np.square(wide).sum()))
    return max(errors)
