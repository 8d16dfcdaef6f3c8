"""Installs the release build in a folder, and checks that such a tree stands alone."""

import contextlib
import os
import random
import re
import struct
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from checks import bundling, serving
from checks.builds import RELEASE
from checks.tally import PASSED, Tally
from checks.workspace import ROOT, CheckError, run

_ALLOWED_LIBRARY = re.compile(
    r"(lib(davit(-[\w-]+)?|c|m|dl|rt|pthread|gcc_s|stdc\+\+)|ld-linux[\w-]*)\.so"
)
# The plugin has gRPC and protobuf linked in, where a host's own cannot take their place.
_ALSO_ALLOWED = {
    "davit-serve": re.compile(r"lib(grpc|grpc\+\+|gpr|absl_\w+|crypto|ssl)\.so"),
    "libdavit_remote.so": re.compile(r"lib(absl_\w+|re2|crypto|ssl|z)\.so"),
}
_LINKED_INTO_REMOTE = ("libc-ares-dev", "libgrpc-dev", "protobuf")
_COUNT_VULKAN_DEVICES = """
from ctypes import CDLL, byref, c_uint32, c_void_p
loader, instance, count = CDLL("libvulkan.so.1"), c_void_p(), c_uint32()
request = (c_uint32 * 16)(1)  # A VkInstanceCreateInfo with only its type set.
assert loader.vkCreateInstance(request, None, byref(instance)) == 0
loader.vkEnumeratePhysicalDevices(instance, byref(count), None)
print(count.value)
"""


def stage(folder: Path) -> None:
    RELEASE.configure()
    RELEASE.compile(*RELEASE.outputs([t for t in RELEASE.introspect("targets") if t["installed"]]))
    run("meson", "install", "--no-rebuild", "--strip", "--destdir", folder, cwd=RELEASE.folder)


def may_need(binary: str, library: str) -> bool:
    is_for_remote = binary in _ALSO_ALLOWED and _ALSO_ALLOWED[binary].match(library)
    return bool(is_for_remote or _ALLOWED_LIBRARY.match(library))


def problems_of_binary(path: Path) -> list[str]:
    dynamic = run("readelf", "--dynamic", "--wide", path, env={"LC_ALL": "C"})
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)
    folders = ":".join(re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", dynamic)).split(":")
    exports = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", path).split()

    problems = [f"needs {name}" for name in needed if not may_need(path.name, name)]
    problems += [f"searches {x}" for x in folders if x and not x.startswith("$ORIGIN")]
    if "not found" in run("ldd", path, env={"LD_LIBRARY_PATH": ""}):
        problems.append("does not find its libraries")
    if path.name == "libdavit_icd.so":
        problems += [f"exports {name}" for name in exports if not name.startswith("vk_icd")]
    elif path.name.startswith("libdavit_") and len(exports) != 1:
        problems.append(f"exports {len(exports)} symbols")
    if path.name.startswith("libdavit."):
        problems += [f"exports {name}" for name in exports if not name.lower().startswith("davit")]
    if path.name.startswith("libdavit-"):
        shared = [name for name in exports if not name.startswith(("__wrap_", "_init", "_fini"))]
        problems += [f"exports {name}, as a host's own copy might" for name in shared]
    return [f"{path.name} {problem}" for problem in problems]


def _check_binaries(tree: Path) -> Tally:
    files = [path for path in tree.rglob("*") if path.is_file() and not path.is_symlink()]
    binaries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    if problems := [problem for path in binaries for problem in problems_of_binary(path)]:
        raise CheckError("\n".join(problems))
    return PASSED


def _check_licences(tree: Path) -> Tally:
    folder = tree / "lib/davit/licenses"
    if missing := [name for name in _LINKED_INTO_REMOTE if not any(folder.glob(f"{name}/*"))]:
        raise CheckError(f"The tree lacks the licence of {', '.join(missing)}.")
    return PASSED


def _check_histogram(tree: Path, backend: str) -> Tally:
    data = random.Random(1).randbytes(1 << 16)
    (tree / "data").write_bytes(data)
    # An empty environment, so that only the tree itself can lead to the library and the plugin.
    davit = ["env", "-i", f"DAVIT_CACHE_DIR={tree}/cache", "bin/davit"]
    arguments = ["--backend", backend, "--in", "data=data", "--out", "bins=bins"]
    (tree / "bins").unlink(missing_ok=True)
    run(*davit, "run", ROOT / "examples/histogram.comp", *arguments, cwd=tree)
    if (tree / "bins").read_bytes() != struct.pack("256I", *map(data.count, range(256))):
        raise CheckError(f"The moved tree computed a wrong histogram on {backend}.")
    return PASSED


def check_remote(tree: Path) -> Tally:
    """The tree is both the server and the client."""
    with serving.null_server(tree / "bin/davit") as backend:
        return _check_histogram(tree, backend)


def _check_copies_of_grpc(tree: Path) -> Tally:
    bundling.bring_grpc(tree)
    if outside := bundling.libraries_to_bring(tree):
        raise CheckError(f"With its own gRPC, the tree still takes {', '.join(map(str, outside))}.")
    return check_remote(tree)


def check_vulkan_driver(tree: Path) -> Tally:
    """Asks the system's loader for the devices, under the tree's `davit exec`."""
    davit = ["env", "-i", "DAVIT_CACHE_DIR=off", "bin/davit", "exec", "--backend", "null"]
    if run(*davit, "--", sys.executable, "-c", _COUNT_VULKAN_DEVICES, cwd=tree).split() != ["1"]:
        raise CheckError("Vulkan's loader did not find the driver of the moved tree.")
    return PASSED


@contextlib.contextmanager
def moved_tree() -> Iterator[Path]:
    """The release build, installed and then moved to a path with a space, outside the checkout."""
    with tempfile.TemporaryDirectory() as folder:
        stage(Path(folder, "installed"))
        yield Path(folder, "installed").rename(Path(folder, "moved elsewhere"))


def relocation() -> Tally:
    """an installed tree that was moved runs and serves, and needs only the system's libraries"""
    with moved_tree() as tree:
        tally = _check_binaries(tree) + _check_histogram(tree, "null") + check_vulkan_driver(tree)
        return tally + _check_licences(tree) + check_remote(tree) + _check_copies_of_grpc(tree)


if __name__ == "__main__":
    try:
        stage(Path(sys.argv[1]))
        bundling.bring_grpc(Path(sys.argv[1]))
    except CheckError as error:
        sys.exit(str(error))
    print(f"Staged in {sys.argv[1]}: {', '.join(sorted(os.listdir(sys.argv[1])))}")
