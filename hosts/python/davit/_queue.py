"""In-order execution of commands."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, final, overload

import numpy as np

from davit import _core
from davit._commands import CommandList, OnDevice, PreparedList, commands_of, foreign_launch
from davit._errors import Error

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

    from davit._device import Device

_Out = TypeVar("_Out")


@final
class Queue(_core.Queue):
    """Runs work in order while the host goes on. `Device.queue` gives one.

    Dropping it does not wait, and its work still runs.
    """

    __slots__ = ("__weakref__",)

    def __init__(self, *_args: object, **_kwargs: object) -> None:
        raise TypeError("make a Queue with Device.queue")

    @staticmethod
    def _create(device: Device, priority: int, stream: object, label: str) -> Queue:
        handle = None if stream is None else _handle_of(stream, device)
        queue = Queue.__new__(Queue)
        _core.Queue.__init__(queue, device, priority, handle, stream, label)
        return queue

    @staticmethod
    def _default_of(device: Device) -> Queue:
        queue = Queue.__new__(Queue)
        _core.Queue.__init__(queue, device)
        return queue

    @property
    def device(self) -> Device:
        """The device that it belongs to."""
        return self._device

    @property
    def priority(self) -> int:
        """Where queues compete, the higher is served first."""
        return self._priority()

    @property
    def stream(self) -> int | None:
        """What its work goes to, such as a cudaStream_t; None if the backend does not share it."""
        return self._stream() if "interop" in self._device.info.capabilities else None

    def submit(
        self,
        work: CommandList | PreparedList,
        *,
        after: _core.Ticket | Iterable[_core.Ticket] | None = None,
    ) -> _core.Ticket:
        """Starts commands once this queue's earlier work has ended, and returns at once.

        If any command is wrong, none runs.

        Args:
            after: Tickets of other queues that the work follows too. The host does not wait.
        """
        commands, label = commands_of(work)
        tickets = () if after is None else tuple(after) if isinstance(after, Iterable) else (after,)
        try:
            return _core.submit(self, commands, tickets, label)
        except Error:
            # libdavit would blame a wait that the caller never asked for: that for its arrays.
            if (place := foreign_launch(work, self._device)) is None:
                raise
            raise ValueError(
                f"command {place} launches a kernel of another davit.Device than the queue's"
            ) from None

    def follow(self, *tickets: _core.Ticket) -> None:
        """Has its later work start after those tickets of other queues. The host does not wait."""
        _core.submit(self, (), tickets, "")

    def ticket(self) -> _core.Ticket:
        """Stands for all its work so far, kernels that were called on it included."""
        return self._end()

    def wait(self, timeout: float | None = None) -> bool:
        """Waits for all its work so far, and says whether that ended within `timeout` seconds."""
        return self._end().wait(timeout)

    def write(self, target: OnDevice, source: object) -> None:
        """Copies host memory to the device after the queue's earlier work, and waits for that.

        Args:
            source: A NumPy array or another bytes-like object, of the target's size.
        """
        _check_same_dtype(target, source, "source")
        self._write(target, source)

    @overload
    def read(self, source: OnDevice, dtype: DTypeLike | None = None) -> NDArray[Any]: ...
    @overload
    def read(self, source: OnDevice, *, out: _Out) -> _Out: ...
    def read(self, source: OnDevice, dtype: DTypeLike | None = None, *, out: Any = None) -> Any:
        """Copies device memory to the host after the queue's earlier work, and returns the copy.

        Args:
            dtype: What a buffer holds; bytes by default. A `davit.Array` has its own, and a shape.
            out: In place of `dtype`, an array of the source's size to copy into.
        """
        buffer = _core.buffer_of(source, "source")
        if out is None:
            out = _empty_for(source, buffer.nbytes, dtype)
        elif dtype is not None:
            raise TypeError("read takes dtype or out, not both")
        _check_same_dtype(source, out, "the host array")
        self._read(buffer, out)
        return out

    def __eq__(self, other: object) -> bool:
        return self._identity() == other._identity() if isinstance(other, Queue) else NotImplemented

    def __hash__(self) -> int:
        return self._identity()

    def __repr__(self) -> str:
        return f"<davit.Queue of {self._device!r}>"

    def __reduce__(self) -> NoReturn:
        self._device.__reduce__()


async def until_done(ticket: _core.Ticket) -> None:
    """Polls, so that cancelling leaves no thread behind. It is late by a sixteenth of the wait."""
    import asyncio  # Slow to import, and few programs need it.

    clock = asyncio.get_running_loop().time
    start = clock()
    while not ticket.done:
        await asyncio.sleep(min((clock() - start) / 16, 0.01))


def _handle_of(stream: Any, device: Device) -> int:
    if isinstance(stream, Queue):
        if (other := stream.device.info.backend) != device.info.backend:
            raise ValueError(f"stream is a queue of {other}, not of {device.info.backend}")
        return stream._stream()
    if hasattr(stream, "__index__") and not isinstance(stream, bool):
        return operator.index(stream)
    if hasattr(stream, "__cuda_stream__"):
        protocol = stream.__cuda_stream__
        handle = (protocol() if callable(protocol) else protocol)[1]
    else:
        handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", None))
    if handle is None:
        raise TypeError(f"stream must be a CUDA stream or its handle, not {type(stream).__name__}")
    if device.info.backend == "null":
        raise ValueError(
            "stream is a CUDA stream, but the device is the CPU; open the backend cuda"
        )
    return operator.index(handle)


def _empty_for(source: OnDevice, nbytes: int, dtype: DTypeLike | None) -> NDArray[Any]:
    if dtype is None and hasattr(source, "dtype") and hasattr(source, "shape"):
        return np.empty(source.shape, source.dtype)
    known = np.dtype(np.uint8 if dtype is None else dtype)
    if known.itemsize == 0 or nbytes % known.itemsize != 0:
        raise ValueError(f"source has {nbytes} bytes, which is no whole number of {known}")
    return np.empty(nbytes // known.itemsize, known)


def _check_same_dtype(array: object, host: object, what: str) -> None:
    own, other = getattr(array, "dtype", None), getattr(host, "dtype", None)
    if isinstance(own, np.dtype) and isinstance(other, np.dtype) and own != other:
        raise TypeError(
            f"{what} holds {other}, but the device array holds {own}; convert it with astype, or "
            "pass the array's buffer to copy bytes"
        )
