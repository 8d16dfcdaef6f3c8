"""Bad input gets its cause, its place and the right exit status, and changes no file."""

import ctypes.util
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

TO_OLD = "--out result=old.bin"


@pytest.fixture(name="spirv")
def spirv_fixture(davit):
    davit("compile saxpy.comp -o saxpy.spv")
    return Path("saxpy.spv").read_bytes()


def with_kernel(saxpy, name, contents):
    Path(name).write_bytes(contents)
    return saxpy.replace("saxpy.comp", name)


def build_library(source):
    if shutil.which("cc") is None:
        pytest.skip("no C compiler")
    Path("plugin.c").write_text(source)
    subprocess.run(["cc", "-shared", "-fPIC", "plugin.c", "-o", "plugin.so"], check=True)
    return "./plugin.so"


@pytest.mark.parametrize(
    "damage",
    [
        lambda code: b"",
        lambda code: code[:10],
        lambda code: code[:-4],
        lambda code: code[: len(code) // 8 * 4],
        lambda code: b"text" + code[4:],
        lambda code: code[:20] + b"\xff" * 4 + code[24:],
    ],
)
def test_invalid_or_truncated_spirv(davit, saxpy, spirv, damage):
    davit.refuses(
        f"{with_kernel(saxpy, 'bad.spv', damage(spirv))} {TO_OLD}", 1, "bad.spv", "SPIR-V"
    )


@pytest.mark.parametrize(
    "command", ["run k.comp --out 0=old.bin", "plan k.comp", "compile k.comp -o old.bin"]
)
def test_a_glsl_error_has_its_line(davit, saxpy, command):
    davit.kernel("", "nowhere = 1;")
    davit.refuses(command, 1, "k.comp:6", "nowhere")


def test_an_unsupported_instruction(davit, saxpy):
    davit.kernel(
        "layout(binding = 0) buffer O { vec4 o[]; }; layout(binding = 1) uniform sampler2D image;",
        "o[i] = textureLod(image, vec2(0), 0);",
    )
    davit.refuses("run k.comp --count 1 --out o=old.bin", 1, "k.comp", "not supported")


def test_a_kernel_that_explodes_when_inlined_is_refused(davit, saxpy):
    calls = "".join(f"void f{n}() {{ f{n - 1}(); f{n - 1}(); }}\n" for n in range(1, 41))
    davit.kernel(
        "layout(binding = 0) buffer O { uint o; }; void f0() { o *= o; }\n" + calls, "f40();"
    )
    davit.refuses("run k.comp --out o=old.bin", 1, "k.comp", "limit")


@pytest.mark.parametrize(
    "right, wrong, status, parts",
    [
        ("saxpy.comp", "absent.comp", 1, ["absent.comp", "No such file"]),
        ("saxpy.comp", "x.npy", 1, ["x.npy", ".comp"]),
        ("x=x.npy", "x=absent.npy", 1, ["absent.npy", "No such file"]),
        ("x=x.npy", "x=.", 1, ["Is a directory"]),
        ("x=x.npy", "x.npy", 2, ["NAME=FILE"]),
        ("x=x.npy", "z=x.npy", 2, ['"z"', '"x"', '"y"', '"result"']),
        ("x=x.npy", "y=x.npy", 2, ["already has --in y=x.npy"]),
        ("--in y=y.npy", "", 2, ['binding 1 "y"', "--in y=FILE"]),
        ("--param a=2", "", 2, ["a (float32)"]),
        ("a=2", "a=two", 2, ["--param a=two"]),
        ("a=2", "a=2 --param a=3", 2, ["twice"]),
        ("a=2", "a=2 --out x=r", 2, ["never writes"]),
        ("a=2", "a=2 --size result=6", 2, ["4-byte elements"]),
        ("a=2", "a=2 --size x=8", 2, ["20 bytes"]),
        ("a=2", "a=2 --count 18446744073709551615", 2, ["2^64"]),
        ("a=2", "a=2 --count 1e15", 1, ["limit"]),
        ("a=2", "a=2 --count -1", 2, ["--count"]),
        ("a=2", "a=2 --count 1 --grid 1", 2, ["--count", "--grid"]),
        ("a=2", "a=2 --block 4096", 1, ["4096"]),
        ("a=2", "a=2 --repeat 0", 2, ["--repeat"]),
        ("a=2", "a=2 --output-cache on", 2, ["auto, off or verify"]),
        ("a=2", "a=2 --entry absent", 1, ["absent"]),
        ("a=2", "a=2 --backend absent", 1, ["absent", "null"]),
        ("a=2", "a=2 --backend ./x.npy", 1, ["x.npy"]),
        ("a=2", "a=2 --colour", 2, ["--colour", "davit run --help"]),
    ],
)
def test_one_wrong_argument(davit, saxpy, right, wrong, status, parts):
    davit.refuses(f"{saxpy.replace(right, wrong)} {TO_OLD}", status, *parts)


@pytest.mark.parametrize(
    "name, damage, parts",
    [
        (
            "x.bin",
            lambda data: bytes(4097),
            ["saxpy.comp", 'binding 0 "x"', "4-byte", "4097 bytes"],
        ),
        ("x.npy", lambda data: data[:-1], ["truncated"]),
        ("x.npy", lambda data: data[:30], ["truncated"]),
        ("x.npy", lambda data: data * 2, ["more than one array"]),
        ("x.npy", lambda data: data[128:], ["not a .npy file"]),
        ("x.npy", lambda data: data.replace(b"shape", b"shake"), ["damaged", "shape"]),
    ],
)
def test_a_damaged_input(davit, saxpy, name, damage, parts):
    Path(name).write_bytes(damage(Path("x.npy").read_bytes()))
    davit.refuses(f"{saxpy.replace('x.npy', name)} {TO_OLD}", 1, name, *parts)


def test_a_library_that_is_no_plugin(davit, saxpy):
    path = build_library("int something_else;")
    davit.refuses(f"{saxpy} {TO_OLD} --backend {path}", 1, "plugin.so", "davit_plugin")


def test_a_plugin_with_another_abi_major(davit, saxpy):
    path = build_library(
        """static const struct { unsigned size; unsigned short major, minor; } table = {8, 99, 0};
        const void* davit_plugin(void) { return &table; }"""
    )
    davit.refuses(f"{saxpy} {TO_OLD} --backend {path}", 1, "plugin.so", "ABI", "99")


def test_cuda_without_a_driver_says_why_and_how_to_go_on(davit, saxpy, no_gpu):
    cause = "cuda" if ctypes.util.find_library("cuda") else "libcuda.so.1"
    davit.refuses(f"{saxpy} {TO_OLD} --backend cuda", 1, cause, "DAVIT_BACKEND=null")


@pytest.mark.parametrize(
    "name, resave",
    [
        ("bom.comp", lambda text, code: b"\xef\xbb\xbf" + text),
        ("crlf.comp", lambda text, code: text.replace(b"\n", b"\r\n")),
        ("unended.glsl", lambda text, code: text.rstrip()),
        ("UPPER.COMP", lambda text, code: text),
        ("UPPER.SPV", lambda text, code: code),
        ("swapped.spv", lambda text, code: np.frombuffer(code, "u4").byteswap().tobytes()),
    ],
)
def test_kernels_as_people_save_them_work(davit, saxpy, spirv, name, resave):
    line = with_kernel(saxpy, name, resave(Path("saxpy.comp").read_bytes(), spirv))
    davit(f"{line} --out result=r.npy")
    assert np.load("r.npy").tolist() == [10, 13, 16, 19, 22]
