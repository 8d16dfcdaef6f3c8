"""Ctrl-C during a call on host arrays. Each test is a process of its own."""

import subprocess
import sys
import textwrap

# The kernel runs until the host opens its gate, so no test depends on how long anything takes.
PRELUDE = '''
import os, signal, threading, time
import numpy as np
import davit

device = davit.open("null")
gate = device.buffer(8, memory="host")
words = np.frombuffer(gate.host(), np.uint32)
words[:] = 0
kernel = device.kernel(language="glsl", source="""
    #extension GL_EXT_buffer_reference : require
    layout(local_size_x = 1) in;
    layout(buffer_reference) coherent buffer Gate { uint is_open; uint has_begun; };
    layout(binding = 0) buffer Values { uint values[]; };
    layout(push_constant) uniform Parameters { Gate gate; };
    void main() {
      atomicOr(gate.has_begun, 1);
      while (atomicOr(gate.is_open, 0) == 0) {}
      values[0] += 1;
    }""")

def interrupt():
    while not words[1]:
        time.sleep(0.001)
    os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt, daemon=True).start()
values = np.uint32([5])
'''


def run(body: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(body)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


def test_an_interrupted_call_never_writes_and_the_kernel_still_works() -> None:
    done = run("""
        import sys
        held = sys.getrefcount(values)
        try:
            kernel(values=values, gate=gate.address)
        except KeyboardInterrupt:
            print("interrupted", sys.getrefcount(values) > held)
        words[0] = 1
        while sys.getrefcount(values) > held:
            time.sleep(0.001)
        print(values, kernel(values=np.uint32([7]), gate=gate.address))
    """)
    assert (done.stdout, done.stderr) == ("interrupted True\n[5] [8]\n", "")


def test_an_uncaught_interrupt_ends_the_process_while_the_kernel_runs() -> None:
    done = run("kernel.batch([dict(values=values, gate=gate.address)])")
    assert done.returncode == -2
    assert done.stderr.endswith("KeyboardInterrupt\n")


def test_a_signals_handler_may_call_a_kernel() -> None:
    done = run("""
        def handle(*_):
            words[0] = 1
            print(kernel(values=np.uint32([1]), gate=gate.address))
        signal.signal(signal.SIGINT, handle)
        print(kernel(values=values, gate=gate.address))
    """)
    assert (done.stdout, done.stderr) == ("[2]\n[6]\n", "")


def test_a_child_of_a_fork_has_its_own_stand_in() -> None:
    done = run("""
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        words[0] = 1
        kernel(values=values, gate=gate.address)
        if os.fork() == 0:
            source = "layout(binding = 0) buffer B { int n; }; void main() { n = 7; }"
            print(davit.open("null").kernel(source=source, language="glsl").over(1)(), flush=True)
            os._exit(0)
        os.wait()
    """)
    assert done.stdout == "[7]\n", done.stderr


def test_the_output_cache_is_not_trusted_after_an_interrupt() -> None:
    done = run('''
        pure = device.kernel(language="glsl", source="""
            layout(local_size_x = 1) in;
            layout(binding = 0) buffer Y { uint y; };
            layout(push_constant) uniform P { uint steps; };
            void main() {
              uint state = 3;
              for (uint i = 0; i < steps; ++i) for (uint j = 0; j < steps; ++j) state *= state + j;
              y = state;
            }""").over(1)

        def hits():
            assert pure(steps=1) == pure(steps=1) == 9
            return device.counters()["output_cache_hits"]

        print(hits(), flush=True)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.5)
            pure(steps=2**31)
        except KeyboardInterrupt:
            print(hits())
    ''')
    assert (done.returncode, done.stdout, done.stderr) == (0, "1\n1\n", "")
