"""davit.Kernel and davit.Launch. Calling them is in C++, in src/call."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsIndex, TypeAlias

from davit import _core
from davit._plan import Plan
from davit._recipe import Recipe
from davit._signature import Description

if TYPE_CHECKING:
    from davit._array import Array
    from davit._device import Device
    from davit._program import Program
    from davit._queue import Queue

Extent: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

_WORD_BYTES = 4


class _Shape(NamedTuple):
    """A launch's options, checked, for `_core.Launcher`."""

    count: int | None = None  # type: ignore[assignment]
    grid: tuple[int, ...] | _core.Buffer | None = None
    block: tuple[int, ...] | None = None
    shared_bytes: int = 0
    rounds: int = 1
    changed: tuple[int, int] | None = None
    feedback: tuple[tuple[int, int], ...] = ()
    cooperative: bool = False
    queue: Queue | None = None


def _whole(value: Any, option: str, least: int = 0, bits: int = 64) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{option} takes whole numbers, not {value!r}") from None
    if not least <= number < 1 << bits:
        raise ValueError(f"{option} must be from {least} to 2**{bits} - 1, not {number}")
    return number


def _extent(value: Any, option: str, least: int, bits: int) -> tuple[int, ...]:
    is_many = isinstance(value, Iterable) and getattr(value, "ndim", 1) != 0
    lengths = list(value) if is_many else [value]
    if not 1 <= len(lengths) <= 3:
        raise ValueError(f"{option} takes one to three lengths, not {len(lengths)}")
    return (*(_whole(length, option, least, bits) for length in lengths), 1, 1)[:3]


class Launch(_core.Callable):
    """A kernel with the size and the options of its launch, from `Kernel.over`.

    It is called as its kernel is, never changes, and may be used from any thread.
    """

    __slots__ = ("__weakref__", "_description")

    def __init__(self, description: Description, signature: _core.Signature, shape: _Shape) -> None:
        super().__init__(_core.Launcher(signature, shape))
        self._description = description

    @property
    def device(self) -> Device:
        """The device that it runs on."""
        return self._description.device

    @property
    def plan(self) -> Plan:
        """Its bindings and parameters."""
        return self._description.plan

    @property
    def max_cooperative_workgroups(self) -> int:
        """The most workgroups that a cooperative launch with these options may have."""
        return self._launcher.max_cooperative_workgroups()

    def batch(self, items: Iterable[Mapping[str, Any] | tuple[Any, ...]]) -> list[Any]:
        """Calls it once for each item, and returns the results in order.

        An item is a mapping of arguments by name, or for a native kernel, a tuple of them. All are
        checked before any runs. Items on host arrays may run at once, so none can feed another.
        """
        calls: list[tuple[tuple[Any, ...], dict[str, Any]]] = []
        for place, item in enumerate(items):
            if not isinstance(item, Mapping | tuple):
                raise TypeError(
                    f"item {place} of the batch must be a dict of arguments, "
                    f"not {type(item).__name__}"
                )
            calls.append((item, {}) if isinstance(item, tuple) else ((), dict(item)))
        return self._launcher.batch(calls)

    def __repr__(self) -> str:
        description = self._description
        return f"<davit.{type(self).__name__} {description.name}({description.usage()})>"

    def __reduce__(self) -> Any:
        raise TypeError(
            "a kernel belongs to its device; pickle its program, and compile that again"
        )


