"""What Davit knows of the libraries that make arrays. It imports none of them."""

import enum
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from davit import _core

DLPACK_VERSION = (1, 0)


class Way(enum.Enum):
    """How a type's arrays are read; the numbers are those of Producer::Way."""

    NONE = 0
    BUFFER = 1
    ARRAY = 2
    HOST_BUFFER = 3
    CUPY = 5
    PROTOCOL = 6
    MASKED = 7


class Producer(NamedTuple):
    way: Way
    is_immutable: bool = False
    current_stream: Callable[[int], object] | None = None
    handle_name: str = ""


def _is_from(kind: type, *packages: str) -> bool:
    return any(base.__module__.partition(".")[0] in packages for base in kind.__mro__)


def is_immutable(kind: type) -> bool:
    """Whether its arrays never change, which a legacy DLPack capsule cannot say."""
    return _is_from(kind, "jax", "jaxlib", "tensorflow")


def is_masked(kind: type) -> bool:
    """Goes by the name, since NumPy imports `numpy.ma` only on demand."""
    return any(base.__name__ == "MaskedArray" for base in kind.__mro__)


def describe(kind: type, has_buffer: bool) -> Producer:
    """For a type that has no DLPack exchange table."""
    if issubclass(kind, _core.Buffer):
        return Producer(Way.BUFFER)
    if issubclass(kind, _core.Array):
        return Producer(Way.ARRAY)
    if is_masked(kind):
        return Producer(Way.MASKED)
    if issubclass(kind, np.ndarray) or not hasattr(kind, "__dlpack__"):
        return Producer(Way.HOST_BUFFER if has_buffer else Way.NONE)
    if _is_from(kind, "cupy"):
        way = Way.CUPY if hasattr(kind, "_c_contiguous") else Way.PROTOCOL
        return Producer(way, False, sys.modules["cupy"].cuda.get_current_stream, "ptr")
    if _is_from(kind, "torch"):
        return Producer(
            Way.PROTOCOL, False, sys.modules["torch"].cuda.current_stream, "cuda_stream"
        )
    return Producer(Way.PROTOCOL, is_immutable(kind))


def export(array: Any, stream: int | None) -> object:
    """Gives a versioned capsule, or a legacy one from a library that has no other."""
    try:
        return array.__dlpack__(stream=stream, max_version=DLPACK_VERSION)
    except TypeError:
        return array.__dlpack__(stream=stream)


def owner_of_stream(stream: int, ordinal: int) -> object | None:
    """What keeps `stream` alive, if it is the current one of PyTorch or CuPy."""
    torch = sys.modules.get("torch")
    if torch is not None and torch.cuda.is_initialized():
        current = torch.cuda.current_stream(ordinal)
        if current.cuda_stream == stream:
            return current  # type: ignore[no-any-return]
    cupy = sys.modules.get("cupy")
    if cupy is not None:
        current = cupy.cuda.get_current_stream(ordinal)
        if current.ptr == stream:
            return current  # type: ignore[no-any-return]
    return None
