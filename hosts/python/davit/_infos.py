"""What a device is, and what it has."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal


@dataclass(frozen=True, slots=True, kw_only=True)
class MatrixShape:
    """A multiply-add that a subgroup can do: result = A @ B + C, with A of m by k, B of k by n."""

    m: int
    n: int
    k: int
    a_dtype: str | None
    b_dtype: str | None
    c_dtype: str | None
    result_dtype: str | None
    saturating: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class DeviceInfo:
    """A device's name, capabilities and limits.

    `capabilities` holds names such as "float64" and "timestamps". `attributes` has the numbers that
    only some devices have. `uuid` and `pci_address` tell a GPU apart across processes and APIs.
    """

    backend: str
    ordinal: int
    kind: Literal["cpu", "gpu", "other"]
    name: str
    architecture: str
    driver: str
    compute_units: int
    memory_bytes: int
    capabilities: frozenset[str] = field(repr=False)
    timestamp_period_ns: float = field(repr=False)
    max_buffer_bytes: int = field(repr=False)
    max_shared_bytes: int = field(repr=False)
    max_grid: tuple[int, int, int] = field(repr=False)
    max_workgroup_size: tuple[int, int, int] = field(repr=False)
    max_workgroup_invocations: int = field(repr=False)
    max_parameter_bytes: int = field(repr=False)
    max_bindings: int = field(repr=False)
    subgroup_size: int = field(repr=False)
    min_binding_alignment: int = field(repr=False)
    max_queue_priority: int = field(repr=False)
    attributes: dict[str, int] = field(repr=False, hash=False)
    uuid: str = field(repr=False)
    pci_address: str = field(repr=False)
    ptx_target: int = field(repr=False)
    matrix_shapes: tuple[MatrixShape, ...] = field(repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class MemoryBudget:
    """A device's memory at one moment.

    `used_bytes` is held by this `Device`. `idle_bytes` is freed and kept for reuse until
    `Device.trim`, and counts among `available_bytes`.
    """

    total_bytes: int
    available_bytes: int
    used_bytes: int
    idle_bytes: int


@dataclass(frozen=True, slots=True, kw_only=True)
class DiskCacheInfo:
    """The disk cache of compiled kernels. `folder` is None if it is off."""

    folder: Path | None
    budget_bytes: int
    entries: int
    nbytes: int
