"""All that a pipeline is made from, in the form that the compiled module reads."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from davit import _core

if TYPE_CHECKING:
    from davit._plan import Plan

# A number, several numbers for a vector, or the bytes of a struct.
ConstantValue: TypeAlias = "float | np.generic | Sequence[float] | np.ndarray[Any, Any] | bytes"
Constants: TypeAlias = (
    Mapping[str, ConstantValue] | Mapping[int, ConstantValue] | Mapping[str | int, ConstantValue]
)

# With their numbers in the C ABI.
OUTPUT_CACHE_MODES = {"auto": 0, "off": 1, "verify": 2}


@dataclass(frozen=True, slots=True, kw_only=True)
class Recipe:
    program: _core.Program
    entry_point: str = ""
    constants: Mapping[str | int, bytes | list[float]] = field(default_factory=dict)
    plan: Plan | None = None
    links: Sequence[_core.Program] = ()
    unchecked: bool = False
    fast_math: bool = False
    pure: bool = False
    output_cache: int = 0
    output_cache_entries: int = 0
    output_cache_bytes: int = 0
    sibling: _core.Pipeline | None = None


def plain_constants(constants: Constants | None) -> dict[str | int, bytes | list[float]]:
    if constants is None:
        return {}
    if not isinstance(constants, Mapping):
        raise TypeError(f"constants must be a dict, not {type(constants).__name__}")
    return {key: _plain_value(key, value) for key, value in constants.items()}


def size_or_default(what: str, size: int | None) -> int:
    """In C, zero takes the default, which no one who writes 0 here would mean."""
    if size == 0:
        raise ValueError(f"{what} must be at least 1, or None for the default")
    return 0 if size is None else size


def _plain_value(key: object, value: object) -> bytes | list[float]:
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tobytes() if value.dtype.kind == "V" else value.tolist()
    if isinstance(value, (bytes, bytearray)):
        return bytes(value)
    numbers = value if isinstance(value, (list, tuple)) else [value]
    return [_plain_number(key, number) for number in numbers]


def _plain_number(key: object, number: object) -> float:
    if isinstance(number, np.generic):
        number = number.item()
    if isinstance(number, float):
        return float(number)
    if not isinstance(number, int):
        raise TypeError(f"constant {key!r} must be a number, not {type(number).__name__}")
    if not -(2**63) <= number < 2**64:
        raise ValueError(f"constant {key!r} is {number}, which does not fit 64 bits")
    return int(number)
