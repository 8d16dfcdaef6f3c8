"""Command lists, and prepared lists with their updates."""

import copy

import numpy as np
import pytest

import davit

COUNTS = """
layout(local_size_x = 1) in;
layout(binding = 0) buffer Total { uint total[]; };
layout(push_constant) uniform Parameters { uvec2 by; };
void main() { atomicAdd(total[0], by.x * by.y); }
"""


@pytest.fixture
def counts(device):
    return device.kernel(source=COUNTS, language="glsl")


@pytest.fixture
def total(device):
    return device.zeros(1, np.uint32)


def test_each_command_sees_what_the_earlier_ones_wrote(device, examples):
    saxpy = device.kernel(examples / "saxpy.comp")
    x, y, result = (device.empty(3, np.float32) for _ in range(3))
    commands = davit.CommandList(label="step").fill(x, 1.5).copy(x, y)
    commands.launch(saxpy, x=x, y=y, result=result, a=2)
    assert (len(commands), repr(commands)) == (3, "<davit.CommandList ['fill', 'copy', 'launch']>")
    device.queue().submit(commands)
    commands.clear()
    assert (len(commands), result.numpy().tolist()) == (0, [4.5] * 3)


@pytest.mark.parametrize(
    ("value", "dtype"),
    [(0, "f8"), (-1, "i8"), (-0.0, "f4"), (0.5, "f2"), (np.inf, "f4"), (255, "u1"), (2.0, "i2")],
)
def test_a_fill_repeats_a_value_of_its_type(device, value, dtype):
    queue, buffer = device.queue(), device.buffer(16)
    queue.submit(davit.CommandList().fill(buffer, np.uint8(7)).fill(buffer, value, dtype))
    assert (
        queue.read(buffer).tobytes()
        == np.full(16 // np.dtype(dtype).itemsize, value, dtype).tobytes()
    )


@pytest.mark.parametrize(
    ("record", "error", "words"),
    [
        (lambda c, b: c.fill(b, 1), TypeError, "needs a dtype"),
        (lambda c, b: c.fill(b, "1", "i4"), TypeError, "a real number"),
        (lambda c, b: c.fill(b, 256, "u1"), ValueError, "uint8 cannot hold"),
        (lambda c, b: c.fill(b, 2.5, "i4"), ValueError, "int32 cannot hold"),
        (lambda c, b: c.fill(b, np.nan, "i4"), ValueError, "int32 cannot hold"),
        (lambda c, b: c.fill(b, 1e39, "f4"), ValueError, "float32 cannot hold"),
        (lambda c, b: c.fill(b, 1.0, "f8"), ValueError, "at most 4 bytes"),
        (lambda c, b: c.fill(b[1:5], 1, "i4"), davit.Error, "multiple"),
        (lambda c, b: c.copy(b[:4], b[8:]), davit.Error, "command 1"),
        (lambda c, b: c.copy(b[:8], b[4:12]), davit.Error, "overlap"),
        (lambda c, b: c.copy(np.zeros(16, "u1"), b), TypeError, "source must be a davit.Buffer"),
        (lambda c, b: c.timestamp(b[:4]), davit.Error, "8"),
        (lambda c, b: c.replay(c), TypeError, "davit.PreparedList"),
        (lambda c, b: c.launch("k.comp"), TypeError, "davit.Kernel"),
    ],
)
def test_a_wrong_command_is_refused_and_none_runs(device, record, error, words):
    queue, buffer = device.queue(), device.buffer(16)
    queue.write(buffer, bytes(16))
    with pytest.raises(error, match=words):
        queue.submit(record(davit.CommandList().fill(buffer, np.uint8(1)), buffer))
    assert not queue.read(buffer).any()


def test_timestamps_rise(device):
    queue, clock = device.queue(), device.buffer(16)
    queue.submit(davit.CommandList().timestamp(clock[:8]).timestamp(clock[8:]))
    start, end = queue.read(clock, np.uint64)
    assert 0 < start <= end


def test_an_indirect_grid_is_read_when_it_runs(device, counts, total):
    grid = device.buffer(12)
    commands = davit.CommandList().fill(grid, np.uint32(2))
    prepared = device.prepare(commands.launch(counts.over(grid=grid), total=total, by=(1, 1)))
    device.default_queue.submit(prepared)
    assert total.numpy()[0] == 8
    prepared.update(1, counts.over(grid=device.array(np.array([5, 1, 1], np.uint32))))
    device.default_queue.submit(prepared)
    assert total.numpy()[0] == 13


def test_an_update_changes_what_it_names_and_no_replay_that_is_submitted(
    device, counts, total, gate
):
    by, other = [1, 10], device.zeros(1, np.uint32)
    prepared = device.prepare(davit.CommandList().launch(counts.over(grid=1), total=total, by=by))
    by[1] = 99
    queue = device.queue()
    queue.submit(gate.commands)
    queue.submit(prepared)
    prepared.update(0, counts.over(grid=3))
    queue.submit(prepared)
    prepared.update(-1, Total=other, by=(2, 1))
    queue.submit(prepared)
    del prepared
    gate.open()
    assert (total.numpy()[0], other.numpy()[0]) == (40, 6)


def test_an_argument_that_was_given_by_position_is_updated_by_name(device, examples):
    add, result = device.kernel(examples / "add.ptx"), device.buffer(4)
    prepared = device.prepare(davit.CommandList().launch(add.over(1, block=1), 1, 2, result))
    prepared.update(0, b=41)
    device.default_queue.submit(prepared)
    assert device.default_queue.read(result, np.int32)[0] == 42


def test_copies_and_fills_take_new_ranges_and_a_replay_sees_them(device):
    queue, buffer = device.queue(), device.buffer(4)
    commands = davit.CommandList().fill(buffer[:1], np.uint8(7)).copy(buffer[:1], buffer[1:2])
    prepared = device.prepare(commands)
    outer = davit.CommandList().fill(buffer, 0).replay(prepared)
    prepared.update(0, target=buffer[3:])
    prepared.update(1, source=buffer[3:])
    queue.submit(outer)
    assert list(queue.read(buffer)) == [0, 7, 0, 7]


def test_an_array_that_an_update_brings_in_follows_the_replay(device, gate, total):
    queue, other = device.queue(), device.empty(1, np.uint32)
    prepared = device.prepare(davit.CommandList().fill(total, 9))
    queue.submit(prepared)
    queue.submit(gate.commands)
    prepared.update(0, target=other)
    queue.submit(prepared)
    assert not device.queue().submit(davit.CommandList().copy(other, device.buffer(4))).wait(0.01)
    gate.open()
    assert other.numpy()[0] == 9


def test_a_refused_update_changes_nothing(device, counts, total):
    def recorded(by, size):
        commands = davit.CommandList().launch(counts.over(grid=1), total=total, by=(by, 1))
        return commands.copy(device.buffer(4), device.buffer(size))

    prepared = device.prepare(recorded(1, 4))
    twin = device.kernel(counts.program)
    for change, error, words in [
        (lambda: prepared.update(2, by=(5, 1)), IndexError, "has 2 commands"),
        (lambda: prepared.update(0, step=5), TypeError, "step"),
        (lambda: prepared.update(0, twin.over(grid=5)), ValueError, "its kernel"),
        (lambda: prepared.update(1, value=5), TypeError, "a new source or target"),
        (lambda: prepared.update_all(davit.CommandList()), ValueError, "has 2 commands, not 0"),
        (lambda: prepared.update_all(recorded(5, 8)), davit.Error, "8"),
    ]:
        with pytest.raises(error, match=words):
            change()
    device.default_queue.submit(prepared)
    prepared.update_all(recorded(10, 4))
    device.default_queue.submit(prepared)
    assert total.numpy()[0] == 11


def test_a_prepared_list_has_no_copy_whose_updates_would_change_it(device):
    with pytest.raises(TypeError, match="prepare its list again"):
        copy.copy(device.prepare(davit.CommandList()))
    with pytest.raises(TypeError, match="index must be"):
        device.prepare(davit.CommandList()).update(slice(1))


def test_a_queue_of_another_device_names_the_command(device, examples):
    x = device.zeros(4, np.float32)
    commands = davit.CommandList().fill(x, 0)
    commands.launch(device.kernel(examples / "saxpy.comp"), x=x, y=x, result=x, a=1)
    for work in (commands, device.prepare(commands)):
        with pytest.raises(ValueError, match="command 1 launches a kernel of another"):
            davit.open("null").queue().submit(work)
