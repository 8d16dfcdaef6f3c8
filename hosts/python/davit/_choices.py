"""Arguments that name one of a few things."""

from collections.abc import Mapping
from typing import TypeVar

_T = TypeVar("_T")


def choose(what: str, given: object, choices: Mapping[str, _T]) -> _T:
    if isinstance(given, str) and given in choices:
        return choices[given]
    raise ValueError(f"{what} must be one of {', '.join(map(repr, choices))}; not {given!r}")
