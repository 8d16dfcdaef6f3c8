"""The stored form of programs and plans. Every later release must read what this one writes.

A pickle calls `davit._stored.load(kind, version, fields)`, so that name never changes. `fields` is
a dict of built-in values alone, and no class of the package is named. A change to any kind's fields
takes a new version, and a reader for the old. tests/stored/ holds frozen pickles of each version.
"""

from collections.abc import Callable
from typing import Any, TypeVar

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
    return load, (kind, VERSION, fields)


def load(kind: str, version: int, fields: Fields) -> object:
    if version > VERSION or kind not in _readers:
        raise Error(
            f"this {kind} was pickled by a newer Davit, in format {version}; this one reads up to "
            f"format {VERSION}. Upgrade Davit, or make the {kind} again.",
            Code.FAILED_PRECONDITION,
        )
    return _readers[kind](fields)
