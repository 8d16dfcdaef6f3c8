"""The stored form of programs and plans. Every later release must read what this one writes.

A pickle calls `davit._stored.load(kind, version, fields)`, so that name never changes. `fields` is
a dict of built-in values alone, and no class of the package is named. A change to any kind's fields
takes a new version, and a reader for the old. tests/stored/ holds frozen pickles of each version.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from davit._errors import Code, Error

VERSION = 1

Fields = dict[str, Any]
_Reader = TypeVar("_Reader", bound=Callable[[Fields], object])
_readers: dict[str, Callable[[Fields], object]] = {}


def reader_of(kind: str) -> Callable[[_Reader], _Reader]:
    def register(reader: _Reader) -> _Reader:
        _readers[kind] = reader
        return reader

    return register


def reduced(kind: str, fields: Fields) -> tuple[Any, ...]:
    """What `__reduce__` returns."""
    return load, (kind, VERSION, _built_in(fields))


def load(kind: str, version: int, fields: Fields) -> object:
    if type(version) is not int or version < 1 or not isinstance(kind, str):
        raise _damaged("object", f"its kind is {kind!r}, and its format {version!r}")
    if version > VERSION or kind not in _readers:
        known = f"reads up to format {VERSION}" if version > VERSION else "has no such kind"
        raise Error(
            f"this {kind} was pickled by a newer Davit, in format {version}; this one {known}. "
            f"Upgrade Davit, or make the {kind} again.",
            Code.FAILED_PRECONDITION,
        )
    try:
        return _readers[kind](fields)
    except KeyError as absence:
        raise _damaged(kind, f"it has no field {absence}") from None
    except (TypeError, ValueError) as error:
        raise _damaged(kind, str(error)) from error


def _damaged(kind: str, cause: str) -> Error:
    return Error(f"a pickled {kind} is damaged: {cause}. Make it again.", Code.DATA_LOSS)


def _built_in(value: Any) -> Any:
    """A plan that is written by hand may hold NumPy's scalars, whose pickles name its internals."""
    if isinstance(value, dict):
        return {name: _built_in(each) for name, each in value.items()}
    if isinstance(value, tuple):
        return tuple(_built_in(each) for each in value)
    return value.item() if isinstance(value, np.generic) else value
