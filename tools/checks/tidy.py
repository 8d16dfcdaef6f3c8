"""clang-tidy on the unity files, skipping those whose inputs it has already found clean."""

import functools
import hashlib
import json
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from checks.builds import ASAN
from checks.tally import FAILED, PASSED, SKIPPED, Tally
from checks.workspace import CACHE, JOBS, ROOT, CheckError, attempt, project_files, run

_SUFFIXES = (".c", ".cc", ".h", ".hpp")
_TIDY = "clang-tidy-19"
_CLEAN = CACHE / "tidy"


@dataclass(frozen=True)
class _Unit:
    source: str
    compiler: str
    flags: tuple[str, ...]

    def inputs(self) -> list[Path]:
        rule = run(self.compiler, *self.flags, "-M", "-MT", "_", self.source, cwd=ASAN.folder)
        names = re.findall(r"(?:\\ |\S)+", rule.replace("\\\n", " "))[1:]
        return [(ASAN.folder / name.replace("\\ ", " ")).resolve() for name in names]


def _parse_unit(entry: dict[str, str]) -> _Unit:
    _ccache, compiler, *words = shlex.split(entry["command"])
    # Meson ends a command with the outputs: -MD -MQ ... -o ... -c ...
    return _Unit(entry["file"], compiler, tuple(words[: words.index("-MD")]))


def _portable(text: bytes) -> bytes:
    return text.replace(bytes(ROOT), b"")


@functools.cache
def _digest(path: Path) -> bytes:
    return hashlib.sha256(_portable(bytes(path) + b"\0" + path.read_bytes())).digest()


def _lint(unit: _Unit, setting: bytes) -> tuple[list[Path], str]:
    """Returns what the unit reads, and its findings."""
    inputs = unit.inputs()
    key = hashlib.sha256(setting + _portable("\0".join(unit.flags).encode()))
    for path in inputs:
        key.update(_digest(path))
    mark = _CLEAN / key.hexdigest()
    if mark.exists():
        return inputs, ""
    result = attempt(_TIDY, "--quiet", unit.source, "--", *unit.flags, cwd=ASAN.folder)
    if result.returncode != 0:
        return inputs, result.stdout or f"{_TIDY} failed on {unit.source}"
    mark.touch()
    return inputs, ""


def _units() -> list[_Unit]:
    ASAN.configure()
    generated = ASAN.outputs([t for t in ASAN.introspect("targets") if t["type"] == "custom"])
    ASAN.compile("build.ninja", *[p for p in generated if p.suffix in (*_SUFFIXES, ".inc")])
    entries = json.loads((ASAN.folder / "compile_commands.json").read_text())
    units = [_parse_unit(e) for e in entries if not e["output"].startswith("subprojects/")]
    if not units:
        raise CheckError("There is nothing to lint.")
    return units


def clang_tidy() -> Tally:
    """clang-tidy on all C and C++, tests too"""
    units = _units()
    _CLEAN.mkdir(parents=True, exist_ok=True)
    configuration = [Path(__file__), *(p for p in project_files("") if p.name == ".clang-tidy")]
    setting = run(_TIDY, "--version").encode() + b"".join(map(_digest, configuration))

    tally = Tally()
    unseen = set(project_files(*_SUFFIXES))
    shown: set[str] = set()
    with ThreadPoolExecutor(JOBS) as pool:
        for inputs, findings in pool.map(lambda unit: _lint(unit, setting), units):
            unseen -= set(inputs)
            tally += FAILED if findings else PASSED
            _print_new(findings, shown)
    for path in sorted(unseen):
        print(f"  skipped: {path.relative_to(ROOT)}, which this build does not compile")
        tally += SKIPPED
    return tally


def _print_new(findings: str, shown: set[str]) -> None:
    """A finding in a header comes from every unit that includes it, and is printed once."""
    text = re.sub(r"(?m)^\d+ (warning|error)s? .*generated\.\n", "", findings)
    text = text.replace(f"{ASAN.folder}/", "").replace("../../", "")
    for finding in re.split(r"(?m)^(?=\S+:\d+:\d+: (?:error|warning):)", text):
        if finding not in shown:
            shown.add(finding)
            print(finding, end="")
