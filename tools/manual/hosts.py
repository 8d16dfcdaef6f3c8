"""Compiles the blocks of C and C++.

A block with a `main` is a program. The other C++ blocks of all pages make one program, which runs
the block that its argument names. context/PAGE.cc.in
surrounds each with what it takes for granted:

    EXAMPLE(the_anchor_of_its_section) {    // Then the_anchor_of_its_section_2, and so on.
      auto device = davit::Device::open();
      BLOCK;
      EXPECT(what_the_page_claims);
    }
"""

import re
from collections import Counter
from pathlib import Path

from checks.workspace import CheckError
from manual.outcome import Run
from manual.pages import Block, Page
from manual.setting import CONTEXT, Setting

_COMPILERS = {"c": ("gcc", "-std=c11", "-xc"), "cpp": ("g++", "-std=c++20", "-xc++")}
_WARNINGS = ("-Wall", "-Wextra", "-Werror")
_INCLUDE = re.compile(r"(?m)^#include .*")


def is_fragment(block: Block) -> bool:
    is_program = re.search(r"(?m)^int main\(", block.code)
    return block.language == "cpp" and not is_program and not block.quotes


def _located(block: Block, code: str) -> str:
    return f'\n#line {block.line + 1} "{block.page}"\n{code}'


def _compile(setting: Setting, language: str, source: str, program: Path, *flags: str) -> Run:
    file = program.with_name(program.name + ".source")
    file.write_text(source)
    library = setting.tree / "lib"
    compiler = [*_COMPILERS[language], *_WARNINGS, *flags, f"-I{setting.tree}/include", "-I."]
    linking = [f"-L{library}", f"-Wl,-rpath,{library}", "-ldavit", "-pthread"]
    return setting.run(*compiler, file, "-o", program, *linking, folder=program.parent)


def compile_program(setting: Setting, block: Block, program: Path) -> Run:
    return _compile(setting, block.language, _located(block, block.code), program)


def _fragments_by_name(page: Page) -> dict[str, Block]:
    seen: Counter[str] = Counter()
    named = {}
    for block in filter(is_fragment, page.blocks):
        name = block.section.replace("-", "_")
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name}_{seen[name]}"] = block
    return named


def fragments_in_context(page: Page, context: str, context_name: str) -> str:
    """Gives the page's context with each fragment in its place."""
    fragments = _fragments_by_name(page)
    source = f'\n#line 1 "{context_name}"\n'
    block = None
    for number, line in enumerate(context.splitlines(), 1):
        if example := re.fullmatch(r"EXAMPLE\((\w+)\) \{", line):
            if block or example[1] not in fragments:
                problem = "the example above has no BLOCK" if block else "no block has this name"
                raise CheckError(f"{context_name}:{number}: {problem}")
            block = fragments.pop(example[1])
            source += f'EXAMPLE_AT("{block.place}", line_{block.line}) {{\n'
        elif block and line.strip() == "BLOCK;":
            source += _located(block, _INCLUDE.sub("", block.code))
            source += f'#line {number + 1} "{context_name}"\n'
            block = None
        else:
            source += line + "\n"
    if block:
        raise CheckError(f"{context_name}: the last example has no BLOCK")
    for block in fragments.values():
        code = _located(block, _INCLUDE.sub("", block.code))
        source += f'EXAMPLE_AT("{block.place}", line_{block.line}) {{{code}}}\n'
    return source


def compile_fragments(setting: Setting, pages: list[Page], program: Path) -> Run:
    fragments = [block for page in pages for block in page.blocks if is_fragment(block)]
    source = f'#include "{CONTEXT}/fragments.h.in"\n'
    source += "".join(f"{line}\n" for x in fragments for line in _INCLUDE.findall(x.code))
    for index, page in enumerate(pages):
        path = CONTEXT / f"{page.stem}.cc.in"
        context = path.read_text() if path.exists() else ""
        source += f"namespace page_{index} {{{fragments_in_context(page, context, str(path))}}}\n"
    source += "int main(int, char** arguments) { Examples().at(arguments[1])(); }\n"
    return _compile(setting, "cpp", source, program, "-Wno-unused")
