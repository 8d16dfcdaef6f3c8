"""Keeps a backend in a child process, which has its own driver and settings, and may abort."""

import argparse
import contextlib
import os
import pickle
import select
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ggml_graphs.library import DEFAULT_FOLDER, FILES, GgmlError

_SHOWN_LINES = 12


def _library_folder(text: str) -> Path:
    for name in FILES:
        if not Path(text, name).exists():
            raise argparse.ArgumentTypeError(f"{text} has no {name}. Run: tools/fetch-conda llama")
    return Path(text).resolve()


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def add_common_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("patterns", nargs="*", metavar="GRAPH", help="such as layer or '*/q4_K'")
    parser.add_argument("--list", action="store_true", help="name the graphs, and run none")
    parser.add_argument(
        "--libraries",
        type=_library_folder,
        default=os.environ.get("DAVIT_GGML_LIBRARIES", str(DEFAULT_FOLDER)),
        metavar="FOLDER",
        help="ggml's; by default DAVIT_GGML_LIBRARIES, or else those of tools/fetch-conda",
    )
    parser.add_argument(
        "--timeout", type=positive, default=120, metavar="SECONDS", help="for a step of one graph"
    )


class Worker:
    """Calls a Server. One that has died is replaced at the next call.

    `launcher` comes before the child's command. With `cpu_threads`, the backend is the CPU's.
    """

    def __init__(
        self, options: argparse.Namespace, launcher: Sequence[str] = (), cpu_threads: int = 0
    ) -> None:
        server = [sys.executable, "-m", "ggml_graphs.server", str(options.libraries)]
        self._command = [*launcher, *server]
        self._timeout: int = options.timeout
        self._opening = ("use_cpu", cpu_threads) if cpu_threads else ("use_vulkan",)
        self._child: subprocess.Popen[bytes] | None = None
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 - close() closes it.

    def start(self) -> str:
        """Gives the name of the device."""
        settings = {"PYTHONPATH": str(Path(__file__).resolve().parents[1])}
        # numpy's threads would spin beside those that are timed.
        settings["OPENBLAS_NUM_THREADS"] = "1"
        # ggml would bury the reason for an abort under a debugger's output.
        settings["GGML_NO_BACKTRACE"] = "1"
        try:
            self._child = subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                env=os.environ | settings,
            )
        except OSError as error:
            raise GgmlError(f"cannot run {self._command[0]}: {error.strerror}") from None
        return str(self.call(*self._opening))

    def call(self, method: str, *arguments: object) -> Any:
        if self._child is None:
            self.start()
        child = self._child
        assert child and child.stdin and child.stdout
        try:
            pickle.dump((method, arguments), child.stdin)
            child.stdin.flush()
            if not select.select([child.stdout], [], [], self._timeout)[0]:
                child.kill()
                raise self._failure(f"gave no answer in {self._timeout} s")
            answer = pickle.load(child.stdout)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            raise self._failure(f"ended with the status {child.wait()}") from None
        if isinstance(answer, GgmlError):
            raise answer
        return answer

    def take_log(self) -> str:
        """What the child has printed since this was last called."""
        self._log.seek(0)
        text = self._log.read().decode(errors="replace")
        self._log.truncate(0)
        return text

    def _end_child(self) -> int:
        child, self._child = self._child, None
        if child is None:
            return 0
        with contextlib.suppress(BrokenPipeError), child:
            try:
                child.communicate(timeout=self._timeout)
            except subprocess.TimeoutExpired:
                child.kill()
        return child.wait()

    def _failure(self, event: str) -> GgmlError:
        self._end_child()
        lines = self.take_log().splitlines()
        return GgmlError("\n  ".join([f"ggml's process {event}", *lines[-_SHOWN_LINES:]]))

    def close(self) -> None:
        with self._log:
            if status := self._end_child():
                raise self._failure(f"closed its backend with the status {status}")
