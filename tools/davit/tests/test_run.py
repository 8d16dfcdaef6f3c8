"""What `davit run` makes of names, sizes and values."""

from pathlib import Path

import numpy as np
import pytest

RESULT = [10, 13, 16, 19, 22]
OUTPUT = "layout(binding = 0) buffer O { uint o[]; };"


@pytest.mark.parametrize("name", ["result", "Result", "2", "0.2"])
def test_a_binding_goes_by_name_alias_or_number(davit, saxpy, name):
    davit(f"{saxpy} --out {name}=r.bin")
    assert np.fromfile("r.bin", "f4").tolist() == RESULT


def test_a_number_in_two_sets_needs_its_set(davit):
    davit.kernel(
        OUTPUT + "layout(set = 1, binding = 0) buffer P { uint p[]; };", "o[i] = 1; p[i] = 2;"
    )
    davit.refuses("run k.comp --count 4 --out 0=r", 2, "0.0", "1.0")
    assert davit.arrays("k.comp --count 4", "1.0").tolist() == [2] * 4


def test_an_array_of_buffers_is_named_by_index(davit):
    davit.kernel(
        "layout(binding = 3) buffer B { uint v[]; } b[2];", "b[0].v[i] = 1; b[1].v[i] = 2;"
    )
    assert davit.arrays("k.comp --count 2", "3[1]").tolist() == [2, 2]


def test_a_written_binding_starts_as_its_input_or_as_zeros(davit):
    davit.kernel(OUTPUT, "o[i] += 5;")
    assert davit.arrays("k.comp --count 2", "o").tolist() == [5, 5]
    assert davit.arrays("k.comp", "o", o=np.uint32([1, 2])).tolist() == [6, 7]
    davit.kernel(OUTPUT, "if (i == 0) o[i] = 5;")
    assert davit.arrays("k.comp", "o", o=np.uint32([1, 2])).tolist() == [5, 2]


def test_untouched_bindings_may_be_left_out(davit):
    unused = (
        "layout(binding = 1) buffer U { uint u[]; }; layout(binding = 2) uniform W { vec4 w; };"
    )
    davit.kernel(OUTPUT + unused, "o[i] = i;")
    assert davit.arrays("k.comp --count 3", "o").tolist() == [0, 1, 2]
    assert davit.arrays("k.comp --count 3", "u").tolist() == [0, 0, 0]


def test_a_uniform_block_is_an_input_that_gives_no_count(davit):
    davit.kernel(OUTPUT + "layout(binding = 1) uniform U { uvec4 u; };", "o[i] = u[i];")
    assert davit.arrays("k.comp --size o=8", "o", u=np.uint32([4, 3, 2, 1])).tolist() == [4, 3]


@pytest.mark.parametrize(
    "options, expected",
    [("--size result=8 --count 4", RESULT[:2]), ("--count 3", RESULT[:3]), ("--grid 1", RESULT)],
)
def test_an_output_is_sized_by_size_then_count_then_inputs(davit, saxpy, options, expected):
    davit(f"{saxpy} --out result=r.npy {options}")
    assert np.load("r.npy").tolist() == expected


def test_with_no_input_the_grid_sizes_an_output(davit):
    davit.kernel(OUTPUT, "o[i] = i;")
    assert davit.arrays("k.comp --grid 2", "o").tolist() == list(range(8))
    davit.refuses("run k.comp --out o=r", 2, "--count", "--size o=")


def test_with_nothing_to_count_one_workgroup_runs_and_says_so(davit):
    davit.kernel("layout(binding = 0) buffer O { uint o[6]; };", "o[i] = 1;")
    assert "one workgroup" in davit("run k.comp --out o=r.npy").stderr
    assert np.load("r.npy").tolist() == [1, 1, 1, 1, 0, 0]


def test_block_sets_the_workgroup_size_or_says_why_not(davit):
    davit.kernel(OUTPUT, "o[i] = gl_WorkGroupSize.x;", size="local_size_x_id = 7")
    assert davit.arrays("k.comp --block 3 --grid 1", "o").tolist() == [3, 3, 3]
    davit.refuses("run k.comp --block 3,2 --grid 1", 2, "local_size_y_id")
    davit.refuses("run k.comp --block 3 --spec 7=4 --grid 1", 2, "--spec 7=4")


def test_parameters_and_constants_are_parsed_by_type(davit):
    davit.kernel(
        """layout(binding = 0) buffer O { float o[6]; };
        layout(push_constant) uniform P { int n; vec3 v; };
        layout(constant_id = 1) const bool kOn = false;
        layout(constant_id = 2) const float kScale = 1;""",
        "o = float[](n, v.x, v.y, v.z, float(kOn), kScale);",
    )
    line = "k.comp --param n=-3 --param v=1,0.5,-2e1 --spec kOn=true --spec 2=0.25"
    assert davit.arrays(line, "o").tolist() == [-3, 1, 0.5, -20, 1, 0.25]
    davit.refuses("run k.comp", 2, "n (int32), v (float32[3])")
    davit.refuses("run k.comp --param m=1", 2, '"m"', "n, v")
    davit.refuses("run k.comp --param n=2147483648", 2, "to 2147483647")
    davit.refuses("run k.comp --param v=1,2", 2, "takes 3 values")
    davit.refuses("run k.comp --spec kOff=1", 2, "kOn", "kScale")


