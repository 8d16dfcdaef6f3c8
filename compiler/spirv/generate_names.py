#!/usr/bin/env python3
"""Writes the definitions of names.h from SPIRV-Headers' grammar.

Usage: generate_names.py spirv.core.grammar.json OUTPUT.cc
"""

import json
import sys
from collections.abc import Iterable
from pathlib import Path

ENUMERATIONS = ("BuiltIn", "Capability", "ExecutionMode", "StorageClass")


def lookup(
    function: str, enumeration: str, rows: Iterable[tuple[int, str]], unknown: str | None = None
) -> str:
    """A C++ function that maps numbers to text. The first of several aliases wins."""
    if unknown is None:
        unknown = f"an unknown {enumeration}"
    texts: dict[int, str] = {}
    for number, text in rows:
        texts.setdefault(number, text)
    cases = "".join(f'    case {number}: return "{text}";\n' for number, text in texts.items())
    return (
        f"const char* {function}(spv::{enumeration} value) {{\n"
        f"  switch (static_cast<unsigned>(value)) {{\n{cases}"
        f'    default: return "{unknown}";\n  }}\n}}\n\n'
    )


def main() -> None:
    grammar = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    instructions = grammar["instructions"]
    source = '#include "compiler/spirv/names.h"\n\nnamespace davit::spirv {\n\n'
    source += lookup("NameOf", "Op", ((row["opcode"], row["opname"]) for row in instructions))
    source += lookup("ClassOf", "Op", ((row["opcode"], row["class"]) for row in instructions))
    for kind in grammar["operand_kinds"]:
        if kind["kind"] in ENUMERATIONS:
            rows = ((int(row["value"]), row["enumerant"]) for row in kind["enumerants"])
            source += lookup("NameOf", kind["kind"], rows)
        if kind["kind"] == "Capability":
            offered = [row for row in kind["enumerants"] if row.get("extensions")]
            extensions = ((int(row["value"]), row["extensions"][0]) for row in offered)
            source += lookup("ExtensionOf", "Capability", extensions, unknown="")
    Path(sys.argv[2]).write_text(source + "}  // namespace davit::spirv\n", encoding="utf-8")


if __name__ == "__main__":
    main()
