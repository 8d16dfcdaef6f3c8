"""Reads a Markdown page: its fenced blocks with their marks, its headings and its prose."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from checks.workspace import ROOT, CheckError

_FENCE = re.compile(r"( *)(`{3,}|~{3,}) *(\S*).*")
_MARK = re.compile(r" *<!-- *example: *(.*?) *--> *")
_HEADING = re.compile(r"#{1,6} +(.*)")


@dataclass
class Block:
    """A fenced block. docs/building.md tells what each mark means."""

    page: str
    line: int  # Of the opening fence.
    section: str  # The anchor of the heading above it.
    language: str
    code: str = ""
    file: str = ""
    quotes: str = ""  # A file of the checkout.
    skip: str = ""  # The reason.
    skipped_commands: dict[str, str] = field(default_factory=dict)  # Their text, and the reason.
    needs: list[str] = field(default_factory=list)
    fails: bool = False
    is_output: bool = False
    output: str | None = None  # All that it must print.

    @property
    def place(self) -> str:
        return f"{self.page}:{self.line}"

    def mark(self, text: str) -> None:
        if match := re.fullmatch(r'skip "(.+?)", (.+)', text):
            self.skipped_commands[match[1]] = match[2]
        elif match := re.fullmatch(r"skip, (.+)|(covered by .+)", text):
            self.skip = match[1] or match[2]
        elif match := re.fullmatch(r"file (\w[\w.-]*(?:/\w[\w.-]*)*)", text):
            self.file = match[1]
        elif match := re.fullmatch(r"from (\S+)", text):
            self.quotes = match[1]
        elif match := re.fullmatch(r"needs (.+)", text):
            self.needs += match[1].split(", ")
        elif text == "fails":
            self.fails = True
        elif text == "output":
            self.is_output = True
        else:
            raise CheckError(f'{self.place}: "{text}" is no mark; docs/building.md lists them')


@dataclass
class Page:
    name: str  # From the root of the checkout.
    blocks: list[Block] = field(default_factory=list)
    anchors: list[str] = field(default_factory=list)
    prose: list[tuple[int, str]] = field(default_factory=list)  # The other lines, numbered.

    @property
    def stem(self) -> str:
        return Path(self.name).stem

    def add_heading(self, title: str) -> None:
        """Gives it the anchor that GitHub would."""
        words = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", title).lower()
        anchor = first = re.sub(r"[^\w\- ]", "", words).replace(" ", "-")
        repeats = 0
        while anchor in self.anchors:
            repeats += 1
            anchor = f"{first}-{repeats}"
        self.anchors.append(anchor)

    def add_block(self, block: Block) -> None:
        if not block.is_output:
            self.blocks.append(block)
        elif self.blocks and self.blocks[-1].output is None:
            self.blocks[-1].output = block.code
        else:
            raise CheckError(f"{block.place}: this output follows no example")


def parse(name: str, text: str) -> Page:
    page = Page(name)
    marks: list[str] = []
    lines = enumerate([*text.splitlines(), "."], 1)
    for number, line in lines:
        if fence := _FENCE.fullmatch(line):
            block = Block(name, number, "".join(page.anchors[-1:]), fence[3])
            for _, inner in lines:
                if inner.strip() == fence[2]:
                    break
                block.code += inner.removeprefix(fence[1]) + "\n"
            else:
                raise CheckError(f"{block.place}: the block is never closed")
            while marks:
                block.mark(marks.pop(0))
            page.add_block(block)
        elif mark := _MARK.fullmatch(line):
            marks.append(mark[1])
        elif marks and line.strip():
            raise CheckError(f'{name}:{number}: no block follows the mark "{marks[0]}"')
        else:
            page.prose.append((number, line))
            if heading := _HEADING.fullmatch(line):
                page.add_heading(heading[1])
    return page


def read(path: Path) -> Page:
    return parse(str(path.relative_to(ROOT)), path.read_text())


def read_all() -> list[Page]:
    return [read(path) for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]]
