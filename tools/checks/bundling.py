"""Copies the remote backend's shared libraries into a tree, for a machine that lacks them.

Those are gRPC for the server, and the abseil and RE2 that the plugin's static gRPC needs too.
"""

import re
import shutil
import sys
from pathlib import Path

from checks.workspace import CheckError, attempt, run

REMOTE_BINARIES = ("davit-serve", "libdavit_remote.so")
# OpenSSL and zlib stay the system's: they get its security updates, and a host may load them too.
_LEFT_TO_THE_SYSTEM = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|crypto|ssl|z)\.so")


def _remote_binaries(tree: Path) -> list[Path]:
    return [path for name in REMOTE_BINARIES for path in tree.rglob(name)]


def libraries_to_bring(tree: Path) -> list[Path]:
    """What the remote backend takes from outside the tree, and another machine may lack."""
    libraries = set()
    for binary in _remote_binaries(tree):
        listing = run("ldd", binary, env={"LD_LIBRARY_PATH": "", "LC_ALL": "C"})
        if "not found" in listing:
            raise CheckError(f"{listing}{binary} does not find its libraries; run tools/setup.")
        libraries |= {Path(name) for name in re.findall(r"(?m) => (.+) \(0x\w+\)$", listing)}
    outside = [path for path in libraries if not path.resolve().is_relative_to(tree.resolve())]
    return sorted(path for path in outside if not _LEFT_TO_THE_SYSTEM.match(path.name))


def _notices(libraries: list[Path]) -> list[Path]:
    # By name, since dpkg knows some under /lib and others under /usr/lib.
    owners = attempt("dpkg-query", "--search", *[f"*/{path.name}" for path in libraries]).stdout
    packages = set(re.findall(r"(?m)^([\w.+-]+)(?::\w+)?: /", owners))
    notices = [Path("/usr/share/doc", package, "copyright") for package in packages]
    return [notice for notice in notices if notice.exists()]


def bring_grpc(tree: Path) -> None:
    """The two binaries look in the folder `grpc` beside them first."""
    if not (binaries := _remote_binaries(tree)):
        return
    folder = binaries[0].with_name("grpc")
    shutil.rmtree(folder, ignore_errors=True)
    libraries = libraries_to_bring(tree)
    (folder / "licenses").mkdir(parents=True)
    for library in libraries:
        shutil.copy(library, folder)
    for notice in _notices(libraries):
        shutil.copy(notice, folder / "licenses" / notice.parent.name)


if __name__ == "__main__":
    if len(sys.argv) != 2 or not _remote_binaries(Path(sys.argv[1])):
        sys.exit("usage: python3 -m checks.bundling TREE, for a tree with the remote backend")
    try:
        bring_grpc(Path(sys.argv[1]))
    except CheckError as error:
        sys.exit(str(error))
