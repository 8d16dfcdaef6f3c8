"""How `davit run` reads and writes files."""

import os
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest

RESULT = np.float32([10, 13, 16, 19, 22]).tobytes()
RECORD = np.dtype([("weight", "<f4"), ("größe", "<u4")])


@pytest.fixture(name="copy")
def copy_fixture(davit):
    """Writes a kernel that copies `source` to `target`."""

    def write(element="float", prelude=""):
        return davit.kernel(
            f"""{prelude}
            layout(binding = 0) buffer S {{ {element} source[]; }};
            layout(binding = 1) buffer T {{ {element} target[]; }};""",
            "target[i] = source[i];",
        )

    return write


@pytest.fixture(name="two_outputs")
def two_outputs_fixture(davit):
    davit.kernel(
        "layout(binding = 0) buffer A { uint a[]; }; layout(binding = 1) buffer B { uint b[]; };",
        "a[i] = 1; b[i] = 2;",
    )
    Path("old.bin").write_bytes(b"precious")
    return "run k.comp --count 4 --out a=old.bin"


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_versions_in_either_case(davit, copy, version):
    array = np.float32([[1, 2, 3], [4, 5, 6]])
    with open("IN.NPY", "wb") as file:
        np.lib.format.write_array(file, array, version)
    davit(f"run {copy()} --in source=IN.NPY --out target=OUT.NPY")
    assert np.array_equal(np.load("OUT.NPY"), array)


@pytest.mark.parametrize("dtype", [">f4", ">f8", "f2", "i8", ">u2", "u1", "?"])
@pytest.mark.parametrize("order", "CF")
def test_exact_types_and_orders_are_converted(davit, copy, dtype, order):
    array = np.arange(24).reshape(2, 3, 4).astype(dtype, order=order)
    result = davit.arrays(copy(), "target", source=array)
    assert result.dtype == "f4"
    assert np.array_equal(result, array)


@pytest.mark.parametrize(
    "array, name",
    [
        (np.float64([0.5, 0.1]), "float64"),
        (np.int32([16777217]), "int32"),
        (np.complex64([1]), "complex64"),
        (np.array(["a"]), "<U1"),
        (np.array([None]), "objects"),
        (np.zeros(1, "M8[s]"), "dates"),
        (np.zeros(2, RECORD), "uint32 field"),
    ],
)
def test_a_type_that_does_not_fit_is_refused_by_name(davit, copy, array, name):
    np.save("in.npy", array)
    davit.refuses(f"run {copy()} --in source=in.npy --out target=r", 1, "in.npy", name)


def test_vector_elements_are_rows(davit, copy):
    result = davit.arrays(copy("vec2"), "target", source=np.complex64([1 + 2j, 3 + 4j]))
    assert result.tolist() == [[1, 2], [3, 4]]


@pytest.mark.filterwarnings("ignore:Stored array in format 3.0")
def test_records_keep_their_dtype(davit):
    davit.kernel(
        "struct R { float w; uint n; }; layout(binding = 0) buffer B { R r[]; };",
        "r[i].w *= 2; r[i].n += 1;",
    )
    result = davit.arrays("k.comp", "r", r=np.array([(1.5, 7)], RECORD.newbyteorder(">")))
    assert result.dtype == RECORD
    assert result.tolist() == [(3, 8)]
    np.save("r.npy", np.ones(2))
    davit.refuses("run k.comp --in r=r.npy", 1, "float64", "several types")


@pytest.mark.parametrize("source, target", [("-", "-"), ("/dev/stdin", "/dev/stdout")])
def test_pipes(davit, rng, source, target):
    data = rng.bytes(3 << 19)
    kernel = davit.kernel(
        "layout(binding = 0) buffer B { uint b[]; };", "b[0] = b[0];", size="local_size_x = 1"
    )
    assert (
        davit(f"run {kernel} --grid 1 --in b={source} --out b={target}", input=data).stdout == data
    )


def test_standard_output_that_appends_to_a_file_still_appends(davit, saxpy):
    with open("old.bin", "ab") as file:
        davit(f"{saxpy} --out result=/dev/stdout", stdout=file)
    assert Path("old.bin").read_bytes() == b"precious" + RESULT


def test_a_named_pipe_is_written_not_replaced(davit, saxpy):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        davit(f"{saxpy} --out result=pipe")
        assert reader.read() == RESULT


