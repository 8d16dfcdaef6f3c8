"""Work for a queue, recorded once and submitted any number of times."""

from __future__ import annotations

import copy
import math
import operator
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn, Protocol, TypeAlias, final

import numpy as np

from davit import _core
from davit._kernel import Launch

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from davit._device import Device


class _HasBuffer(Protocol):
    @property
    def buffer(self) -> _core.Buffer: ...


# A davit.Buffer or a davit.Array.
OnDevice: TypeAlias = _core.Buffer | _HasBuffer


@dataclass(frozen=True, slots=True)
class _Entry:
    """A command, and what it was made from, so that an update can make it again."""

    kind: str
    command: _core.Command
    named: dict[str, Any]
    launch: Launch | None = None
    positional: tuple[Any, ...] = ()


@final
class CommandList:
    """Commands that run in order, each seeing all that the earlier ones wrote.

    Pass it to `Queue.submit` or `Device.prepare`. It keeps its kernels and arrays alive, and may be
    changed as soon as it has been submitted. Its methods return the list, so that calls chain.

    Args:
        label: Its name in traces and profilers.
    """

    __slots__ = ("_entries", "_label")

    def __init__(self, *, label: str = "") -> None:
        if not isinstance(label, str):
            raise TypeError(f"label must be a str, not {type(label).__name__}")
        self._label = label
        self._entries: list[_Entry] = []

    def launch(self, kernel: Launch, /, *args: Any, **kwargs: Any) -> CommandList:
        """Adds a call of a kernel, or of `kernel.over(...)`, with the same arguments.

        Every array must be on the device, and outputs must be given too.
        """
        return self._add(_launch_entry(kernel, args, kwargs))

    def copy(self, source: OnDevice, target: OnDevice) -> CommandList:
        """Adds a copy of bytes, between ranges of one size that do not overlap."""
        return self._add(_copy_entry(source, target))

    def fill(
        self, target: OnDevice, value: float | np.generic, dtype: DTypeLike | None = None
    ) -> CommandList:
        """Adds a command that repeats a value over the target.

        Its type is `dtype`, or else the array's, or else that of a NumPy scalar; 0 needs none. A
        value of more than 4 bytes must be 4 bytes repeated, as 0 and the integer -1 are.
        """
        return self._add(_fill_entry(target, value, dtype))

    def timestamp(self, target: OnDevice) -> CommandList:
        """Adds a command that writes the device's clock to 8 aligned bytes, as a uint64.

        It counts ticks of `device.info.timestamp_period_ns`.
        """
        return self._add(_timestamp_entry(target))

    def replay(self, prepared: PreparedList) -> CommandList:
        """Adds a run of a prepared list, as that is when this one is submitted."""
        if not isinstance(prepared, PreparedList):
            raise TypeError(f"replay takes a davit.PreparedList, not {type(prepared).__name__}")
        return self._add(_Entry("replay", prepared._replay[0], {}))

    def clear(self) -> None:
        """Removes its commands, and lets go of their arrays."""
        self._entries = []

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return f"<davit.CommandList {[entry.kind for entry in self._entries]}>"

    def __copy__(self) -> CommandList:
        twin = CommandList(label=self._label)
        twin._entries = self._entries.copy()
        return twin

    def __reduce__(self) -> NoReturn:
        raise TypeError("a davit.CommandList has no pickle and no deep copy; use copy.copy")

    def _add(self, entry: _Entry) -> CommandList:
        self._entries.append(entry)
        return self


