#!/usr/bin/env python3
"""embed_kernels.py OUTPUT FILE...: writes the C++ source that defines embedded.h's function."""

import sys
from pathlib import Path

BYTES_PER_LINE = 32


def literal(data: bytes) -> str:
    lines = (data[at : at + BYTES_PER_LINE] for at in range(0, len(data), BYTES_PER_LINE))
    return "\n".join('"' + "".join(f"\\{byte:o}" for byte in line) + '"' for line in lines)


def main(output: str, *files: str) -> None:
    with open(output, "w", encoding="ascii") as source:
        source.write('#include "tools/davit/bench/embedded.h"\n')
        source.write("std::string_view davit::cli::EmbeddedFile(std::string_view name) {\n")
        for file in map(Path, files):
            source.write(f'if (name == "{file.name}") {{\n')
            source.write(
                f"alignas(16) static const char kData[] =\n{literal(file.read_bytes())};\n"
            )
            source.write("return {kData, sizeof(kData) - 1};\n}\n")
        source.write("return {};\n}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
