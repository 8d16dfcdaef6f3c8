"""Backends, devices, their memory and their caches."""

import gc
import pickle
import weakref
from pathlib import Path

import numpy as np
import pytest

import davit

DOUBLES = """
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { double values[]; };
void main() { values[gl_GlobalInvocationID.x] *= 3; }
"""


def test_backends_and_devices_are_listed(device):
    assert "null" in davit.backends()
    assert davit.devices("null") == [device.info]
    assert (device.info.backend, device.info.kind, device.info.ordinal) == ("null", "cpu", 0)
    assert {"spirv", "check"} <= device.info.capabilities
    assert device.info.matrix_shapes[0].m > 0
    assert repr(device).startswith("<davit.Device null:0")


def test_a_backend_is_a_name_a_path_or_the_environments(monkeypatch):
    backend = davit.Backend("null")
    assert (backend.name, backend.version, backend.choice) == ("null", davit.__version__, None)
    monkeypatch.chdir(Path(backend.path).parent)
    assert davit.open(Path(Path(backend.path).name)).backend.name == "null"
    monkeypatch.setenv("DAVIT_BACKEND", "absent")
    with pytest.raises(davit.Error, match="absent") as raised:
        davit.open()
    assert raised.value.code == davit.Code.NOT_FOUND


def test_devices_of_one_backend_are_peers(monkeypatch):
    monkeypatch.setenv("DAVIT_NULL_DEVICES", "2")
    first = davit.open("null")
    second = davit.open(first.backend, ordinal=1)
    assert [info.ordinal for info in first.backend.devices()] == [0, second.info.ordinal] == [0, 1]
    source, target = first.buffer(4), second.buffer(4)
    made = first.queue().submit(davit.CommandList().fill(source, np.uint8(7)))
    second.default_queue.submit(davit.CommandList().copy(source, target), after=made)
    assert list(second.default_queue.read(target)) == [7] * 4
    with pytest.raises(davit.Error, match="another"):
        davit.open("null").queue().follow(made)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"backend": 0}, TypeError, "backend must be a name"),
        ({"ordinal": 9}, davit.Error, "9"),
        ({"ordinal": -1}, ValueError, "ordinal must be from 0"),
        ({"ordinal": 2**32 - 1}, ValueError, "ordinal must be from 0"),
        ({"ordinal": 1.0}, TypeError, "ordinal must be an int"),
        ({"check": "race"}, TypeError, "a bool or a davit.Check"),
        ({"check": davit.Check(ignore="race")}, TypeError, "ignore must be a list"),
        ({"check": davit.Check(ignore=["typo"])}, davit.Error, "typo"),
        ({"pipeline_cache_entries": 0}, ValueError, "at least 1"),
        ({"output_cache_bytes": True}, TypeError, "must be an int"),
    ],
)
def test_a_wrong_option_of_open_is_named(options, error, words):
    with pytest.raises(error, match=words):
        davit.open(**({"backend": "null"} | options))


@pytest.mark.parametrize("memory", ["host", "managed"])
def test_host_memory_is_seen_in_place_once_its_work_has_ended(device, memory):
    buffer = device.buffer(8, memory=memory)
    assert (buffer.memory, buffer.nbytes, buffer.device) == (memory, 8, device)
    device.queue().submit(davit.CommandList().fill(buffer, np.uint8(1)))
    view = buffer[4:].host()
    view[0] = 9
    assert list(device.queue().read(buffer)) == [1, 1, 1, 1, 9, 1, 1, 1]
    del buffer
    assert list(view) == [9, 1, 1, 1]


def test_slices_count_bytes_from_their_own_start(device):
    buffer = device.buffer(64)
    part = buffer[16:48][8:-8]
    assert (part.nbytes, part.address) == (16, buffer.address + 24)
    assert buffer[64:].nbytes == device.buffer(0).nbytes == 0


@pytest.mark.parametrize(
    ("use", "error", "words"),
    [
        (lambda d: d.buffer(-1), ValueError, "nbytes must be from 0"),
        (lambda d: d.buffer(4.0), TypeError, "nbytes must be an int"),
        (lambda d: d.buffer(2**62), davit.Error, "limit"),
        (lambda d: d.buffer(4, memory="pinned"), ValueError, "'device', 'host' or 'managed'"),
        (lambda d: d.buffer(4).host(), ValueError, "in device memory"),
        (lambda d: d.buffer(4)[:5], IndexError, "byte 5 is outside a buffer of 4"),
        (lambda d: d.buffer(4)[-5:], IndexError, "outside"),
        (lambda d: d.buffer(4)[3:1], IndexError, "stops before it starts"),
        (lambda d: d.buffer(4)[::2], TypeError, "no step"),
        (lambda d: d.buffer(4)[0], TypeError, "a slice of bytes"),
        (lambda d: d.import_buffer(0, 4, owner=None), davit.Error, "null"),
        (lambda d: davit.Device(), TypeError, "davit.open"),
    ],
)
def test_a_wrong_use_of_memory_is_refused(device, use, error, words):
    with pytest.raises(error, match=words):
        use(device)


