"""Threads, signals, lifetimes, forks and the interpreter's exit."""

import itertools
import os
import signal
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import davit

WAITS = {
    "ticket": lambda queue, buffer: queue.ticket().wait(),
    "ticket with a time-out": lambda queue, buffer: queue.ticket().wait(1000),
    "queue": lambda queue, buffer: queue.wait(),
    "read": lambda queue, buffer: queue.read(buffer),
    "write": lambda queue, buffer: queue.write(buffer, b"\1" * 4),
    "host": lambda queue, buffer: buffer.host(),
    "stream": lambda queue, buffer: queue.device.queue(stream=queue).read(buffer),
}


@pytest.mark.parametrize("wait", WAITS.values(), ids=WAITS)
def test_ctrl_c_ends_a_wait_and_the_work_goes_on(device, gate, wait):
    queue, buffer = device.queue(), device.buffer(4, memory="host")
    queue.submit(gate.commands.fill(buffer, np.uint8(5)))
    # Another thread sends it, so this shows too that the wait lets go of the GIL.
    sender = threading.Timer(0.02, signal.raise_signal, [signal.SIGINT])
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            sender.start()
            wait(queue, buffer)
    finally:
        sender.join()
        signal.signal(signal.SIGINT, usual)
    gate.open()
    assert list(queue.read(buffer)) == [5] * 4


def test_compiling_lets_go_of_the_gil(examples, tmp_path):
    # The compiler cannot read this file until another thread has written it.
    path = tmp_path / "piped.comp"
    os.mkfifo(path)
    with ThreadPoolExecutor(1) as pool:
        program = pool.submit(davit.Program.from_file, path)
        path.write_text((examples / "saxpy.comp").read_text())
        assert program.result().entry_points == ("main",)


def test_threads_share_a_device_a_queue_and_a_prepared_list(device, examples):
    queue, shared = device.queue(), device.buffer(4)
    prepared = device.prepare(davit.CommandList().fill(shared, 0))

    def work(number):
        saxpy = device.kernel(examples / "saxpy.comp", constants={0: 1 + number % 4})
        x, result = device.buffer(4), device.buffer(4)
        queue.write(x, np.float32(number))
        prepared.update(0, target=device.buffer(4))
        queue.submit(
            davit.CommandList().replay(prepared).launch(saxpy, x=x, y=x, result=result, a=2)
        )
        return queue.read(result, np.float32)[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(40))) == [3 * number for number in range(40)]


def test_objects_may_be_dropped_in_any_order(examples):
    program = davit.Program.from_file(examples / "add.ptx")
    for order in itertools.permutations(["device", "kernel", "queue", "list"]):
        held = {"device": davit.open("null")}
        held |= {"kernel": held["device"].kernel(program), "queue": held["device"].queue()}
        result = held["device"].buffer(4, memory="host")
        commands = davit.CommandList().launch(held["kernel"].over(1, block=1), 40, 2, result)
        held["list"] = held["device"].prepare(commands)
        ticket, alive = held["queue"].submit(held["list"]), weakref.ref(held["device"])
        del commands
        for name in order:
            del held[name]
        assert ticket.wait() and result.host()[0] == 42
        del ticket, result
        assert alive() is None


def test_dropping_a_busy_queue_does_not_wait_and_its_memory_lives_on(device, gate):
    values = np.zeros(4, np.uint8)
    buffer = device.import_buffer(values.ctypes.data, 4, owner=values)
    seen = []
    weakref.finalize(values, lambda: seen.append("released"))
    device.queue().submit(gate.commands.fill(buffer, np.uint8(1)))
    gate.commands.clear()
    del values, buffer
    assert seen == []
    gate.open()
    while not seen:
        device.default_queue.wait()


def test_dropping_a_queue_does_not_wait_for_others_work_on_its_stream(device, gate):
    first = device.queue()
    second, stream = device.queue(stream=first), weakref.ref(first)
    first.submit(gate.commands)
    del first, second
    assert stream() is not None
    gate.open()
    while stream() is not None:
        device.default_queue.wait()


def test_exit_waits_for_work_in_flight(run_python, tmp_path):
    result = run_python("""
        import atexit, threading
        device = davit.open("null")
        gate, mapped = Gate(device), np.memmap("result", np.uint8, "w+", shape=4)
        buffer = device.import_buffer(mapped.ctypes.data, 4, owner=mapped)
        device.queue().submit(gate.commands.fill(buffer, np.uint8(7)))
        opener = threading.Timer(0.1, gate.open)
        opener.daemon = True
        opener.start()
    """)
    assert (result.returncode, result.stderr) == (0, "")
    assert (tmp_path / "result").read_bytes() == b"\7" * 4


ENDLESS = """
    import signal, threading, time
    signal.signal(signal.SIGINT, signal.default_int_handler)
    device = davit.open("null")
    ticket = device.queue().submit(Gate(device).commands)
    threading.Thread(target=ticket.wait, daemon=True).start()
    def press_ctrl_c(times):
        def press():
            for _ in range(times):
                time.sleep(0.1)
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        threading.Thread(target=press, daemon=True).start()
"""


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("try: press_ctrl_c(1); ticket.wait()\n    except KeyboardInterrupt: pass", 0),
        ("press_ctrl_c(1); time.sleep(100)", -signal.SIGINT),
        ("press_ctrl_c(100)", 0),
    ],
    ids=["in a wait", "elsewhere", "at the exit"],
)
def test_after_ctrl_c_exit_does_not_wait_for_an_endless_kernel(run_python, ending, status):
    result = run_python(f"{ENDLESS}    {ending}\n")
    assert result.returncode == status, result.stderr


def test_a_daemon_thread_may_come_back_from_a_wait_during_exit(run_python):
    result = run_python("""
        import threading, time
        queue = davit.open("null").queue()
        def wait():
            while True:
                queue.wait()
        class Slow:
            def __del__(self, sleep=time.sleep):
                sleep(0.05)
        sys.modules["slow"] = Slow()
        threading.Thread(target=wait, daemon=True).start()
    """)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_forked_child_opens_its_own_device_and_exits_without_its_parents_work(run_python):
    result = run_python("""
        import os, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        device = davit.open("null")
        gate, queue = Gate(device), device.queue()
        queue.submit(gate.commands)
        if os.fork() == 0:
            own = davit.open("null")
            buffer = own.buffer(1)
            own.default_queue.submit(davit.CommandList().fill(buffer, np.uint8(3)))
            sys.exit(int(own.default_queue.read(buffer)[0]))
        print(os.waitstatus_to_exitcode(os.wait()[1]))
        gate.open()
    """)
    assert (result.stdout, result.stderr) == ("3\n", "")


def test_a_forked_child_is_refused_its_parents_queues(run_python):
    result = run_python("""
        import os, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        device = davit.open("null")
        gate, array = Gate(device), device.zeros(1, np.uint8)
        ticket = device.default_queue.submit(gate.commands)
        if os.fork() == 0:
            for use in (ticket.wait, array.numpy, lambda: device.zeros(1, np.uint8)):
                try:
                    use()
                except davit.Error as error:
                    print("before a fork" in str(error))
            sys.exit()
        os.wait()
        gate.open()
    """)
    assert (result.stdout, result.stderr) == ("True\n" * 3, "")