class Kernel(Launch):
    """A program that is compiled for a device, from `Device.kernel`.

    Call it with its arrays and parameters by name; a native kernel also takes them by position.
    It writes in place to the arrays that it is given, and an output that is left out starts as
    zeros. The call returns what is written: None, the one array, or an `Outputs` tuple.

    On host arrays, such as NumPy's, the work is complete on return. On device arrays it is queued,
    for PyTorch and CuPy on their current stream. The launch has an invocation for each element of
    the first input, unless `over` says otherwise.
    """

    __slots__ = ("_program", "_signature")

    def __init__(self, device: Device, program: Program, recipe: Recipe) -> None:
        description = Description(device, program, recipe)
        self._signature = _core.Signature(description)
        self._program = program
        super().__init__(description, self._signature, _Shape())

    @property
    def program(self) -> Program:
        """What it was compiled from."""
        return self._program

    @property
    def caches_outputs(self) -> bool:
        """Whether the output cache may serve a call on host arrays."""
        return self._pipeline.caches_outputs

    @property
    def static_shared_bytes(self) -> int:
        """The workgroup memory that it declares."""
        return self._pipeline.static_shared_bytes

    @property
    def max_workgroup_invocations(self) -> int:
        """The most invocations that one of its workgroups may have."""
        own = self._pipeline.max_workgroup_invocations
        return own or self.device.info.max_workgroup_invocations

    @property
    def _pipeline(self) -> _core.Pipeline:
        return self._description.pipeline

    def variable(self, name: str) -> _core.Buffer:
        """This kernel's copy of a `__device__` or `__constant__` variable."""
        return self._pipeline.variable(self.device, name)

    def over(
        self,
        count: SupportsIndex | None = None,
        *,
        grid: Extent | Array | _core.Buffer | None = None,
        block: Extent | None = None,
        shared_bytes: SupportsIndex = 0,
        rounds: SupportsIndex = 1,
        until_unchanged: str | tuple[str, int] | None = None,
        feedback: Mapping[str, str] | None = None,
        cooperative: bool = False,
        queue: Queue | None = None,
    ) -> Launch:
        """Sets the size and the options of a launch. Keep the result to call it many times.

        Args:
            count: Invocations to cover along x, in whole workgroups. Also the number of elements
                in each output that is left out.
            grid: Workgroups along x, y and z, in the place of those that cover `count`. An array
                on the device holds them as three uint32, read when the launch runs.
            block: The size of a workgroup, where the kernel does not fix it; 256 by default.
            shared_bytes: Dynamic workgroup memory.
            rounds: How often to run the grid; each round sees what the last one wrote.
            until_unchanged: The array whose 32-bit word is zeroed before each round, or that and
                the word's offset in bytes. A round that leaves it zero is the last.
            feedback: Arrays to copy between rounds, as {source: target}.
            cooperative: Keeps all workgroups resident, so that they may wait for each other.
            queue: Where to queue it, in the place of the current stream or the default queue.
        """
        if queue is not None and not isinstance(queue, _core.Queue):
            raise TypeError(f"queue must be a davit.Queue, not {type(queue).__name__}")
        if queue is not None and queue.device is not self.device:
            raise ValueError("queue belongs to another davit.Device than the kernel's")
        shape = _Shape(
            count=None if count is None else _whole(count, "count"),
            grid=self._grid_of(grid),
            block=None if block is None else _extent(block, "block", 1, 32),
            shared_bytes=_whole(shared_bytes, "shared_bytes"),
            rounds=_whole(rounds, "rounds", 1, 32),
            changed=None if until_unchanged is None else self._word_of(until_unchanged),
            feedback=() if feedback is None else self._pairs_of(feedback),
            cooperative=bool(cooperative),
            queue=queue,
        )
        return Launch(self._description, self._signature, shape)

    def _grid_of(self, grid: Any) -> tuple[int, ...] | _core.Buffer | None:
        if grid is None:
            return None
        if (dtype := getattr(grid, "dtype", None)) != "uint32" and isinstance(grid, _core.Array):
            raise TypeError(f"an indirect grid holds uint32, not {dtype}")
        if isinstance(grid, _core.Array):
            grid = grid.buffer
        if not isinstance(grid, _core.Buffer):
            return _extent(grid, "grid", 0, 64)
        if grid.device is not self.device or grid.nbytes != 3 * _WORD_BYTES:
            raise ValueError("an indirect grid is three uint32 on the kernel's own device")
        return grid

    def _word_of(self, word: str | tuple[str, int]) -> tuple[int, int]:
        name, offset = word if isinstance(word, tuple) else (word, None)
        slot = self._description.slot_of(name, "until_unchanged")
        binding = self._description.bindings[slot]
        if offset is None and binding.fixed_bytes > (0 if binding.element_size else _WORD_BYTES):
            raise ValueError(
                f"{name!r} has several members; give until_unchanged=({name!r}, offset_in_bytes)"
            )
        return slot, _whole(offset or 0, "the offset of until_unchanged")

    def _pairs_of(self, feedback: Mapping[str, str]) -> tuple[tuple[int, int], ...]:
        if not isinstance(feedback, Mapping):
            raise TypeError(f"feedback takes {{source: target}}, not {type(feedback).__name__}")
        slot_of = self._description.slot_of
        return tuple(
            (slot_of(source, "feedback"), slot_of(target, "feedback"))
            for source, target in feedback.items()
        )