def test_imported_memory_is_used_in_place_and_then_let_go(device):
    values = np.zeros(4, np.int32)
    buffer = device.import_buffer(values.ctypes.data, values.nbytes, owner=values)
    queue = device.queue()
    queue.submit(davit.CommandList().fill(buffer, np.int32(5))).wait()
    assert list(values) == [5] * 4
    owner = weakref.ref(values)
    del values
    assert owner() is not None
    del buffer
    while owner() is not None:
        queue.wait()


def test_the_budget_follows_buffers_with_no_help_from_the_collector(device):
    gc.disable()
    try:
        buffer = device.buffer(1 << 20)
        assert 1 << 20 <= device.budget().used_bytes <= device.budget().total_bytes
        del buffer
        device.trim()
        assert (device.budget().used_bytes, device.budget().idle_bytes) == (0, 0)
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("opened", "options", "launches"),
    [
        ({}, {}, 2),
        ({}, {"output_cache": "off"}, 3),
        ({}, {"output_cache": "verify"}, 3),
        ({}, {"output_cache_entries": 1}, 3),
        ({}, {"output_cache_bytes": 1}, 3),
        ({"output_cache_bytes": 1}, {}, 3),
    ],
)
def test_the_output_cache_has_modes_and_limits(examples, opened, options, launches):
    device = davit.open("null", **opened)
    saxpy = device.kernel(examples / "saxpy.comp", **options)
    x = np.ones(4, np.float32)
    assert [saxpy(x=x, y=x, a=a)[0] for a in (1, 2, 1)] == [2, 3, 2]
    assert device.counters()["kernel_launches"] == launches


def test_only_a_native_kernel_that_is_called_pure_is_cached(device, examples):
    assert not device.kernel(examples / "add.ptx").caches_outputs
    assert device.kernel(examples / "add.ptx", pure=True).caches_outputs


@pytest.mark.parametrize(("entries", "compiles"), [(None, 3), (1, 4)])
def test_the_pipeline_cache_has_a_size_and_tells_flags_apart(examples, entries, compiles):
    device = davit.open("null", pipeline_cache_entries=entries)
    for options in ({}, {"unchecked": True}, {"fast_math": True}, {}):
        device.kernel(examples / "saxpy.comp", **options)
    assert device.counters()["pipeline_compiles"] == compiles


def test_the_disk_cache_is_warmed_described_and_cleared(examples, tmp_path, monkeypatch):
    monkeypatch.setenv("DAVIT_CACHE_DIR", "off")
    assert davit.disk_cache_info().folder is None
    monkeypatch.setenv("DAVIT_CACHE_DIR", str(tmp_path))
    writes = davit.program_counters()["program_disk_writes"]
    davit.Backend("null").warm_disk_cache(examples / "saxpy.comp", constants={0: 32})
    assert davit.program_counters()["program_disk_writes"] > writes
    info = davit.disk_cache_info()
    assert (info.folder, info.entries > 0, info.nbytes <= info.budget_bytes) == (
        tmp_path,
        True,
        True,
    )
    device = davit.open("null")
    device.kernel(examples / "saxpy.comp", constants={0: 32})
    assert device.counters()["disk_cache_hits"] == 1
    davit.clear_disk_cache()
    assert davit.disk_cache_info().entries == 0


def test_a_backend_compiles_with_no_device(cuda_backend, examples):
    ptx = cuda_backend.compile(examples / "saxpy.comp", "ptx", architecture="sm_80")
    assert b".target sm_80" in ptx
    with pytest.raises(davit.Error, match="wasm"):
        cuda_backend.compile(examples / "saxpy.comp", "wasm")


def test_a_report_has_numbers_and_a_denied_lint_raises_it(cuda_backend, nvrtc):
    program = davit.Program.from_source(DOUBLES, language="glsl")
    report = cuda_backend.report(program, architecture="sm_90")
    assert (report.architecture, report.workgroup_invocations) == ("sm_90", 64)
    assert report.registers > 0 and 0 < report.occupancy <= 1
    assert [(each.lint, each.level) for each in report.findings] == [("double_precision", "warn")]
    with pytest.raises(davit.LintError) as raised:
        cuda_backend.report(program, architecture="sm_90", lints={"double_precision": "deny"})
    assert pickle.loads(pickle.dumps(raised.value)).report.findings[0].level == "deny"
    with pytest.raises(ValueError, match="'allow', 'warn', 'deny'"):
        cuda_backend.report(program, lints={"spills": "forbid"})
