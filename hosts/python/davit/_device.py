"""An open device: where kernels, buffers and queues come from."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, NoReturn, final

from davit import _array, _core
from davit._checker import Check, CheckFinding, Findings
from davit._choices import choose
from davit._commands import CommandList, PreparedList
from davit._errors import Error
from davit._infos import DeviceInfo, MemoryBudget
from davit._kernel import Kernel
from davit._plan import Plan
from davit._program import Defines, FilePath, Language, Program, Source, recipe_for
from davit._queue import Queue
from davit._recipe import OUTPUT_CACHE_MODES, Constants, size_or_default

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from davit._backend import Backend

Memory = Literal["device", "host", "managed"]


# Those arguments of `Device.kernel` that are spent on making its program.
COMPILE_OPTIONS = (
    "language",
    "defines",
    "include_folders",
    "spirv_version",
    "options",
    "architecture",
)


@final
class Device(_core.Device):
    """A GPU, or the CPU through the backend "null". `davit.open` gives one.

    It has nothing to close: it stays open for as long as any of its objects, or their work, needs
    it. It and its objects may be used from any thread.
    """

    # With no attributes of the user's, it is in no cycle through its objects, which hold it in C++.
    __slots__ = ("__weakref__", "_backend", "_findings", "_info")
    _backend: Backend
    _info: DeviceInfo
    _findings: Findings

    def __init__(self, *_args: object, **_kwargs: object) -> None:
        raise TypeError("open a Device with davit.open")

    @staticmethod
    def _open(
        backend: Backend, ordinal: int | None, check: Check | None, entries: int, nbytes: int
    ) -> Device:
        device = Device.__new__(Device)
        _core.Device.__init__(device, backend._plugin, ordinal, check, entries, nbytes)
        device._backend = backend
        device._info = device._describe()
        device._findings = Findings()
        return device

    @property
    def backend(self) -> Backend:
        """The backend that it was opened from."""
        return self._backend

    @property
    def info(self) -> DeviceInfo:
        """Its name, capabilities and limits."""
        return self._info

    def kernel(
        self,
        program: Program | FilePath | None = None,
        *,
        source: Source | None = None,
        language: Language | None = None,
        name: FilePath | None = None,
        entry_point: str | None = None,
        constants: Constants | None = None,
        defines: Defines = (),
        include_folders: Iterable[FilePath] = (),
        spirv_version: str | None = None,
        options: Iterable[str] = (),
        architecture: str | None = None,
        plan: Plan | None = None,
        links: Iterable[Program | FilePath] = (),
        sibling: Kernel | None = None,
        unchecked: bool = False,
        fast_math: bool = False,
        pure: bool = False,
        output_cache: Literal["auto", "off", "verify"] = "auto",
        output_cache_entries: int | None = None,
        output_cache_bytes: int | None = None,
    ) -> Kernel:
        """Compiles a kernel for this device, from a file, a `Program` or `source`.

        `language`, `name`, `defines`, `include_folders`, `spirv_version`, `options` and
        `architecture` are those of `Program.from_file` and `Program.from_source`.

        Args:
            entry_point: By default the only one, or else "main". It may name an instance of a
                template, such as "scan<float, 256>".
            constants: Specialisation constants, by name or id. For a native kernel, parameters to
                fold into its code.
            plan: In place of the plan that is reflected from the kernel.
            links: Native code to link it with.
            sibling: A kernel of the same native program, whose variables it shares.
            unchecked: Leaves out bounds checks, so an access outside an array may do anything.
            fast_math: Lets results in floating point be less exact.
            pure: Your word that a native kernel's outputs follow from its arguments alone, which
                lets the output cache serve it.
            output_cache: "auto" gives the stored results when a pure kernel gets the same host
                arrays again. "verify" runs it as well, and compares.
            output_cache_entries: This kernel's limit; 32 by default.
            output_cache_bytes: This kernel's limit, for inputs and outputs; 8 MiB by default.
        """
        if sibling is not None and not isinstance(sibling, Kernel):
            raise TypeError(f"sibling must be a davit.Kernel, not {type(sibling).__name__}")
        compiled = program_for(
            program,
            source,
            entry_point,
            language=language,
            name=name,
            defines=defines,
            include_folders=include_folders,
            spirv_version=spirv_version,
            options=options,
            architecture=architecture,
        )
        recipe = recipe_for(
            compiled,
            entry_point=entry_point,
            constants=constants,
            plan=plan,
            links=links,
            sibling=None if sibling is None else sibling._pipeline,
            unchecked=unchecked,
            fast_math=fast_math,
            pure=pure,
            output_cache=choose("output_cache", output_cache, OUTPUT_CACHE_MODES),
            output_cache_entries=size_or_default("output_cache_entries", output_cache_entries),
            output_cache_bytes=size_or_default("output_cache_bytes", output_cache_bytes),
        )
        return Kernel(self, compiled, recipe)

    def array(self, values: ArrayLike, dtype: DTypeLike | None = None) -> _array.Array:
        """Copies host values to the device, with the shape and the dtype that NumPy gives them."""
        return _array.upload(self, values, dtype)

    def empty(self, shape: _array.Shape, dtype: DTypeLike) -> _array.Array:
        """Allocates an array whose contents are unspecified."""
        return _array.empty(self, shape, dtype)

    def zeros(self, shape: _array.Shape, dtype: DTypeLike) -> _array.Array:
        """Allocates an array of zeros."""
        return _array.zeros(self, shape, dtype)

    def synchronize(self) -> None:
        """Waits for the default queue, and for the other libraries' streams that calls have used.

        It raises the error of work that failed there. Queues from `queue` have their own `wait`.
        """
        _core.synchronize(self)

    def buffer(self, nbytes: int, *, memory: Memory = "device") -> _core.Buffer:
        """Allocates bytes, whose contents are unspecified.

        Args:
            memory: "host" is pinned host memory that kernels use in place. "managed" moves to
                whichever of the host and the device uses it. Both have `Buffer.host`.
        """
        return self._create_buffer(nbytes, memory)

    def import_buffer(
        self, address: int, nbytes: int, *, owner: object, memory: Memory = "device"
    ) -> _core.Buffer:
        """Uses another library's memory in place, by its address.

        Args:
            owner: Held until the buffer is gone and its work has ended. With None, the caller must
                keep the memory that long.
        """
        return self._import_buffer(address, nbytes, memory, owner)

    @property
    def default_queue(self) -> Queue:
        """The queue of work on `davit.Array`s and buffers that names no other.

        Once it has raised the failure of its work, a new queue takes its place.
        """
        return Queue._default_of(self)

    def queue(self, *, priority: int = 0, stream: object = None, label: str = "") -> Queue:
        """Makes a queue, whose work may overlap that of others.

        Args:
            priority: Up to `info.max_queue_priority`. The higher is served first.
            stream: Another library's stream to put the work on: PyTorch's, CuPy's, any with
                `__cuda_stream__`, or the handle of one that is never destroyed.
            label: Its name in traces and profilers.
        """
        return Queue._create(self, priority, stream, label)

    def prepare(self, commands: CommandList) -> PreparedList:
        """Checks commands once, and makes them cheap to submit again: on CUDA, a graph."""
        return PreparedList._create(self, commands)

    def counters(self) -> dict[str, int]:
        """Counts its work so far, such as "pipeline_compiles" and "output_cache_hits"."""
        return self._counters()

    def budget(self) -> MemoryBudget:
        """Says how much of its memory is used, and how much is left."""
        return self._budget()

    def trim(self) -> None:
        """Gives the system back the memory that is kept for reuse."""
        self._trim()

    def take_findings(self) -> list[CheckFinding]:
        """What the checker has found since the last call, oldest first.

        It includes what each `CheckError` carried, and the faults of work that nothing waited for.
        """
        return self._findings.take(self._take_findings)

    def _explain(self, error: Error) -> Error:
        """Called by the compiled module, when work fails."""
        return self._findings.explain(error, self._take_findings)

    def __repr__(self) -> str:
        return f"<davit.Device {self._info.backend}:{self._info.ordinal}, {self._info.name}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a davit.Device belongs to its process, so neither it nor its kernels and buffers can "
            "be pickled or copied; send a davit.Program, and call davit.open where it arrives"
        )


def program_for(
    program: Program | FilePath | None, source: Source | None, entry_point: str | None, **given: Any
) -> Program:
    if (program is None) == (source is None):
        raise TypeError("kernel takes a path, a davit.Program or source=..., and only one of them")
    if source is not None:
        return Program.from_source(source, entry_point=entry_point, **given)
    if given.pop("name") is not None:
        raise TypeError("name is only for source; a file or a davit.Program has its own")
    if not isinstance(program, Program):
        assert program is not None
        return Program.from_file(program, entry_point=entry_point, **given)
    for what, value in given.items():
        if value:
            raise TypeError(f"the program is already compiled; give {what} where it is made")
    return program
