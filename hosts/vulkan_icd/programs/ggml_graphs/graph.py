"""A graph on one of ggml's backends: its tensors, their contents, and running it."""

import ctypes
import math
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from ggml_graphs.library import USAGE_WEIGHTS, ContextOptions, GgmlError, Library, Type
from ggml_graphs.values import Array, decode, encode, uniform

# A pointer to a ggml_tensor. Shapes are in ggml's order, with the fastest axis first.
Node = Any

_MOST_NODES = 2048
_CONTEXT_BYTES = 4 << 20


def shape_of(node: Node) -> list[int]:
    return list(node.contents.shape)


def stride_of(node: Node, axis: int) -> int:
    return int(node.contents.strides[axis])


class Graph:
    """Runs through ggml's scheduler, as llama.cpp's do, so the backend may reorder and fuse it.

    `backends` ends with the CPU's, which the scheduler demands. All must run on the first.
    """

    def __init__(self, ggml: Library, backends: Sequence[int]) -> None:
        self.ggml = ggml
        self._backends = backends
        self._owned = ExitStack()
        self._stored = self._new_context()
        self._computed = self._new_context()
        self._graph = ggml.new_graph_custom(self._computed, _MOST_NODES, False)
        self._contents: list[tuple[Node, Iterable[Array]]] = []
        self._outputs: list[Node] = []
        self._scheduler = None

    def close(self) -> None:
        self._owned.close()

    def _new_context(self) -> int:
        context = self.ggml.init(ContextOptions(_CONTEXT_BYTES, None, True))
        self._owned.callback(self.ggml.free, context)
        return int(context)

    def _store(self, kind: Type, shape: Sequence[int], pieces: Iterable[Array]) -> Node:
        node = self.ggml.new_tensor_4d(self._stored, kind, *[*shape, 1, 1, 1][:4])
        self._contents.append((node, pieces))
        return node

    def random(self, *shape: int, kind: Type = Type.f32, limit: float = 1) -> Node:
        seed = len(self._contents)
        return self._store(kind, shape, uniform(self.ggml, seed, kind, math.prod(shape), limit))

    def weights(self, inputs: int, outputs: int, kind: Type) -> Node:
        """A random matrix whose product is as large as what it multiplies."""
        return self.random(inputs, outputs, kind=kind, limit=math.sqrt(3 / inputs))

    def constant(self, values: Array, kind: Type) -> Node:
        return self._store(kind, values.shape[::-1], [encode(self.ggml, values, kind)])

    def apply(self, operation: str, *arguments: object) -> Node:
        return getattr(self.ggml, operation)(self._computed, *arguments)

    def schedule(self, *nodes: Node) -> None:
        """Puts these before whatever is scheduled later. A write to a cache needs that."""
        for node in nodes:
            self.ggml.build_forward_expand(self._graph, node)

    def prepare(self, build: Callable[["Graph"], Sequence[Node]]) -> None:
        ggml = self.ggml
        self._outputs = list(build(self))
        for output in self._outputs:
            if not ggml.is_contiguous(output):
                raise GgmlError("an output is not contiguous: apply `cont` to it")
            ggml.set_output(output)
        self.schedule(*self._outputs)
        nodes = [ggml.graph_node(self._graph, i) for i in range(ggml.graph_n_nodes(self._graph))]
        backend = self._backends[0]
        self._refuse([n for n in nodes if not ggml.backend_supports_op(backend, n)])
        self._upload()
        backends = (ctypes.c_void_p * len(self._backends))(*self._backends)
        scheduler = ggml.backend_sched_new(backends, None, len(backends), _MOST_NODES, False, True)
        self._owned.callback(ggml.backend_sched_free, scheduler)
        if not ggml.backend_sched_alloc_graph(scheduler, self._graph):
            raise GgmlError("there is no memory for the graph's results")
        placed = ggml.backend_sched_get_tensor_backend
        self._refuse([node for node in nodes if placed(scheduler, node) != backend])
        self._scheduler = scheduler

    def _refuse(self, declined: Sequence[Node]) -> None:
        if declined:
            names = sorted({self.ggml.op_desc(node).decode() for node in declined})
            raise GgmlError(f"the backend declines {', '.join(names)}")

    def _upload(self) -> None:
        buffer = self.ggml.backend_alloc_ctx_tensors(self._stored, self._backends[0])
        if not buffer:
            raise GgmlError("there is no memory for the graph's inputs")
        self._owned.callback(self.ggml.backend_buffer_free, buffer)
        self.ggml.backend_buffer_set_usage(buffer, USAGE_WEIGHTS)
        for node, pieces in self._contents:
            offset = 0
            for piece in pieces:
                self.ggml.backend_tensor_set(node, piece.ctypes.data, offset, piece.nbytes)
                offset += piece.nbytes

    def run(self) -> float:
        """Gives the seconds that ggml took to compute the graph and wait for it."""
        compute = self.ggml.backend_sched_graph_compute
        start = time.perf_counter()
        status = compute(self._scheduler, self._graph)
        seconds = time.perf_counter() - start
        if status != 0:
            raise GgmlError(f"computing the graph gave the status {status}")
        return seconds

    def results(self) -> list[Array]:
        return [self._read(output) for output in self._outputs]

    def _read(self, node: Node) -> Array:
        data = np.empty(self.ggml.nbytes(node), np.uint8)
        self.ggml.backend_tensor_get(node, data.ctypes.data, 0, data.nbytes)
        return decode(self.ggml, data, Type(node.contents.type), self.ggml.nelements(node))
