"""davit.Array, and its side of DLPack."""

import math
import operator
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from davit import _core, _cuda, _producers
from davit._commands import CommandList

if TYPE_CHECKING:
    from davit._device import Device

Shape: TypeAlias = SupportsIndex | Iterable[SupportsIndex]

_CPU = 1
_CUDA = 2
_UNORDERED = -1
_LEGACY_STREAM = 1
_PER_THREAD_STREAM = 2


def _lengths_of(shape: Shape) -> tuple[int, ...]:
    try:
        return tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))
    except TypeError:
        raise TypeError(f"shape must be an int or a sequence of ints, not {shape!r}") from None


def _layout_of(shape: Shape, dtype: DTypeLike) -> tuple[tuple[int, ...], np.dtype[Any]]:
    kind = np.dtype(dtype)
    lengths = _lengths_of(shape) + kind.shape
    if any(length < 0 for length in lengths):
        raise ValueError(f"shape {lengths} has a negative length")
    if any(length > sys.maxsize for length in lengths):
        raise ValueError(f"shape {lengths} has a length past {sys.maxsize}")
    if kind.hasobject or not kind.base.isnative or kind.base.itemsize == 0:
        raise TypeError(f"dtype must be plain data in the machine's byte order, not {kind}")
    return lengths, kind.base


