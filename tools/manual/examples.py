"""Runs the fenced blocks of pages on `null`, each page in a folder of its own."""

import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from checks.tally import FAILED, PASSED, SKIPPED, Tally
from checks.workspace import JOBS, ROOT, CheckError
from manual import hosts
from manual.outcome import Outcome, Run, judge
from manual.pages import Block, Page
from manual.setting import CONTEXT, Setting

_KERNEL_SUFFIXES = {"glsl": ".comp", "hlsl": ".hlsl", "cuda": ".cu", "ptx": ".ptx"}
_OWN_COMMAND = re.compile(
    r"(?<![\w.=-])(davit-(?:conformance|differential)|davit [a-z]+) ([^#|\n]*)"
)
_OPTION = r"--(?!gtest_)[a-z][a-z-]*"
_FRAGMENTS = "fragments"


class PageRunner:
    def __init__(self, page: Page, setting: Setting, python: Path, fragments: Future[Run]) -> None:
        self._page = page
        self._setting = setting
        self._python = python
        self._fragments = fragments
        self._folder = setting.scratch / "pages" / page.stem
        self._runners: dict[str, Callable[[Block], Iterator[Outcome]]] = {
            "sh": self._shell,
            "console": self._console,
            "c": self._host,
            "cpp": self._host,
            "amber": self._case,
            **dict.fromkeys(_KERNEL_SUFFIXES, self._kernel),
        }

    def run(self) -> list[Outcome]:
        outcomes: list[Outcome] = []
        scripts = []
        try:
            self._prepare()
            for block in self._page.blocks:
                if block.skipped_commands and block.language != "sh":
                    raise CheckError(f"line {block.line}: only sh has commands to skip")
                if block.quotes:
                    outcomes.append(_check_quotation(block))
                elif reason := self._reason_to_skip(block):
                    outcomes.append(self._skip(block, reason))
                elif block.language == "python":
                    scripts.append(block)
                else:
                    outcomes += self._runners.get(block.language, self._inert)(block)
            outcomes += self._scripts(scripts)
        except CheckError as error:
            outcomes.append(Outcome(self._page.name, failure=str(error)))
        return outcomes

    def _prepare(self) -> None:
        shutil.copytree(ROOT / "examples", self._folder / "examples")
        shutil.copy(ROOT / "LICENSE", self._folder)
        for block in self._page.blocks:
            if block.file:
                self._save(block, "")
        context = CONTEXT / f"{self._page.stem}.sh"
        if context.exists() and not (run := self._sh(context.read_text())).succeeded:
            raise CheckError(f"{context} failed:\n{run.output}")

    def _save(self, block: Block, suffix: str) -> str:
        name = block.file or f"line_{block.line}{suffix}"
        (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self._folder / name).write_text(block.code)
        return name

    def _run(self, *command: str | Path) -> Run:
        return self._setting.run(*command, folder=self._folder)

    def _sh(self, script: str) -> Run:
        return self._setting.shell(script, self._folder)

    def _reason_to_skip(self, block: Block) -> str:
        needs = block.needs + (["the Python package"] if block.language == "python" else [])
        absent = [need for need in needs if not self._setting.has(need)]
        return block.skip or (f"needs {absent[0]}" if absent else "")

    def _skip(self, block: Block, reason: str) -> Outcome:
        """What cannot run must still compile, or at least parse."""
        run = Run(True, "")
        if block.language in ("c", "cpp"):
            run, _ = self._build(block)
        elif block.language == "sh":
            run = self._check_commands(block.code)
        elif block.language == "python":
            try:
                compile(block.code, block.place, "exec")
            except SyntaxError as error:
                run = Run(False, str(error))
        if not run.succeeded:
            return Outcome(block.place, failure=f"it is skipped, but could not run:\n{run.output}")
        return Outcome(block.place, skip=reason)

    def _check_commands(self, script: str) -> Run:
        """Checks the syntax, and that Davit's programs have the options that they are given."""
        for command, arguments in _OWN_COMMAND.findall(script.replace("\\\n", "")):
            known = re.findall(_OPTION, self._sh(f"{command} --help").output)
            own = arguments.partition(" -- ")[0]  # The rest is another program's.
            if unknown := [x for x in re.findall(_OPTION, own) if x not in known]:
                return Run(False, f"{command} has no option {unknown[0]}")
        return self._run("bash", "-nc", script)

    def _inert(self, block: Block) -> Iterator[Outcome]:
        if block.language != "text" and not block.file:
            problem = f'nothing runs the language "{block.language}"'
            yield Outcome(block.place, failure=f"{problem}; call it text, or mark it with a reason")

    def _shell(self, block: Block) -> Iterator[Outcome]:
        commands = re.findall(r"(?:.*\\\n)*.*\n", block.code)
        for text, reason in block.skipped_commands.items():
            others = [command for command in commands if text not in command]
            if others == commands:
                raise CheckError(f'line {block.line}: no command to skip has "{text}"')
            skipped = "".join(command for command in commands if text in command)
            commands = others
            yield self._skip(replace(block, code=skipped), reason)
        if script := "".join(commands):
            yield judge(replace(block, code=script), self._sh(script))

    def _console(self, block: Block) -> Iterator[Outcome]:
        command = re.compile(r"(?m)^\$ ((?:.*\\\n)*.*\n)")
        script = "".join(command.findall(block.code))
        yield judge(replace(block, output=command.sub("", block.code)), self._sh(script))

    def _build(self, block: Block) -> tuple[Run, list[str | Path]]:
        if not hosts.is_fragment(block):
            program = self._folder / f"line_{block.line}"
            return hosts.compile_program(self._setting, block, program), [program]
        run = self._fragments.result()
        summary = Run(run.succeeded, "See the failure of the C++ fragments.")
        return summary, [self._setting.scratch / _FRAGMENTS, block.place]

    def _host(self, block: Block) -> Iterator[Outcome]:
        build, command = self._build(block)
        if build.succeeded:
            yield judge(block, self._run(*command))
        else:
            yield Outcome(block.place, failure=f"it does not compile:\n{build.output}")

    def _kernel(self, block: Block) -> Iterator[Outcome]:
        name = self._save(block, _KERNEL_SUFFIXES[block.language])
        yield judge(block, self._sh(f"davit plan {shlex.quote(name)}"))

    def _case(self, block: Block) -> Iterator[Outcome]:
        name = shlex.quote(self._save(block, ".amber"))
        yield judge(block, self._sh(f"davit-conformance --backend null {name}"))

    def _scripts(self, blocks: list[Block]) -> Iterator[Outcome]:
        if not blocks:
            return
        files = [self._folder / f"{self._page.stem}.md:{block.line}" for block in blocks]
        for block, file in zip(blocks, files, strict=True):
            file.write_text("\n" * block.line + block.code)
        context = CONTEXT / f"{self._page.stem}.py"
        first = [shutil.copy(context, self._folder / "context")] if context.exists() else []
        whole = self._run(self._python, "-u", CONTEXT.parent / "interpreter.py", *first, *files)
        if first and not Path(f"{first[0]}.ok").exists():
            raise CheckError(f"{context} failed:\n{_read(f'{first[0]}.trace')}")
        for block, file in zip(blocks, files, strict=True):
            trace = "" if block.fails else _read(f"{file}.trace")
            yield judge(block, Run(Path(f"{file}.ok").exists(), _read(f"{file}.out") + trace))
        if not whole.succeeded:
            raise CheckError(f"Python did not end cleanly:\n{whole.output}")


