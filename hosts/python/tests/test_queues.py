"""Queues, tickets, and copies to and from the host."""

import asyncio
import dataclasses
import weakref

import numpy as np
import pytest

import davit


def test_bytes_go_to_the_device_and_back(device):
    queue, buffer = device.queue(), device.buffer(16)
    queue.write(buffer, np.arange(4, dtype=np.int32).reshape(2, 2))
    queue.write(buffer[12:], b"\x09\0\0\0")
    assert list(queue.read(buffer, np.int32)) == [0, 1, 2, 9]
    assert queue.read(buffer[4:6]).tolist() == [1, 0]
    out = bytearray(4)
    assert queue.read(buffer[8:12], out=out) is out and out[0] == 2
    assert queue.read(buffer[:0]).size == 0


def test_an_array_keeps_its_type_and_shape(device):
    queue, array = device.queue(), device.empty((2, 2), np.float32)
    queue.write(array, np.eye(2, dtype=np.float32))
    assert queue.read(array).tolist() == [[1, 0], [0, 1]]
    with pytest.raises(TypeError, match="source holds int32, but the device array holds float32"):
        queue.write(array, np.zeros(4, np.int32))


@pytest.mark.parametrize(
    ("use", "error", "words"),
    [
        (
            lambda q, b: q.write(b, bytes(8)),
            ValueError,
            "source has 8 bytes, but the buffer has 16",
        ),
        (lambda q, b: q.write(b, [1, 2]), TypeError, "source must be a NumPy array"),
        (lambda q, b: q.write(b, np.zeros(8, "f4")[::2]), ValueError, "not C-contiguous"),
        (lambda q, b: q.write(b, np.zeros(4, ">f4")), ValueError, "big-endian"),
        (lambda q, b: q.write(b, np.zeros(2, object)), ValueError, "Python objects"),
        (lambda q, b: q.write(np.zeros(16, "u1"), b), TypeError, "target must be a davit.Buffer"),
        (lambda q, b: q.read(b, object), ValueError, "Python objects"),
        (lambda q, b: q.read(b[:6], "f4"), ValueError, "no whole number of float32"),
        (lambda q, b: q.read(b, out=bytes(16)), ValueError, "out is read-only"),
        (lambda q, b: q.read(b, "u1", out=bytearray(16)), TypeError, "not both"),
        (lambda q, b: davit.open("null").queue().read(b), davit.Error, "another device"),
        (lambda q, b: q.submit([]), TypeError, "work must be a davit.CommandList"),
        (lambda q, b: q.submit(davit.CommandList(), after=[q]), TypeError, "davit.Ticket"),
        (lambda q, b: q.wait("1"), TypeError, "timeout must be a number"),
        (lambda q, b: q.wait(float("nan")), ValueError, "NaN"),
        (lambda q, b: q.device.queue(priority=99), davit.Error, "priority"),
        (lambda q, b: q.device.queue(priority=-1), ValueError, "priority must be from 0"),
        (lambda q, b: q.device.queue(stream="0"), TypeError, "stream must be"),
        (lambda q, b: q.device.queue(stream=1234), davit.Error, "stream"),
        (lambda q, b: q.device.queue(label=None), TypeError, "label must be a str"),
    ],
)
def test_a_wrong_use_is_refused(device, use, error, words):
    with pytest.raises(error, match=words):
        use(device.queue(), device.buffer(16))


def test_a_ticket_polls_and_times_out(device, gate):
    queue = device.queue()
    before = queue.ticket()
    ticket = queue.submit(gate.commands)
    assert (before.done, ticket.done, ticket.wait(0.001), queue.wait(-1)) == (
        True,
        False,
        False,
        False,
    )
    gate.open()
    assert (ticket.wait(float("inf")), ticket.done, queue.wait()) == (True, True, True)


@pytest.mark.parametrize("how", ["after", "follow", "stream"])
def test_a_queue_follows_another_while_the_host_goes_on(device, gate, how):
    first, buffer = device.queue(), device.buffer(4)
    first.submit(gate.commands)
    first.submit(davit.CommandList().fill(buffer, np.uint8(3)))
    second = device.queue(stream=first if how == "stream" else None)
    if how == "follow":
        second.follow(first.ticket())
    target = device.buffer(4)
    copy = davit.CommandList().copy(buffer, target)
    ticket = second.submit(copy, after=[first.ticket()] if how == "after" else [])
    assert not ticket.wait(0.01)
    gate.open()
    assert list(second.read(target)) == [3] * 4


def test_work_on_an_array_is_ordered_across_queues_unasked(device, gate):
    array, target = device.empty(1, np.int32), device.buffer(4)
    device.queue().submit(gate.commands.fill(array, 8))
    second = device.queue()
    assert not second.submit(davit.CommandList().copy(array, target)).wait(0.01)
    gate.open()
    assert second.read(target, np.int32)[0] == 8


def test_queues_have_a_priority_and_an_identity(device):
    most = device.info.max_queue_priority
    assert device.queue(priority=most, label="urgent").priority == most
    assert device.default_queue == device.default_queue != device.queue()
    assert len({device.default_queue, device.default_queue}) == 1
    queue = device.queue()
    assert device.queue(stream=queue.stream).stream == queue.stream


def test_a_stream_object_lives_as_long_as_its_queue(device):
    first = device.queue()
    second, alive = device.queue(stream=first), weakref.ref(first)
    del first
    assert alive() is not None
    del second
    while alive() is not None:
        device.default_queue.wait()


def test_awaiting_a_ticket_leaves_the_loop_running(device, gate):
    async def wait():
        ticket = device.queue().submit(gate.commands)
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(ticket, 0.001)
        asyncio.get_running_loop().call_soon(gate.open)
        await ticket
        return ticket.done

    assert asyncio.run(wait())


def test_a_queue_of_another_backend_is_no_stream(device):
    other = davit.open("null")
    other._info = dataclasses.replace(other.info, backend="cuda")
    with pytest.raises(ValueError, match="a queue of cuda, not of null"):
        device.queue(stream=other.queue())
