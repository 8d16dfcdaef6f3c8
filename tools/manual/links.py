"""Finds the links that lead nowhere, and the pages that no link leads to."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from manual.pages import Page


def _targets(page: Page) -> Iterator[tuple[int, str]]:
    for number, line in page.prose:
        for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", line)):
            if not re.match(r"[a-z]+:", target):
                yield number, target


def problems(pages: list[Page], root: Path) -> list[str]:
    anchors = {page.name: page.anchors for page in pages}
    unreached = set(anchors) - {"README.md"}
    found = []
    for page in pages:
        for number, target in _targets(page):
            file, _, anchor = target.partition("#")
            name = os.path.normpath(Path(page.name).parent / file) if file else page.name
            if name != page.name:
                unreached.discard(name)
            if name not in anchors and not (root / name).exists():
                found.append(f"{page.name}:{number}: there is no file {name}")
            elif anchor and name in anchors and anchor not in anchors[name]:
                found.append(f"{page.name}:{number}: {name} has no heading #{anchor}")
    return found + [f"{name}: no other page links to it" for name in sorted(unreached)]