def _check_quotation(block: Block) -> Outcome:
    if " ".join(block.code.split()) in " ".join(_read(str(ROOT / block.quotes)).split()):
        return Outcome(block.place)
    return Outcome(block.place, failure=f"{block.quotes} does not hold this text")


def _read(name: str) -> str:
    return Path(name).read_text(errors="replace") if Path(name).exists() else ""


def _has_fragments(page: Page) -> bool:
    return any(map(hosts.is_fragment, page.blocks))


def run_pages(
    pages: list[Page], tree: Path, variables: dict[str, str], python: Path = Path(sys.executable)
) -> list[Outcome]:
    """`variables` are added to the examples' environment, such as BUILD."""
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(JOBS) as pool:
        setting = Setting(tree, Path(scratch), variables)
        fragments: Future[Run] = Future()
        if any(map(_has_fragments, pages)):
            program = Path(scratch, _FRAGMENTS)
            fragments = pool.submit(hosts.compile_fragments, setting, pages, program)
        else:
            fragments.set_result(Run(True, ""))
        # Pages that must wait for the compiler come last.
        runners = [
            PageRunner(page, setting, python, fragments)
            for page in sorted(pages, key=_has_fragments)
            if page.blocks
        ]
        outcomes = [x for results in pool.map(PageRunner.run, runners) for x in results]
        if not fragments.result().succeeded:
            outcomes.append(Outcome("the C++ fragments", failure=fragments.result().output))
        return outcomes


def report(outcomes: list[Outcome]) -> Tally:
    tally = Tally()
    for outcome in sorted(outcomes, key=lambda outcome: bool(outcome.failure)):
        if outcome.failure:
            print(f"{outcome.place}: {outcome.failure.rstrip()}")
        elif outcome.skip:
            print(f"  skipped {outcome.place}: {outcome.skip}")
        tally += FAILED if outcome.failure else SKIPPED if outcome.skip else PASSED
    return tally