class Array(_core.Array):
    """A C-contiguous array on a device, from `Device.array`, `zeros` or `empty`, or from a kernel.

    The work that uses it runs in the order in which it was queued, on whichever queues. PyTorch,
    CuPy and JAX take it with their `from_dlpack`, with no copy and no wait.

    `Array(buffer, shape, dtype)` views the whole of a `Buffer`.
    """

    __slots__ = ("_dtype", "_shape")

    def __init__(self, buffer: _core.Buffer, shape: Shape, dtype: DTypeLike) -> None:
        if not isinstance(buffer, _core.Buffer):
            raise TypeError(f"buffer must be a davit.Buffer, not {type(buffer).__name__}")
        self._shape, self._dtype = _layout_of(shape, dtype)
        if self.nbytes != buffer.nbytes:
            raise ValueError(
                f"an array of shape {self._shape} and dtype {self._dtype} has {self.nbytes} bytes, "
                f"but its memory has {buffer.nbytes}"
            )
        super().__init__(buffer, self._shape, self._dtype)

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of its items."""
        return self._dtype

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._shape)

    @property
    def size(self) -> int:
        """The number of items."""
        return math.prod(self._shape)

    @property
    def nbytes(self) -> int:
        """Its size in bytes."""
        return self.size * self._dtype.itemsize

    @property
    def device(self) -> "Device":
        """The device that it is on."""
        return self.buffer.device

    def numpy(self) -> NDArray[Any]:
        """Waits for the work that uses it, and returns a copy in host memory."""
        result = np.empty(self._shape, self._dtype)
        self._home()._read(self.buffer, _bytes_of(result))
        return result

    def reshape(self, *shape: Shape) -> "Array":
        """The same memory in another shape, of which one length may be -1."""
        lengths = _lengths_of(shape[0] if len(shape) == 1 else shape)  # type: ignore[arg-type]
        known = math.prod(length for length in lengths if length != -1)
        if lengths.count(-1) == 1 and known > 0:
            lengths = tuple(self.size // known if each == -1 else each for each in lengths)
        return Array(self.buffer, lengths, self._dtype)

    def view(self, dtype: DTypeLike) -> "Array":
        """The same bytes as another type. As in NumPy, the last axis changes to fit."""
        item_bytes = np.dtype(dtype).itemsize
        if item_bytes in (0, self._dtype.itemsize) or not self._shape:
            return Array(self.buffer, self._shape, dtype)
        last = self._shape[-1] * self._dtype.itemsize // item_bytes
        return Array(self.buffer, (*self._shape[:-1], last), dtype)

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("an array with no axes has no length")
        return self._shape[0]

    def __bool__(self) -> bool:
        """Waits, and gives the truth of its one item."""
        if self.size != 1:
            raise ValueError(f"an array of {self.size} items is neither true nor false")
        return bool(self.numpy())

    def __eq__(self, other: object) -> bool:
        """Refuses what would look like a comparison of its items."""
        if isinstance(other, Array | int | float | complex | list | tuple | np.generic):
            raise TypeError("a davit.Array compares no items; compare its numpy(), or use `is`")
        return NotImplemented

    def __hash__(self) -> int:
        return object.__hash__(self)

    def __repr__(self) -> str:
        return f"<davit.Array of shape {self._shape} and dtype {self._dtype}>"

    def __reduce__(self) -> Any:
        raise TypeError("a davit.Array stays on its device; pickle or copy its numpy()")

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("NumPy can only have a copy of a davit.Array")
        return np.asarray(self.numpy(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        """DLPack's type and number of its device."""
        info = self.device.info
        if info.backend == "cuda":
            return _CUDA, info.ordinal
        if info.backend == "null":
            return _CPU, 0
        raise BufferError(f"{info.backend} shares no memory through DLPack; use Array.numpy()")

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Exports it as the array API standard says, ordering `stream` after its last work."""
        own = self.__dlpack_device__()
        wanted = own if dl_device is None else tuple(map(int, dl_device))
        if wanted not in (own, (_CPU, 0)) or (wanted != own and copy is False):
            raise BufferError(f"the array is on the DLPack device {own}, not on {wanted}")
        if wanted[0] == _CPU and stream is not None:
            raise ValueError(f"an array in host memory takes no stream, but got {stream!r}")
        if wanted != own:
            has_versions = np.lib.NumpyVersion(np.__version__) >= "2.1.0"
            newer: Any = {"max_version": max_version} if has_versions else {}
            return self.numpy().__dlpack__(**newer)
        source = self._copy() if copy else self
        consumer = None
        if own[0] == _CUDA:
            consumer = source._hand_over(stream)
        else:
            source._finish()
        is_versioned = max_version is not None and max_version[0] >= 1
        return source._export(*own, is_versioned, bool(copy), consumer)

    def _copy(self) -> "Array":
        result = empty(self.device, self._shape, self._dtype)
        self.device.default_queue.submit(CommandList().copy(self.buffer, result.buffer))
        return result

    def _finish(self) -> None:
        home = self._home()
        self._claim(home)
        home._end().wait()

    def _hand_over(self, stream: int | None) -> _core.Queue | None:
        """Orders `stream` after the array's work. Gives its queue, if it is sure to stay alive."""
        if stream is not None and (not isinstance(stream, int) or stream < _UNORDERED):
            raise ValueError(f"stream must be a CUDA stream's handle or -1, not {stream!r}")
        if stream == _UNORDERED:
            return None
        ordinal = self.device.info.ordinal
        if stream is None or stream <= _LEGACY_STREAM:
            queue = _core.queue_of_stream(self.device, 0, None)
        elif (
            stream != _PER_THREAD_STREAM
            and (owner := _producers.owner_of_stream(stream, ordinal)) is not None
        ):
            queue = _core.queue_of_stream(self.device, stream, owner)
        else:
            home = self._home()
            self._claim(home)
            _cuda.order_streams(ordinal, home._stream(), stream)
            return None
        self._claim(queue)
        return queue


def _bytes_of(array: NDArray[Any]) -> NDArray[np.uint8]:
    return array.reshape(-1).view(np.uint8)


def empty(device: "Device", shape: Shape, dtype: DTypeLike) -> Array:
    lengths, kind = _layout_of(shape, dtype)
    return Array(device.buffer(math.prod(lengths) * kind.itemsize), lengths, kind)


def zeros(device: "Device", shape: Shape, dtype: DTypeLike) -> Array:
    result = empty(device, shape, dtype)
    device.default_queue.submit(CommandList().fill(result.buffer, np.uint8(0)))
    return result


def upload(device: "Device", values: ArrayLike, dtype: DTypeLike | None) -> Array:
    if _producers.is_masked(type(values)):
        raise TypeError("values has a mask, which would be lost; pass its filled() or its data")
    source = np.asarray(values, dtype, order="C")
    result = empty(device, source.shape, source.dtype)
    device.default_queue.write(result.buffer, _bytes_of(source))
    return result
