"""Writes the C source of a library that has the functions of others, and aborts in each.

Preloaded, it stands for a host that links another release of them.

    make_decoys.py NM OUTPUT LIBRARY...
"""

import re
import subprocess
import sys
from pathlib import Path

# A library also exports the templates that it took from these, which are not its own to vary.
BORROWED = re.compile(r"_ZZ?N?K?(S[a-z]|4absl|9__gnu_cxx)|_Z(nw|na|dl|da)|_init$|_fini$")
DECOY = """\
#include <stdio.h>
#include <stdlib.h>

void Decoy(void) {
  fputs("a decoy was called\\n", stderr);
  abort();
}
"""


def main() -> None:
    nm, output, *libraries = sys.argv[1:]
    listing = subprocess.check_output([nm, "--dynamic", "--defined-only", *libraries], text=True)
    functions = sorted(set(re.findall(r"(?m)^\w+ [TW] (\w+)", listing)))
    names = [name for name in functions if not BORROWED.match(name)]
    aliases = [f'__asm__(".globl {name}; .set {name}, Decoy");\n' for name in names]
    Path(output).write_text(DECOY + "".join(aliases))


if __name__ == "__main__":
    main()
