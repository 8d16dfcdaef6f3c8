#!/usr/bin/env python3
"""embed.py OUTPUT DEPFILE ROOT FOLDER...: writes the C++ that defines EmbeddedFiles().

The depfile names the folders as well as their files, so adding a case rebuilds the program.
"""

import pathlib
import sys


def literal(data: bytes) -> str:
    escaped = "".join(chr(b) if 32 <= b < 127 and b not in b'"\\?' else f"\\{b:03o}" for b in data)
    return f'{{"{escaped}", {len(data)}}}'


def main(output: str, depfile: str, root: str, *names: str) -> None:
    folders = [pathlib.Path(root, name) for name in names]
    files = sorted(
        path
        for folder in folders
        for path in folder.iterdir()
        if path.suffix in (".amber", ".comp", ".cu", ".hlsl", ".ptx", ".spvasm")
    )
    rows = "".join(
        f'      {{"{path.relative_to(root)}", {literal(path.read_bytes())}}},\n' for path in files
    )
    pathlib.Path(output).write_text(
        '#include "conformance/embedded.h"\n\n'
        "std::span<const davit::conformance::EmbeddedFile> davit::conformance::EmbeddedFiles() {\n"
        f"  static constexpr EmbeddedFile kFiles[] = {{\n{rows}  }};\n"
        "  return kFiles;\n"
        "}\n"
    )
    inputs = " ".join(str(path).replace(" ", "\\ ") for path in folders + files)
    pathlib.Path(depfile).write_text(f"{output}: {inputs}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