@final
class PreparedList:
    """Commands that are checked once, and cheap to submit again. `Device.prepare` gives one.

    Any queue of its device may run it. Neither changing it nor dropping it affects what has been
    submitted.
    """

    __slots__ = ("__weakref__", "_device", "_entries", "_lock", "_prepared", "_replay")
    _device: Device
    _entries: list[_Entry]
    _lock: threading.RLock
    _prepared: _core.Prepared
    _replay: tuple[_core.Command]

    def __init__(self, *_args: object, **_kwargs: object) -> None:
        raise TypeError("make a PreparedList with Device.prepare")

    @staticmethod
    def _create(device: Device, commands: CommandList) -> PreparedList:
        made = object.__new__(PreparedList)
        made._device = device
        made._entries = _entries_of(commands)
        made._lock = threading.RLock()
        raw = tuple(entry.command for entry in made._entries)
        made._prepared = _core.prepare(device, raw, commands._label)
        made._replay = (_core.Command.replay(made._prepared),)
        return made

    @property
    def device(self) -> Device:
        """The device that it belongs to."""
        return self._device

    def update(self, index: int, launch: Launch | None = None, /, **changes: Any) -> None:
        """Gives one command new arguments, by name. Those left out stay as they are.

        A copy has `source` and `target`, and a fill or a timestamp has `target`. If the update is
        refused, nothing changes.

        Args:
            index: The command's place in the list.
            launch: A new `kernel.over(...)` of the same kernel, for another grid.
        """
        if not hasattr(index, "__index__"):
            raise TypeError(f"index must be a command's place, an int; not {type(index).__name__}")
        with self._lock:
            try:
                index = range(len(self._entries))[operator.index(index)]
            except IndexError:
                raise IndexError(
                    f"the list has {len(self)} commands, so no number {index}"
                ) from None
            self._apply({index: _changed(self._entries[index], launch, changes)})

    def update_all(self, commands: CommandList) -> None:
        """Takes the arguments of another list with the same kernels and commands: all, or none."""
        entries = _entries_of(commands)
        if len(entries) != len(self):
            raise ValueError(f"the prepared list has {len(self)} commands, not {len(entries)}")
        with self._lock:
            self._apply(dict(enumerate(entries)))

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return f"<davit.PreparedList {[entry.kind for entry in self._entries]}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a davit.PreparedList has no pickle and no copy; prepare its list again")

    def _apply(self, changes: dict[int, _Entry]) -> None:
        for index, entry in changes.items():
            if not self._entries[index].command.can_become(entry.command):
                raise ValueError(
                    f"command {index} must keep its kind, its kernel and its value to fill with, "
                    "and an indirect grid must stay one; prepare a new list"
                )
        self._prepared.update({index: entry.command for index, entry in changes.items()})
        for index, entry in changes.items():
            self._entries[index] = entry


def commands_of(work: CommandList | PreparedList) -> tuple[tuple[_core.Command, ...], str]:
    """What a queue is to run, and its label."""
    if isinstance(work, PreparedList):
        return work._replay, ""
    if not isinstance(work, CommandList):
        raise TypeError(
            f"work must be a davit.CommandList or a davit.PreparedList, not {type(work).__name__}"
        )
    return tuple([entry.command for entry in work._entries]), work._label


def foreign_launch(work: CommandList | PreparedList, device: Device) -> int | None:
    """The place of its first launch of another device's kernel."""
    for place, entry in enumerate(work._entries):
        if entry.launch is not None and entry.launch.device is not device:
            return place
    return None


def _entries_of(commands: CommandList) -> list[_Entry]:
    if not isinstance(commands, CommandList):
        raise TypeError(f"commands must be a davit.CommandList, not {type(commands).__name__}")
    return commands._entries.copy()


def _snapshot(argument: Any) -> Any:
    """A parameter keeps the value that it was recorded with, even through an update."""
    return (
        copy.deepcopy(argument)
        if isinstance(argument, (list, bytearray, np.ndarray, np.void))
        else argument
    )


def _launch_entry(launch: Launch, positional: tuple[Any, ...], named: dict[str, Any]) -> _Entry:
    if not isinstance(launch, Launch):
        raise TypeError(
            f"launch takes a davit.Kernel or a davit.Launch, not {type(launch).__name__}"
        )
    command = _core.Command.launch(_core.record(launch, positional, named))
    kept = {name: _snapshot(value) for name, value in named.items()}
    return _Entry("launch", command, kept, launch, tuple(map(_snapshot, positional)))


