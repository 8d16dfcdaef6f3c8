"""Lists the public names that a C or C++ header declares, with members as `Type::member`.

It relies on clang-format, which puts `template` and `requires` clauses on lines of their own.
"""

import re
from collections.abc import Iterator

_COMMENT_OR_LITERAL = re.compile(r"""//.*|"(?:\\.|[^"\\\n])*"|(?<!\w)'(?:\\.|[^'\\])'""")
_CLAUSE = re.compile(r"(?m)^ *(?:template <.*>$|requires\b.*(?:\n {8,}.*)*)")
_DIRECTIVE = re.compile(r"(?m)^#(?:.*\\\n)*.*")
_TYPE = re.compile(r"(?:typedef )?(struct|class|enum(?: class)?) (\w+)(?: :.*)?")


def _statements(text: str) -> Iterator[tuple[str, str | None]]:
    """Gives each statement's text up to its `;` or `{`, and what its braces hold."""
    depth = start = opening = 0
    for match in re.finditer(r"[(){};]", text):
        if match[0] in "({":
            opening = opening if depth else match.start()
            depth += 1
        elif match[0] in ")}":
            depth -= 1
        if depth == 0 and match[0] == ";":
            yield " ".join(text[start : match.start()].split()), None
            start = match.end()
        elif depth == 0 and match[0] == "}":
            yield " ".join(text[start:opening].split()), text[opening + 1 : match.start()]
            start = match.end()


def _declared_name(head: str) -> str | None:
    """None for what declares nothing new, and for operators but the subscript."""
    if "operator[]" in head:
        return "operator[]"
    if re.search(r"^(,|friend |static_assert)|\boperator\b|~", head):
        return None
    if pointer := re.match(r"[^(=]*\(\*(\w+)\)\(", head):
        return pointer[1]
    name = re.search(r"([\w:]+)(?:\[\d+\])? *$", re.split(r"[(=]", head)[0])
    return name[1] if name and "::" not in name[1] else None


def _members(kind: str, body: str) -> Iterator[str]:
    if kind.startswith("enum"):
        yield from re.findall(r"(?:^|,)\s*(\w+)", body)
        return
    first = "private" if kind == "class" else "public"
    parts = [first, *re.split(r"(?m)^ (public|protected|private):", body)]
    for access, part in zip(parts[::2], parts[1::2], strict=True):
        if access == "public":
            yield from _names(part)


def _names(text: str) -> Iterator[str]:
    for head, body in _statements(text):
        if body is not None and re.match(r"namespace\b|extern$", head):
            if not head.endswith("detail"):
                yield from _names(body)
        elif body is not None and (match := _TYPE.fullmatch(head)):
            kind, name = match.groups()
            yield name
            yield from (f"{name}::{x}" for x in _members(kind, body) if x != name)
        elif declared := _declared_name(head):
            yield declared


def public_names(header: str) -> set[str]:
    text = _COMMENT_OR_LITERAL.sub("", header)
    macros = re.findall(r"(?m)^#define (\w+)", text)
    text = re.sub(r"\[\[\w+\]\]", "", _CLAUSE.sub("", _DIRECTIVE.sub("", text)))
    return {*_names(text), *(name for name in macros if not name.endswith("_"))}
