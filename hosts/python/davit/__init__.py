"""Runs compute kernels in GLSL, HLSL, SPIR-V, CUDA C++ or PTX, on a GPU or on the CPU.

    saxpy = davit.open().kernel("saxpy.comp")
    result = saxpy(x=x, y=y, a=2)

Start with `open`, `Device.kernel` and `Kernel`.
"""

from davit import _core
from davit._array import Array
from davit._backend import Backend, backends, devices, open
from davit._caches import clear_disk_cache, disk_cache_info, program_counters
from davit._checker import Check, CheckError, CheckFinding, CheckSite
from davit._commands import CommandList, PreparedList
from davit._core import Buffer, Ticket
from davit._device import Device
from davit._errors import Code, Error
from davit._infos import DeviceInfo, DiskCacheInfo, MatrixShape, MemoryBudget
from davit._kernel import Kernel, Launch
from davit._plan import Binding, Parameter, Plan
from davit._program import Constant, Program, Variable
from davit._queue import Queue
from davit._reports import LintError, LintFinding, Report
from davit._signature import Outputs

__version__: str = _core.version

Buffer.__module__ = Ticket.__module__ = __name__

__all__ = [
    "Array",
    "Backend",
    "Binding",
    "Buffer",
    "Check",
    "CheckError",
    "CheckFinding",
    "CheckSite",
    "Code",
    "CommandList",
    "Constant",
    "Device",
    "DeviceInfo",
    "DiskCacheInfo",
    "Error",
    "Kernel",
    "Launch",
    "LintError",
    "LintFinding",
    "MatrixShape",
    "MemoryBudget",
    "Outputs",
    "Parameter",
    "Plan",
    "PreparedList",
    "Program",
    "Queue",
    "Report",
    "Ticket",
    "Variable",
    "backends",
    "clear_disk_cache",
    "devices",
    "disk_cache_info",
    "open",
    "program_counters",
]
