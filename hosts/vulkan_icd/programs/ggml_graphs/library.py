"""The part of ggml's C interface that the graphs use, as of llama.cpp's build 9222."""

import ctypes
from ctypes import c_bool, c_char_p, c_float, c_int, c_int64, c_size_t, c_void_p
from enum import IntEnum
from pathlib import Path
from typing import Any

DEFAULT_FOLDER = Path(__file__).resolve().parents[4] / ".cache/conda/llama"
FILES = ("libggml-base.so.0", "libggml-cpu.so", "libggml-vulkan.so")

PRECISION_F32 = 10
USAGE_WEIGHTS = 1


class Type(IntEnum):
    f32 = 0
    f16 = 1
    q4_0 = 2
    q8_0 = 8
    q4_K = 12
    q6_K = 14
    i32 = 26
    i64 = 27


class Rope(IntEnum):
    normal = 0
    neox = 2


class TensorHead(ctypes.Structure):
    """The first fields of a ggml_tensor."""

    _fields_ = (
        ("type", c_int),
        ("buffer", c_void_p),
        ("shape", c_int64 * 4),
        ("strides", c_size_t * 4),
    )


class ContextOptions(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("memory", c_void_p), ("no_alloc", c_bool))


Tensor = ctypes.POINTER(TensorHead)

_LETTERS: dict[str, Any] = {
    "-": None,
    "b": c_bool,
    "f": c_float,
    "i": c_int,
    "l": c_int64,
    "o": ContextOptions,
    "p": c_void_p,
    "s": c_char_p,
    "t": Tensor,
    "z": c_size_t,
}
UNARY = ("gelu", "gelu_erf", "gelu_quick", "relu", "sigmoid", "silu", "tanh")
GATES = ("geglu", "reglu", "swiglu")

# Each takes a context and then these, and gives a tensor.
_OPERATIONS = {
    **dict.fromkeys((*UNARY, *GATES, "cont", "transpose"), "t"),
    **dict.fromkeys((f"{gate}_split" for gate in GATES), "tt"),
    **dict.fromkeys(("add", "cpy", "get_rows", "mul", "mul_mat"), "tt"),
    **dict.fromkeys(("l2_norm", "norm", "rms_norm", "scale"), "tf"),
    "cast": "ti",
    "cont_2d": "tll",
    "flash_attn_ext": "ttttfff",
    "new_tensor_4d": "illll",
    "permute": "tiiii",
    "reshape_2d": "tll",
    "reshape_3d": "tlll",
    "rope_ext": "tttiiiffffff",
    "set_rows": "ttt",
    "soft_max_ext": "ttff",
    "view_2d": "tllzz",
}
# The result, and then the parameters. Names lack the prefix `ggml_`, except for the dequantisers.
_SIGNATURES = {
    **{name: f"t p{parameters}" for name, parameters in _OPERATIONS.items()},
    "backend_alloc_ctx_tensors": "p pp",
    "backend_buffer_free": "- p",
    "backend_buffer_set_usage": "- pi",
    "backend_cpu_init": "p ",
    "backend_cpu_set_n_threads": "- pi",
    "backend_dev_description": "s p",
    "backend_free": "- p",
    "backend_get_device": "p p",
    "backend_sched_alloc_graph": "b pp",
    "backend_sched_free": "- p",
    "backend_sched_get_tensor_backend": "p pt",
    "backend_sched_graph_compute": "i pp",
    "backend_sched_new": "p ppizbb",
    "backend_supports_op": "b pt",
    "backend_tensor_get": "- tpzz",
    "backend_tensor_set": "- tpzz",
    "backend_vk_get_device_count": "i ",
    "backend_vk_init": "p z",
    "build_forward_expand": "- pt",
    "dequantize_row_q4_0": "- ppl",
    "dequantize_row_q8_0": "- ppl",
    "flash_attn_ext_set_prec": "- ti",
    "free": "- p",
    "graph_n_nodes": "i p",
    "graph_node": "t pi",
    "init": "p o",
    "is_contiguous": "b t",
    "mul_mat_set_prec": "- ti",
    "nbytes": "z t",
    "nelements": "l t",
    "new_graph_custom": "p pzb",
    "op_desc": "s t",
    "quantize_chunk": "z ipplllp",
    "row_size": "z il",
    "set_output": "- t",
}


class GgmlError(Exception):
    pass


class Library:
    """Has each function of _SIGNATURES as an attribute."""

    def __init__(self, folder: Path) -> None:
        self._files = [ctypes.CDLL(str(folder / name)) for name in FILES]
        # ggml prints to std::cerr, and expects libstdc++ to have set it up, as those from GCC 13
        # on do. This constructs a std::ios_base::Init, as any C++ program would have.
        ctypes.CDLL("libstdc++.so.6")._ZNSt8ios_base4InitC1Ev(ctypes.create_string_buffer(8))

    def __getattr__(self, name: str) -> Any:
        result, parameters = _SIGNATURES[name].split(" ")
        symbol = name if name.startswith("dequantize") else f"ggml_{name}"
        function = next(getattr(file, symbol) for file in self._files if hasattr(file, symbol))
        function.restype = _LETTERS[result]
        function.argtypes = [_LETTERS[letter] for letter in parameters]
        setattr(self, name, function)
        return function
