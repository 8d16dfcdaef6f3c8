"""Runs compute kernels in GLSL, HLSL, SPIR-V, CUDA C++ or PTX, on a GPU or on the CPU."""

from davit import _core
from davit._core import Buffer
from davit._errors import Code, Error

__version__: str = _core.version

__all__ = [
    "Buffer",
    "Code",
    "Error",
]
