"""Orders CUDA streams that cannot be queues: those that may be destroyed at any moment, such as a
DLPack consumer's, and the per-thread default stream."""

import contextlib
import ctypes
import functools
from ctypes import byref, c_int, c_void_p

from davit._errors import Code, error_for

_EVENT_DISABLE_TIMING = 2
_CAPTURE_MODE_RELAXED = 2


@functools.cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")  # The plugin has loaded it.


def _call(name: str, *arguments: object) -> None:
    if status := getattr(_driver(), name)(*arguments):
        message = f"cuda: {name} failed with error {status} while ordering two streams"
        raise error_for(message, Code.FAILED_PRECONDITION)


def order_streams(ordinal: int, first: int, then: int) -> None:
    """Has later work on `then` wait for all that `first` holds now. The host does not wait."""
    device, context, event = c_int(), c_void_p(), c_void_p()
    with contextlib.ExitStack() as undo:
        _call("cuDeviceGet", byref(device), ordinal)
        _call("cuDevicePrimaryCtxRetain", byref(context), device)
        undo.callback(_call, "cuDevicePrimaryCtxRelease_v2", device)
        _call("cuCtxPushCurrent_v2", context)
        undo.callback(_call, "cuCtxPopCurrent_v2", byref(c_void_p()))
        _call("cuEventCreate", byref(event), _EVENT_DISABLE_TIMING)
        undo.callback(_call, "cuEventDestroy_v2", event)
        _call("cuEventRecord", event, c_void_p(first))
        _call("cuStreamWaitEvent", c_void_p(then), event, 0)


def spare_graph_captures() -> None:
    """Lets this thread poll without failing a graph that another is capturing."""
    if exchange := getattr(_driver(), "cuThreadExchangeStreamCaptureMode", None):
        exchange(byref(c_int(_CAPTURE_MODE_RELAXED)))