def _copy_entry(source: OnDevice, target: OnDevice) -> _Entry:
    command = _core.Command.copy(
        _core.buffer_of(source, "source"), _core.buffer_of(target, "target")
    )
    return _Entry("copy", command, {"source": source, "target": target})


def _timestamp_entry(target: OnDevice) -> _Entry:
    command = _core.Command.timestamp(_core.buffer_of(target, "target"))
    return _Entry("timestamp", command, {"target": target})


def _fill_entry(target: OnDevice, value: float | np.generic, dtype: DTypeLike | None) -> _Entry:
    buffer = _core.buffer_of(target, "target")
    pattern = _pattern(value, getattr(target, "dtype", None) if dtype is None else dtype)
    command = _core.Command.fill(buffer, int.from_bytes(pattern, "little"), len(pattern))
    return _Entry("fill", command, {"target": target, "value": value, "dtype": dtype})


def _pattern(value: object, dtype: DTypeLike | None) -> bytes:
    if not isinstance(value, (int, float, np.bool_, np.integer, np.floating)):
        raise TypeError(f"value must be a real number, not {type(value).__name__}")
    if value == 0 and math.copysign(1, value) > 0:
        return b"\0"
    if dtype is None and not isinstance(value, np.generic):
        raise TypeError(f"filling a buffer with {value} needs a dtype, such as numpy.float32")
    known = np.asarray(value).dtype if dtype is None else np.dtype(dtype)
    number = value.item() if isinstance(value, np.generic) else value
    if not known.isnative or not _holds(known, number):
        raise ValueError(f"{known} cannot hold the value {value}")
    whole = np.array(number, known).tobytes()
    if len(whole) > 4 and whole != whole[:4] * (len(whole) // 4):
        raise ValueError(
            f"a fill repeats at most 4 bytes, and {value} as {known} is no such pattern"
        )
    return whole[:4]


def _holds(dtype: np.dtype[Any], number: float) -> bool:
    if dtype.kind == "f":
        return not float(np.finfo(dtype).max) < abs(number) < float("inf")
    if dtype.kind == "b":
        return number in (0, 1)
    return (
        dtype.kind in "iu"
        and np.iinfo(dtype).min <= number <= np.iinfo(dtype).max
        and number % 1 == 0
    )


def _changed(entry: _Entry, launch: Launch | None, changes: dict[str, Any]) -> _Entry:
    if entry.launch is not None:
        positional, named = _merged(entry, changes)
        return _launch_entry(entry.launch if launch is None else launch, positional, named)
    allowed = [name for name in ("source", "target") if name in entry.named]
    if launch is not None or not changes.keys() <= set(allowed):
        raise TypeError(
            f"the command is a {entry.kind}, which takes only a new {' or '.join(allowed)}"
        )
    return _MAKERS[entry.kind](**(entry.named | changes))


def _merged(entry: _Entry, changes: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Puts each change where its argument was given: by that name, by another, or by position."""
    assert entry.launch is not None
    positional, named = list(entry.positional), entry.named.copy()
    for name, value in changes.items():
        if name not in named:
            place, names = _other_ways_to_give(entry.launch, name)
            if place is not None and place < len(positional):
                positional[place] = value
                continue
            for other in names:
                named.pop(other, None)
        named[name] = value
    return tuple(positional), named


def _other_ways_to_give(launch: Launch, name: str) -> tuple[int | None, tuple[str, ...]]:
    """Its place among the positional arguments, and its names."""
    description = launch._description
    index = description.indices.get(name)
    place = description.positions.index(index) if index in description.positions else None
    return place, tuple(each for each, other in description.indices.items() if other == index)


_MAKERS: dict[str, Callable[..., _Entry]] = {
    "copy": _copy_entry,
    "fill": _fill_entry,
    "timestamp": _timestamp_entry,
}
