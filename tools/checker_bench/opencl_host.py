"""Launches one OpenCL twin, and prints as JSON how long the launch alone took.

It runs under `oclgrind`, which preloads the OpenCL functions. Its arguments are the kernel's name,
the size, the source file and a file for the result.
"""

import ctypes
import json
import sys
import time
from ctypes import byref, c_char_p, c_float, c_int, c_size_t, c_uint, c_uint64, c_void_p, sizeof
from pathlib import Path
from typing import cast

import numpy as np

from checker_bench.problems import PROBLEMS, Floats, Problem, Size

ANY_DEVICE = c_uint64(0xFFFFFFFF)
READ_WRITE = 1 << 0
READ_ONLY = 1 << 2
COPY_HOST_MEMORY = 1 << 5

_library = ctypes.CDLL(None)


def call(name: str, *arguments: object) -> None:
    if status := _library[name](*arguments):
        sys.exit(f"{name} failed with {status}")


def create(name: str, *arguments: object) -> c_void_p:
    function = _library[name]
    function.restype = c_void_p
    status = c_int()
    handle = c_void_p(function(*arguments, byref(status)))
    if status.value:
        sys.exit(f"{name} failed with {status.value}")
    return handle


def extent_of(array: Floats) -> tuple[c_size_t, c_void_p]:
    return c_size_t(array.nbytes), c_void_p(array.ctypes.data)


def launch(problem: Problem, source: bytes, result: Floats) -> dict[str, float]:
    platform, device = c_void_p(), c_void_p()
    call("clGetPlatformIDs", 1, byref(platform), None)
    call("clGetDeviceIDs", platform, ANY_DEVICE, 1, byref(device), None)
    context = create("clCreateContext", None, 1, byref(device), None, None)
    queue = create("clCreateCommandQueue", context, device, c_uint64(0))
    program = create("clCreateProgramWithSource", context, 1, byref(c_char_p(source)), None)
    call("clBuildProgram", program, 1, byref(device), b"", None, None)
    kernel = create("clCreateKernel", program, problem.name.encode())

    def buffer(array: Floats, use: int) -> c_void_p:
        flags = c_uint64(use | COPY_HOST_MEMORY)
        return create("clCreateBuffer", context, flags, *extent_of(array))

    output = buffer(result, READ_WRITE)
    arguments: list[c_void_p | c_float | c_uint] = []
    arguments += [buffer(array, READ_ONLY) for array in problem.inputs.values()]
    arguments.append(output)
    for value in problem.parameters.values():
        arguments.append(c_uint(value) if isinstance(value, int) else c_float(value))
    for index, argument in enumerate(arguments):
        call("clSetKernelArg", kernel, index, c_size_t(sizeof(argument)), byref(argument))

    local = (c_size_t * 2)(*problem.workgroup)
    whole = (c_size_t * 2)(*(a * b for a, b in zip(problem.grid, problem.workgroup, strict=True)))
    start, processor_start = time.perf_counter(), time.process_time()
    call("clEnqueueNDRangeKernel", queue, kernel, 2, None, whole, local, 0, None, None)
    call("clFinish", queue)
    times = {
        "seconds": time.perf_counter() - start,
        "processor_seconds": time.process_time() - processor_start,
    }
    call("clEnqueueReadBuffer", queue, output, 1, c_size_t(0), *extent_of(result), 0, None, None)
    return times


def main() -> None:
    name, size, source, output = sys.argv[1:]
    problem = PROBLEMS[name](cast(Size, size))
    result = np.zeros(problem.expected.size, np.float32)
    print(json.dumps(launch(problem, Path(source).read_bytes(), result)))
    result.tofile(output)


if __name__ == "__main__":
    main()