def test_defines_and_include_folders(davit):
    Path("headers").mkdir()
    Path("headers/seven.glsl").write_text("const uint kSeven = 7;\n")
    include = '#extension GL_GOOGLE_include_directive : require\n#include "seven.glsl"\n'
    davit.kernel(include + OUTPUT, "o[i] = kSeven * A + B;")
    assert davit.arrays("-I headers -DA=2 -D B=1 k.comp --count 1", "o").tolist() == [15]


def test_hlsl_with_an_entry_point(davit):
    Path("k.hlsl").write_text(
        "RWStructuredBuffer<uint> o : register(u0);\n"
        "[numthreads(4, 1, 1)] void Twice(uint3 id : SV_DispatchThreadID) { o[id.x] = 2 * id.x; }\n"
    )
    assert davit.arrays("k.hlsl --entry Twice --count 3", "o").tolist() == [0, 2, 4]


@pytest.mark.parametrize("mode, hits", [("auto", 2), ("off", 0)])
def test_stats_count_the_hits_of_repeats(davit, saxpy, mode, hits):
    stats = davit.json(f"{saxpy} --out result=r.npy --repeat 3 --stats --output-cache {mode}")
    assert (stats["output_cache_hits"], stats["pipeline_compiles"]) == (hits, 1)
    assert np.load("r.npy").tolist() == RESULT


def test_each_repeat_starts_from_the_same_input(davit):
    davit.kernel(OUTPUT, "o[i] += 1;")
    assert davit.arrays(
        "k.comp --repeat 3 --output-cache verify", "o", o=np.uint32([1])
    ).tolist() == [2]


def test_unchecked_and_fast_math_run(davit, backend, saxpy):
    davit(f"{saxpy} --out result=r.npy --unchecked --fast-math")
    assert np.load("r.npy").tolist() == RESULT


def test_auto_says_what_it_chose(davit, saxpy, no_gpu, monkeypatch):
    assert davit(f"{saxpy} --out result=r.npy").stderr == ""
    monkeypatch.delenv("DAVIT_BACKEND")
    result = davit(f"{saxpy} --out result=r.npy")
    assert "null" in result.stderr
    assert result.stdout == b""


def test_a_uniform_block_may_be_padded_to_16_bytes(davit, backend):
    davit.kernel(OUTPUT + "layout(binding = 1) uniform U { uint u[2]; };", "o[i] = u[i];")
    padded = np.uint32([[7, 0, 0, 0], [8, 0, 0, 0]])
    assert davit.arrays("k.comp --count 2", "o", u=padded).tolist() == [7, 8]


@pytest.mark.parametrize("m, k, n, doubted", [(5, 3, 7, True), (3, 2, 3, True), (3, 3, 3, False)])
def test_a_size_guessed_from_unlike_inputs_gets_a_note(davit, m, k, n, doubted):
    np.save("a.npy", np.ones((m, k), "f4"))
    np.save("b.npy", np.ones((k, n), "f4"))
    line = "run matmul.comp --in a=a.npy --in b=b.npy --out c=c.npy"
    line += f" --param m={m} --param n={n} --param k={k}"
    for launch in ["", "--grid 1"]:
        assert (f'"c" has {m * k} elements' in davit(f"{line} {launch}").stderr) == doubted
    assert davit(f"{line} --count {m * n}").stderr == ""


def test_a_guessed_launch_shorter_than_an_output_gets_a_note(davit):
    davit.kernel(
        "layout(binding = 0) buffer T { uint t[]; }; layout(binding = 1) buffer O { uint o[]; };",
        "o[i] = t[o[i]];",
    )
    np.save("t.npy", np.uint32([5, 6]))
    np.save("o.npy", np.zeros(100, "u4"))
    line = "run k.comp --in t=t.npy --in o=o.npy --out o=r.npy"
    assert "a launch of 2 invocations" in davit(line).stderr
    assert davit(f"{line} --count 100").stderr == ""


def test_an_input_that_may_be_meant_otherwise_gets_a_note(davit):
    davit.kernel(
        OUTPUT + "layout(binding = 1) uniform U { uint n; float s; };", "o[i] += n + uint(s);"
    )
    np.save("bytes.npy", np.uint8([1, 2, 3, 4]))
    np.save("words.npy", np.uint32([1, 2]))
    np.save("record.npy", np.array((1, 2), "u4,f4"))
    np.savez("archive.npz", np.uint32([1]))
    Path("odd").write_bytes(b"12345")
    line = "run k.comp --out o=r.npy --in U={} --in o={}".format
    assert davit(line("record.npy", "words.npy")).stderr == ""
    assert "widened" in davit(line("record.npy", "bytes.npy")).stderr
    assert "unconverted" in davit(line("words.npy", "words.npy")).stderr
    assert "not unpacked" in davit("run histogram.comp --in data=archive.npz").stderr
    davit.refuses(line("record.npy", "odd"), 1, "pad it to 8", "uint8_t")
