"""DLPack's structs in ctypes, and a producer that exports whatever it is told to."""

import ctypes
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64
from ctypes import c_void_p as pointer
from typing import Any

CPU, CUDA, ROCM = 1, 2, 10
READ_ONLY, IS_COPIED = 1, 2

Deleter = ctypes.CFUNCTYPE(None, pointer)


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", pointer),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class Legacy(ctypes.Structure):
    _fields_ = (("tensor", Tensor), ("context", pointer), ("deleter", Deleter))


class Versioned(ctypes.Structure):
    _fields_ = (
        ("major", c_uint32),
        ("minor", c_uint32),
        ("context", pointer),
        ("deleter", Deleter),
        ("flags", c_uint64),
        ("tensor", Tensor),
    )


def _python(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))


new_capsule = _python("PyCapsule_New", ctypes.py_object, pointer, c_char_p, pointer)
_capsule_pointer = _python("PyCapsule_GetPointer", pointer, ctypes.py_object, c_char_p)
_rename_capsule = _python("PyCapsule_SetName", ctypes.c_int, ctypes.py_object, c_char_p)

# A capsule points to its name.
_NAMES = {Legacy: b"dltensor", Versioned: b"dltensor_versioned"}
_USED_NAMES = {Legacy: b"used_dltensor", Versioned: b"used_dltensor_versioned"}


def take(capsule: object, kind: Any) -> Any:
    """Consumes a capsule. The caller calls the deleter."""
    managed = kind.from_address(_capsule_pointer(capsule, _NAMES[kind]))
    _rename_capsule(capsule, _USED_NAMES[kind])
    return managed


class Producer:
    """Of float32. Its capsules own nothing, so it must outlive them."""

    def __init__(
        self,
        address: int,
        shape: Sequence[int],
        *,
        device: tuple[int, int] = (CPU, 0),
        strides: Sequence[int] | None = None,
        byte_offset: int = 0,
        flags: int = 0,
        major: int | None = 1,
    ) -> None:
        lengths = c_int64 * len(shape)
        steps = None if strides is None else lengths(*strides)
        self.tensor = Tensor(
            address, *device, len(shape), 2, 32, 1, lengths(*shape), steps, byte_offset
        )
        self.managed: Any = Legacy(tensor=self.tensor)
        if major is not None:
            self.managed = Versioned(major=major, flags=flags, tensor=self.tensor)
        self.streams: list[int | None] = []

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.tensor.device_type, self.tensor.device_id

    def __dlpack__(self, *, stream: int | None = None, **newer: object) -> object:
        if newer and isinstance(self.managed, Legacy):
            raise TypeError("unexpected keyword")
        self.streams.append(stream)
        return new_capsule(ctypes.addressof(self.managed), _NAMES[type(self.managed)], None)
