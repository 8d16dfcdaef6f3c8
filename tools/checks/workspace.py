"""Where the checks find their files, and how they run programs."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VENV = ROOT / ".cache/venv"
JOBS = int(os.environ.get("DAVIT_CHECK_JOBS") or len(os.sched_getaffinity(0)))

# Outside the checkout and keyed by content, so that it serves every clone.
CACHE = Path(
    os.environ.get("DAVIT_CHECK_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "davit-check"
).absolute()


class CheckError(Exception):
    """Ends a step as a failure. The message is all that the user needs to see."""


def attempt(
    *command: str | Path, cwd: Path = ROOT, env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Runs a program, with `env` added to the environment and both outputs in `stdout`."""
    return subprocess.run(
        command,
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )


def run(*command: str | Path, cwd: Path = ROOT, env: Mapping[str, str] | None = None) -> str:
    """Returns the output of a program that must succeed."""
    result = attempt(*command, cwd=cwd, env=env)
    if result.returncode != 0:
        raise CheckError(f"{result.stdout}{command[0]} exited with status {result.returncode}")
    return result.stdout


def project_files(*suffixes: str, interpreter: str | None = None) -> list[Path]:
    """Lists the files that git does not ignore, by suffix or by the name on their #! line."""
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    paths = [path for name in sorted(set(names)) if (path := ROOT / name).is_file()]
    return [path for path in paths if path.suffix in suffixes or _is_script(path, interpreter)]


def _is_script(path: Path, interpreter: str | None) -> bool:
    if interpreter is None or path.suffix:
        return False
    first_line = path.read_bytes().partition(b"\n")[0].strip()
    return first_line.startswith(b"#!") and first_line.endswith(interpreter.encode())
