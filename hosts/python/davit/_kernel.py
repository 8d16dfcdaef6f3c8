"""A kernel that is compiled for one device."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from davit import _core

if TYPE_CHECKING:
    from davit._device import Device
    from davit._program import Program


class Launch:
    _record: Any

    def __init__(self, device: Device, pipeline: _core.Pipeline, program: Program) -> None:
        self.device = device
        self.program = program
        self.plan = pipeline.plan()
        self._pipeline = pipeline


class Kernel(Launch):
    """A kernel that is compiled for one device. `Device.kernel` gives one."""
