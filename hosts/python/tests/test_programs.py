"""Programs of every language, their options, and kernels' options."""

import numpy as np
import pytest

import davit

STORES = """
layout(local_size_x = 1) in;
layout(binding = 0) writeonly buffer Out { float result[]; };
void main() { result[0] = VALUE; }
"""
CONSTANTS = """
layout(local_size_x = 1) in;
layout(constant_id = 1) const int COUNT = -3;
layout(constant_id = 2) const float SCALE = 0.5;
layout(constant_id = 7) const bool NEGATE = false;
layout(binding = 0) writeonly buffer Out { float result[]; };
void main() { result[0] = (NEGATE ? -SCALE : SCALE) * COUNT; }
"""
HLSL = """
RWStructuredBuffer<float> result;
[numthreads(1, 1, 1)] void one() { result[0] = 1; }
[numthreads(1, 1, 1)] void two() { result[0] = 2; }
"""
ASSEMBLY = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "idle"
OpExecutionMode %main LocalSize 3 2 1
%void = OpTypeVoid
%type = OpTypeFunction %void
%main = OpFunction %void None %type
%start = OpLabel
OpReturn
OpFunctionEnd
"""
CUDA = """
__device__ int total = 5;
__constant__ float bias[2];
extern "C" __global__ void bump(int by) { total += by; }
extern "C" __global__ void fetch(int* result) { *result = total; }
template <int N> __global__ void store(int* result) { *result = N; }
"""
PTX_START = ".version 6.3\n.target sm_75\n.address_size 64\n"
CALLER = """
.extern .func (.param .b32 value) seven();
.visible .entry call(.param .u64 result) {
  .reg .b32 %value; .reg .u64 %address; .param .b32 returned;
  call.uni (returned), seven, ();
  ld.param.b32 %value, [returned];
  ld.param.u64 %address, [result];
  st.global.s32 [%address], %value;
  ret;
}"""
CALLED = ".visible .func (.param .b32 value) seven() { st.param.b32 [value], 7; ret; }"


def stored_by(kernel):
    return kernel.over(1)()[0]


def test_a_program_says_what_it_holds(examples):
    program = davit.Program.from_file(examples / "saxpy.comp")
    assert program.name == str(examples / "saxpy.comp")
    assert (program.format, program.is_native, program.entry_points) == ("spirv", False, ("main",))
    assert program.code.startswith(b"\x03\x02\x23\x07")
    assert (program.variables, program.warnings) == ((), "")
    assert "saxpy.comp" in repr(program)


@pytest.mark.parametrize(
    ("defines", "value"),
    [
        ({"VALUE": 2}, 2),
        ({"VALUE": 2.5}, 2.5),
        ({"VALUE": np.float32(0.25)}, 0.25),
        ({"VALUE": "1 + 2"}, 3),
        ({"VALUE": None}, 1),
        ({"VALUE": False}, 0),
        (["VALUE=4"], 4),
    ],
)
def test_defines_are_a_dict_or_a_list(device, defines, value):
    assert stored_by(device.kernel(source=STORES, language="glsl", defines=defines)) == value


def test_includes_are_found_beside_the_name_and_in_folders(device, tmp_path):
    (tmp_path / "far").mkdir()
    (tmp_path / "near.h").write_text("#define NEAR 1\n")
    (tmp_path / "far/far.h").write_text("#define VALUE NEAR + 10\n")
    source = '#include "near.h"\n#include <far.h>\n' + STORES
    kernel = device.kernel(
        source=source, name=tmp_path / "k.comp", include_folders=[tmp_path / "far"]
    )
    assert stored_by(kernel) == 11


def test_a_path_need_not_be_utf8(tmp_path):
    path = tmp_path / "caf\udce9.comp"
    path.write_text(CONSTANTS)
    assert davit.Program.from_file(path).name == str(path)


def test_hlsl_compiles_the_function_that_is_named(device):
    assert stored_by(device.kernel(source=HLSL, language="hlsl", entry_point="two")) == 2


def test_spirv_comes_as_assembly_or_as_bytes():
    assembled = davit.Program.from_source(ASSEMBLY, language="spirv_assembly", spirv_version="1.5")
    assert assembled.code[4:8] == b"\x00\x05\x01\x00"
    binary = davit.Program.from_source(memoryview(assembled.code), language="spirv")
    assert (binary.entry_points, binary.plan().workgroup_size) == (("idle",), (3, 2, 1))


def test_constants_have_types_and_defaults():
    constants = davit.Program.from_source(CONSTANTS, language="glsl").constants
    assert [(c.id, c.name, c.dtype, c.default) for c in constants] == [
        (1, "COUNT", "int32", -3),
        (2, "SCALE", "float32", 0.5),
        (7, "NEGATE", "bool", False),
    ]


@pytest.mark.parametrize(
    "constants",
    [
        {"COUNT": -4, "SCALE": 2, "NEGATE": True},
        {1: np.int64(-4), 2: np.float32(2), np.uint8(7): np.True_},
    ],
)
def test_constants_are_set_by_name_or_id(device, constants):
    assert stored_by(device.kernel(source=CONSTANTS, language="glsl", constants=constants)) == 8


def test_a_native_constant_is_folded_and_leaves_the_plan(device, examples):
    add = device.kernel(examples / "add.ptx", constants={"a": 40})
    assert [parameter.name for parameter in add.plan.parameters] == ["b"]
    assert add.over(1, block=1)(b=2, sum=np.zeros(1, np.int32))[0] == 42


def test_native_code_links(device):
    library = davit.Program.from_source(PTX_START + CALLED, language="ptx")
    kernel = device.kernel(source=PTX_START + CALLER, language="ptx", links=[library])
    assert kernel.over(1, block=1)(np.zeros(1, np.int32))[0] == 7


def test_cuda_has_instances_and_variables_that_siblings_share(device, nvrtc):
    program = davit.Program.from_source(CUDA, language="cuda", instances=["store<9>"])
    assert (program.format, program.is_native) == ("cuda", True)
    assert davit.Variable(name="bias", nbytes=8, is_constant=True) in program.variables
    result = np.zeros(1, np.int32)
    assert device.kernel(program, entry_point="store<9>").over(1, block=1)(result)[0] == 9
    bump = device.kernel(program, entry_point="bump")
    fetch = device.kernel(program, entry_point="fetch", sibling=bump)
    queue = device.queue()
    queue.write(bump.variable("total"), np.int32(100))
    queue.submit(davit.CommandList().launch(bump.over(1, block=1), 2)).wait()
    assert fetch.over(1, block=1)(result)[0] == 102


def test_cuda_takes_options_and_gives_warnings(nvrtc):
    source = (
        "#warning mind this\n__global__ void k() { static_assert(N == 3 && __CUDA_ARCH__ == 800); }"
    )
    program = davit.Program.from_source(
        source, name="k.cu", options=["-DN=3"], architecture="sm_80"
    )
    assert "mind this" in program.warnings


def test_a_builtin_kernel_needs_a_backend_that_carries_it(device):
    program = davit.Program.builtin("copy")
    assert (program.format, program.entry_points, program.code) == ("builtin", ("copy",), b"")
    with pytest.raises(davit.Error, match="builtin_kernels"):
        device.kernel(program, plan=davit.Plan())


def test_a_compile_error_has_its_file_line_and_code():
    with pytest.raises(davit.Error, match=r"broken\.comp:4") as raised:
        davit.Program.from_source(STORES, name="broken.comp")
    assert raised.value.code == davit.Code.INVALID_ARGUMENT


def test_a_missing_file_is_not_found(device, tmp_path):
    with pytest.raises(davit.Error, match=r"absent\.comp") as raised:
        device.kernel(tmp_path / "absent.comp")
    assert raised.value.code == davit.Code.NOT_FOUND


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"source": None}, TypeError, "a path, a davit.Program or source"),
        ({"program": "k.comp"}, TypeError, "only one of them"),
        ({"source": 3}, TypeError, "source must be a str or bytes"),
        ({"language": None}, TypeError, "source needs a language"),
        ({"language": "wgsl"}, ValueError, "language must be one of 'spirv'"),
        ({"name": "a\0.comp"}, ValueError, "zero character"),
        ({"entry_point": 3}, TypeError, "entry_point must be a str"),
        ({"entry_point": "other"}, davit.Error, "no entry point"),
        ({"defines": "A=1"}, TypeError, "defines must be a list of str"),
        ({"defines": {"A": [1]}}, TypeError, "defines maps names"),
        ({"include_folders": "here"}, TypeError, "include_folders must be a list"),
        ({"spirv_version": 1.3}, ValueError, "spirv_version must be one of '1.0'"),
        ({"options": ["-G"]}, davit.Error, "only CUDA C"),
        ({"constants": [1]}, TypeError, "constants must be a dict"),
        ({"constants": {"OTHER": 1}}, davit.Error, 'it has .*"COUNT"'),
        ({"constants": {"COUNT": 2.5}}, davit.Error, "cannot hold 2.5"),
        ({"constants": {"COUNT": 2**31}}, davit.Error, "cannot hold"),
        ({"constants": {"COUNT": 2**64}}, ValueError, "does not fit 64 bits"),
        ({"constants": {"COUNT": "2"}}, TypeError, "'COUNT' must be a number"),
        ({"constants": {"COUNT": [1, 2]}}, davit.Error, "takes 1 value"),
        ({"constants": {None: 1}}, TypeError, "a name must be a str"),
        ({"plan": {}}, TypeError, "plan must be a davit.Plan"),
        ({"links": "a.ptx"}, TypeError, "links must be a list"),
        ({"links": [3]}, TypeError, "each of links"),
        ({"sibling": 3}, TypeError, "sibling must be a davit.Kernel"),
        ({"unchecked": "no"}, TypeError, "unchecked must be True or False"),
        ({"output_cache": False}, ValueError, "'auto', 'off', 'verify'"),
        ({"output_cache_entries": 0}, ValueError, "at least 1"),
        ({"output_cache_bytes": -1}, ValueError, "output_cache_bytes must be from 0"),
    ],
)
def test_a_wrong_option_is_named(device, options, error, words):
    with pytest.raises(error, match=words):
        device.kernel(**({"source": CONSTANTS, "language": "glsl"} | options))


def test_source_is_never_taken_for_a_path_nor_a_program_compiled_again(device):
    with pytest.raises(ValueError, match="use the argument `source`"):
        device.kernel(CONSTANTS)
    with pytest.raises(TypeError, match="already compiled; give defines"):
        device.kernel(davit.Program.from_source(CONSTANTS, language="glsl"), defines=["A"])
    with pytest.raises(TypeError, match=r"Program\.from_file"):
        davit.Program("k.comp")