def test_stats_do_not_share_standard_output(davit, saxpy):
    davit.refuses(f"{saxpy} --out result=/dev/stdout --stats", 2, "--stats")


def test_stats_and_outputs_fail_together(davit, saxpy):
    davit.refuses(f"{saxpy} --out result=/dev/full --stats", 1, "/dev/full: cannot write")
    with open("/dev/full", "wb") as full:
        davit.refuses(f"{saxpy} --out result=old.bin --stats", 1, "standard output", stdout=full)


def test_the_kernel_may_not_be_the_output(davit, saxpy):
    davit.refuses(f"{saxpy} --out result=./saxpy.comp", 2, "the kernel itself")


def test_an_input_may_be_the_output(davit, saxpy):
    davit(f"{saxpy} --out result=y.npy")
    assert np.load("y.npy").tobytes() == RESULT


@pytest.mark.parametrize("target", ["old.bin", "absent.bin"])
def test_symbolic_links_are_followed(davit, saxpy, target):
    Path("folder").mkdir()
    Path("folder/link").symlink_to(f"../{target}")
    davit(f"{saxpy} --out result=folder/link")
    assert Path("folder/link").is_symlink()
    assert Path(target).read_bytes() == RESULT


def test_permissions_are_kept_and_nothing_is_left_behind(davit, saxpy):
    Path("old.bin").chmod(0o604)
    before = set(os.listdir())
    davit(f"{saxpy} --out result=old.bin", umask=0o027)
    davit(f"{saxpy} --out result=new.bin", umask=0o027)
    assert Path("old.bin").stat().st_mode & 0o777 == 0o604
    assert Path("new.bin").stat().st_mode & 0o777 == 0o640
    assert set(os.listdir()) == before | {"new.bin"}


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write any file")
def test_a_read_only_file_is_not_replaced(davit, saxpy):
    Path("old.bin").chmod(0o444)
    davit.refuses(f"{saxpy} --out result=old.bin", 1, "old.bin", "Permission denied")


def test_one_file_cannot_take_two_outputs(davit, two_outputs):
    Path("link").symlink_to("old.bin")
    davit.refuses(f"{two_outputs} --out b=link", 2, "same file")
    davit.refuses("run k.comp --count 4 --out a=new --out b=./new", 2, "same file")
    davit("run k.comp --count 4 --out a=/dev/null --out b=/dev/null")


@pytest.mark.parametrize("second", ["absent/b", ".", "/dev/full"])
def test_if_one_output_fails_none_is_written(davit, two_outputs, second):
    davit.refuses(f"{two_outputs} --out b={second}", 1, f"{second}: cannot write")


def test_a_write_that_fails_midway_changes_nothing(davit, two_outputs):
    davit.refuses(
        f"{two_outputs} --out b=new.bin --size b=8MiB",
        1,
        "new.bin",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4 << 20, 4 << 20)),
    )


def test_a_rename_that_fails_puts_back_the_files_already_replaced(davit):
    blocks = "".join(f"layout(binding = {n}) buffer B{n} {{ uint b{n}[]; }};" for n in range(3))
    davit.kernel(blocks, "b1[i] = b0[i]; b2[i] = b0[i];")
    Path("old.bin").write_bytes(b"precious")
    os.mkfifo("pipe")
    line = ["run", "k.comp", "--in", "0=pipe", "--out", "1=old.bin", "--out", "2=late"]
    with subprocess.Popen([davit.path, *line], stderr=subprocess.PIPE) as process:
        # The pipe opens once the outputs have been checked.
        with open("pipe", "wb") as pipe:
            Path("late").mkdir()
            pipe.write(b"1234")
        assert b"late: cannot write" in process.communicate()[1]
    assert process.returncode == 1
    assert Path("old.bin").read_bytes() == b"precious"
    assert not list(Path().glob(".davit-*"))


def test_an_input_above_4_gib(davit, gpu):
    with open("large", "wb") as file:
        file.seek(5 << 30)
        file.write(np.uint32([77]).tobytes())
    davit.kernel(
        "layout(binding = 0) buffer S { uint s[]; }; layout(binding = 1) buffer T { uint t[2]; };",
        "t = uint[](s.length(), s[s.length() - 1]);",
    )
    try:
        result = davit.arrays("k.comp --backend cuda --grid 1 --in s=large", "t")
    finally:
        os.remove("large")
    assert result.tolist() == [(5 << 28) + 1, 77]
