"""What a kernel is given: its bindings, and the layout of its parameters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np

from davit import _core, _stored

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

Role = Literal["input", "output", "input_output", "uniform", "shared", "persistent"]


def _name_of(dtype: DTypeLike | None) -> str | None:
    if dtype is None:
        return None
    known = np.dtype(dtype)
    return known.name if known.isnative else known.str


@dataclass(frozen=True, slots=True, kw_only=True)
class Binding:
    """An array that a kernel takes: `fixed_bytes`, then any number of elements of `element_size`.

    One that is written by hand needs `role` and `binding`. The other fields are checked against the
    kernel where they are set, and filled where they are not.

    Attributes:
        role: How a call on host arrays treats it.
        binding: Its number; in a native kernel, its position among the kernel's parameters.
        dtype: The name of a NumPy type. None if it holds several types, or if that is not known.
        alignment: The offset of a buffer's slice must be a multiple of this.
        element_count: Zero unless the plan fixes it.
        aliases: The other names that the source has for it.
        origin: "file:line" of its first use.
    """

    name: str = ""
    role: Role = "input"
    dtype: str | None = None
    set: int = 0
    binding: int = 0
    array_index: int = field(default=0, repr=False)
    alignment: int = field(default=0, repr=False)
    element_size: int = 0
    fixed_bytes: int = 0
    element_count: int = field(default=0, repr=False)
    reads: bool = field(default=False, repr=False)
    writes: bool = field(default=False, repr=False)
    aliases: tuple[str, ...] = field(default=(), repr=False)
    origin: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "dtype", _name_of(self.dtype))
        if isinstance(self.aliases, list):
            object.__setattr__(self, "aliases", tuple(self.aliases))

    def __reduce__(self) -> tuple[Any, ...]:
        return _stored.reduced("binding", asdict(self))


@dataclass(frozen=True, slots=True, kw_only=True)
class Parameter:
    """A scalar, a vector or an array of `count` scalars that a kernel takes by value.

    Attributes:
        dtype: The name of a NumPy type. None if only its size is known, which is then `stride`.
        offset: In bytes, from the start of the parameters. None finds it by `position`.
        position: Among a native kernel's own parameters.
    """

    name: str = ""
    dtype: str | None = None
    offset: int | None = None
    count: int = 1
    stride: int = field(default=0, repr=False)
    position: int = field(default=0, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "dtype", _name_of(self.dtype))

    def __reduce__(self) -> tuple[Any, ...]:
        return _stored.reduced("parameter", asdict(self))


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    """A kernel's bindings and parameters, from `Program.plan` or `Kernel.plan`, or made by hand.

    It never changes: each `with_` method gives a new plan, to pass to `Device.kernel`, where it is
    checked against the kernel. A key is a name, an alias or a number. Plans pickle.

    Attributes:
        workgroup_size: What the program fixes; zeros when each launch chooses.
        workgroup_size_ids: The specialisation constants that set it.
    """

    bindings: Sequence[Binding] = ()
    parameters: Sequence[Parameter] = ()
    parameter_bytes: int = field(default=0, repr=False)
    workgroup_size: tuple[int, int, int] = (0, 0, 0)
    workgroup_size_ids: tuple[int | None, int | None, int | None] = field(
        default=(None, None, None), repr=False
    )

    def __post_init__(self) -> None:
        for name in ("bindings", "parameters", "workgroup_size", "workgroup_size_ids"):
            object.__setattr__(self, name, tuple(getattr(self, name)))
        for name, kind in (("bindings", Binding), ("parameters", Parameter)):
            if not all(isinstance(each, kind) for each in getattr(self, name)):
                raise TypeError(f"each of {name} must be a davit.{kind.__name__}")
        if len(self.workgroup_size) != 3 or len(self.workgroup_size_ids) != 3:
            raise ValueError("workgroup_size and workgroup_size_ids each have three members")

    def binding(self, key: str | int) -> Binding:
        """Finds a binding by name, or else by alias, or else by number."""
        return cast(Binding, _core.edit_plan(self, "binding", key, None))

    def parameter(self, key: str | int) -> Parameter:
        """Finds a parameter by name or by position."""
        return cast(Parameter, _core.edit_plan(self, "parameter", key, None))

    def with_role(self, key: str | int, role: Role) -> Plan:
        """Gives a binding another role."""
        return self._edited("role", key, role)

    def with_shared(self, key: str | int) -> Plan:
        """Has each launch size a workgroup array, by its `shared_bytes`."""
        return self._edited("shared", key, None)

    def with_pointer(self, key: str | int, role: Role) -> Plan:
        """Makes a binding of a native kernel's 8-byte parameter."""
        return self._edited("pointer", key, role)

    def with_value(self, key: str | int) -> Plan:
        """Makes a parameter of a native kernel's binding: it is a size, or takes an address."""
        return self._edited("value", key, None)

    def with_dtype(self, key: str | int, dtype: DTypeLike) -> Plan:
        """Says what a native kernel's binding holds, or what its parameter is."""
        return self._edited("dtype", key, _name_of(dtype))

    def _edited(self, action: str, key: str | int, value: str | None) -> Plan:
        return cast(Plan, _core.edit_plan(self, action, key, value))

    def __reduce__(self) -> tuple[Any, ...]:
        return _stored.reduced("plan", asdict(self))


@_stored.reader_of("binding")
def _read_binding(fields: _stored.Fields) -> Binding:
    return Binding(**fields)


@_stored.reader_of("parameter")
def _read_parameter(fields: _stored.Fields) -> Parameter:
    return Parameter(**fields)


@_stored.reader_of("plan")
def _read_plan(fields: _stored.Fields) -> Plan:
    parts: _stored.Fields = {
        "bindings": [_read_binding(each) for each in fields["bindings"]],
        "parameters": [_read_parameter(each) for each in fields["parameters"]],
    }
    return Plan(**(fields | parts))
