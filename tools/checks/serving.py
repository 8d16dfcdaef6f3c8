"""Runs `davit serve` for a check."""

import contextlib
import re
import select
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from checks.workspace import CheckError

_START_LIMIT_S = 120


@contextlib.contextmanager
def null_server(davit: Path) -> Iterator[str]:
    """Serves `null` on a free port of loopback, with no variable set. Gives the backend's name."""
    command = [str(davit), "serve", "--backend", "null", "--listen", "127.0.0.1:0"]
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, env={}, stdout=subprocess.PIPE, stderr=log, text=True) as server,
    ):
        try:
            assert server.stdout
            has_spoken, _, _ = select.select([server.stdout], [], [], _START_LIMIT_S)
            ready = re.match(r"listening on (\S+)", server.stdout.readline() if has_spoken else "")
            if not ready:
                log.seek(0)
                raise CheckError(f"{log.read()}{davit} serve did not start.")
            yield f"remote:{ready[1]}"
        finally:
            server.terminate()
