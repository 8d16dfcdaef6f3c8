"""Compares a reference page with the headers that it describes.

A table's first column names what the headers declare. If that column is headed by a type, it names
the type's members; so does a column headed Members, Fields or Values, for the type in its row.
"""

import re
from collections.abc import Iterator

from checks.workspace import ROOT
from manual.declarations import public_names
from manual.pages import Page

HEADERS_OF_PAGE = {"docs/abi-reference.md": "*.h", "docs/cpp-reference.md": "*.hpp"}
_MEMBER_COLUMNS = ("Members", "Fields", "Values")
# Every descriptor starts with the first, and the second is padding.
_UNLISTED_FIELDS = re.compile(r"Davit\w+::(size|reserved)")


def declared(pattern: str) -> set[str]:
    headers = (ROOT / "driver_api/include").rglob(pattern)
    return {name for path in headers for name in public_names(path.read_text())}


def _names_in(cell: str) -> list[str]:
    spans = re.findall(r"`([^`]+)`", cell)
    return [re.split(r"[(<]", span)[0] for span in spans]


def _listed(page: Page) -> Iterator[tuple[int, str]]:
    headings: list[str] = []
    for number, line in page.prose:
        cells = [cell.strip() for cell in line.split("|")[1:-1]] if line.startswith("|") else []
        if not cells or not headings:
            headings = cells
            continue
        owner = "".join(_names_in(headings[0]))
        if owner and not cells[0].strip("-"):
            yield number - 1, owner
        names = _names_in(cells[0])
        yield from ((number, f"{owner}::{x}" if owner else x) for x in names)
        for heading, cell in zip(headings, cells, strict=False):
            if heading in _MEMBER_COLUMNS:
                yield from ((number, f"{x}::{member}") for x in names for member in _names_in(cell))


def problems(page: Page, names: set[str]) -> list[str]:
    listed = list(_listed(page))
    missing = names - {name for _, name in listed}
    return [
        *(f"{page.name}:{line}: no header declares {x}" for line, x in listed if x not in names),
        *(f"{page.name} lacks {x}" for x in sorted(missing) if not _UNLISTED_FIELDS.fullmatch(x)),
    ]
