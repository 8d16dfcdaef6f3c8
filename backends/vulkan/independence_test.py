"""independence_test.py NM PLUGIN: the plugin holds nothing of the compiler, and links no loader."""

import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
ALLOWED = ("backends/vulkan/", "backends/common/", "base/")


def included_from(sources: list[Path]) -> set[str]:
    """The project's files that the sources reach, through includes and each header's .cc."""
    found: set[str] = set()
    while sources:
        path = sources.pop()
        if not path.is_file() or (name := path.relative_to(ROOT).as_posix()) in found:
            continue
        found.add(name)
        sources.append(path.with_suffix(".cc"))
        sources += [ROOT / each for each in re.findall(r'#include "(.+?)"', path.read_text())]
    return found


def main(nm: str, plugin: str) -> int:
    files = included_from([HERE / "plugin.cc"])
    problems = [f"it includes {name}" for name in sorted(files) if not name.startswith(ALLOWED)]
    symbols = subprocess.check_output([nm, "--demangle", plugin], text=True)
    for line in symbols.splitlines():
        if re.search(r"davit::(compiler|ir|spirv|math|null|cuda)::|spvtools::| U vk[A-Z]", line):
            problems.append(f"it links {line}")
    if "davit::vulkan::" not in symbols or "backends/common/plugin.cc" not in files:
        problems.append("this test cannot see into the plugin")
    print("\n".join(problems))
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
