"""Pickles are stored data. Those in stored/ never change, and every release must load them."""

import copy
import io
import pickle
from pathlib import Path

import numpy as np
import pytest

import davit

STORED = Path(__file__).parent / "stored"
SOURCES = {
    "k.comp": """#include "value.h"
        layout(local_size_x = 1) in;
        layout(binding = 0) writeonly buffer Out { int result[]; };
        void main() { result[0] = VALUE + MORE; }""",
    "k.cu": """#include "value.h"
        template <int N> __global__ void store(int* result) { *result = N + MORE; }
        template __global__ void store<VALUE>(int*);""",
    "k.ptx": """.version 6.3\n.target sm_75\n.address_size 64
        .visible .entry store(.param .u64 result) {
          .reg .u64 %address;
          ld.param.u64 %address, [result];
          st.global.s32 [%address], 42;
          ret;
        }""",
}


class Recorder(pickle.Unpickler):
    """Gives the arguments of the package's loader, and refuses any other name."""

    def find_class(self, module, name):
        assert (module, name) == ("davit._stored", "load")
        return lambda *arguments: arguments


def contents(pickled):
    return Recorder(io.BytesIO(pickled)).load()


def needs_tools_for(name, request):
    if name.endswith(("cu", "cuda")):
        request.getfixturevalue("nvrtc")


@pytest.mark.parametrize("name", SOURCES)
def test_another_process_needs_none_of_a_programs_files(name, tmp_path, run_python, request):
    needs_tools_for(name, request)
    (tmp_path / name).write_text(SOURCES[name])
    (tmp_path / "value.h").write_text("#define VALUE 40\n")
    program = davit.Program.from_file(tmp_path / name, defines=[] if "ptx" in name else ["MORE=2"])
    for path in list(tmp_path.iterdir()):
        path.unlink()
    (tmp_path / "pickled").write_bytes(pickle.dumps((program, program.plan())))
    result = run_python("""
        import pickle
        program, plan = pickle.load(open("pickled", "rb"))
        assert program.plan() == plan
        kernel = davit.open("null").kernel(program, plan=plan)
        print(kernel.over(1, block=1)(result=np.zeros(1, np.int32)))
    """)
    assert (result.stdout, result.stderr) == ("[42]\n", "")


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_every_protocol_gives_back_an_equal_object(examples, protocol):
    program = davit.Program.from_file(examples / "saxpy.comp")
    plan = program.plan()
    for value in (program, davit.Program.builtin("k"), plan, plan.bindings[0], plan.parameters[0]):
        assert {pickle.loads(pickle.dumps(value, protocol))} == {value} == {copy.deepcopy(value)}


@pytest.mark.parametrize("name", ["spirv", "ptx", "cuda"])
def test_a_program_of_version_1_still_runs(device, name, request):
    needs_tools_for(name, request)
    program = pickle.loads((STORED / f"1-program-{name}.pickle").read_bytes())
    assert program.format == name
    assert device.kernel(program).over(1, block=1)(result=np.zeros(1, np.int32))[0] == 42


def test_a_plan_of_version_1_still_serves(device, examples):
    plan = pickle.loads((STORED / "1-plan.pickle").read_bytes())
    assert plan.binding("Result").role == "input_output"
    assert (plan.parameter("a").dtype, plan.workgroup_size_ids) == ("float32", (0, None, None))
    kernel = device.kernel(examples / "saxpy.comp", plan=plan)
    assert kernel.plan.binding("result").role == "input_output"


@pytest.mark.parametrize("name", ["program-spirv", "program-ptx", "program-cuda", "plan"])
def test_the_fields_cannot_change_without_a_new_version(name, request):
    needs_tools_for(name, request)
    frozen = (STORED / f"{davit._stored.VERSION}-{name}.pickle").read_bytes()
    assert contents(pickle.dumps(pickle.loads(frozen))) == contents(frozen)


def test_a_newer_or_damaged_pickle_says_so():
    kind, version, fields = contents((STORED / "1-program-spirv.pickle").read_bytes())
    with pytest.raises(davit.Error, match="newer Davit"):
        davit._stored.load(kind, davit._stored.VERSION + 1, fields)
    with pytest.raises(davit.Error, match=r"k\.comp"):
        davit._stored.load(kind, version, fields | {"code": fields["code"][:-8]})


@pytest.mark.parametrize("name", ["program-spirv", "plan"])
def test_damaged_fields_are_a_loss_of_data(name):
    kind, version, fields = contents((STORED / f"1-{name}.pickle").read_bytes())
    wrong = ({}, None, dict.fromkeys(fields, 7))
    for arguments in [(0, fields), ("1", fields), *((version, each) for each in wrong)]:
        with pytest.raises(davit.Error, match="is damaged") as caught:
            davit._stored.load(kind, *arguments)
        assert caught.value.code == davit.Code.DATA_LOSS


def test_numpys_scalars_are_stored_as_built_in_values():
    binding = davit.Binding(name=np.str_("x"), binding=np.int64(1), reads=np.True_)
    plan = davit.Plan(bindings=[binding], workgroup_size=np.array([8, 1, 1]))
    assert contents(pickle.dumps(plan))[2]["workgroup_size"] == (8, 1, 1)
    assert pickle.loads(pickle.dumps(plan)) == plan


def test_errors_and_records_cross_processes(device):
    error = pickle.loads(pickle.dumps(davit.Error("lost", davit.Code.ABORTED)))
    assert (type(error), str(error), error.code) == (davit.Error, "lost", davit.Code.ABORTED)
    assert pickle.loads(pickle.dumps(device.info)) == device.info


def test_what_belongs_to_a_process_is_refused(device):
    queue = device.queue()
    prepared = device.prepare(davit.CommandList())
    for value in (device, device.backend, queue, device.buffer(4), queue.ticket(), prepared):
        for protocol in (0, pickle.HIGHEST_PROTOCOL):
            with pytest.raises(TypeError, match="pickle"):
                pickle.dumps(value, protocol)
