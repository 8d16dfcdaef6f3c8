"""The steps that check the README and docs/. As a program, it runs some pages on a given tree."""

import argparse
import sys
import tempfile
from pathlib import Path

from checks.builds import RELEASE
from checks.staging import stage
from checks.tally import FAILED, PASSED, Tally
from checks.workspace import ROOT, VENV, CheckError
from manual import examples, links, pages, reference

# What examples run from the build folder.
_UNINSTALLED = ("components", "compile-scaling")
_CONDA = ROOT / ".cache/conda"


def _count(problems: list[str]) -> Tally:
    for problem in problems:
        print(problem)
    return FAILED if problems else PASSED


def references() -> Tally:
    """the docs' links resolve, and the reference pages name what the headers declare"""
    tally = _count(links.problems(pages.read_all(), ROOT))
    for name, headers in reference.HEADERS_OF_PAGE.items():
        tally += _count(reference.problems(pages.read(ROOT / name), reference.declared(headers)))
    return tally


def _run(chosen: list[pages.Page], tree: Path, build: Path | None) -> Tally:
    variables = {"BUILD": str(build or "")}
    if (lavapipe := _CONDA / "lavapipe/lib/manifest.json").exists():
        variables |= {"VK_DRIVER_FILES": str(lavapipe), "VK_ICD_FILENAMES": str(lavapipe)}
    return examples.report(examples.run_pages(chosen, tree, variables, VENV / "bin/python"))


def run_examples() -> Tally:
    """the examples of the README and the docs, on null"""
    with tempfile.TemporaryDirectory() as tree:
        stage(Path(tree))
        targets = [t for t in RELEASE.introspect("targets") if t["name"] in _UNINSTALLED]
        RELEASE.compile("build.ninja", *RELEASE.outputs(targets))
        return _run(pages.read_all(), Path(tree), RELEASE.folder)


def main() -> int:
    parser = argparse.ArgumentParser(description="Runs the examples of the docs on null.")
    parser.add_argument("tree", type=Path, help="an installed tree, as from tools/stage")
    parser.add_argument("pages", type=Path, nargs="*", help="all of them, if none is named")
    parser.add_argument("--build", type=Path, help="a build folder, for examples that need one")
    options = parser.parse_args()
    if not (options.tree / "bin/davit").exists():
        parser.error(f"{options.tree} has no bin/davit; make a tree with tools/stage")
    try:
        chosen = [pages.read(path.resolve()) for path in options.pages] or pages.read_all()
        tally = _run(chosen, options.tree.resolve(), options.build and options.build.resolve())
    except (CheckError, OSError, ValueError) as error:
        sys.exit(str(error))
    print(tally)
    return 1 if tally.failed else 0


if __name__ == "__main__":
    sys.exit(main())
