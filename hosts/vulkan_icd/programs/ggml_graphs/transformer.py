"""Layers of a Llama-like model, from the operations that llama.cpp uses and in its order."""

import math
from dataclasses import dataclass

import numpy as np

from ggml_graphs.graph import Graph, Node, shape_of, stride_of
from ggml_graphs.library import PRECISION_F32, Rope, Type

EPSILON = 1e-5


@dataclass(frozen=True)
class Model:
    width: int
    heads: int
    cached_heads: int
    feed_forward: int
    # The cache's positions. The tokens take the last of them.
    context: int
    layers: int = 1
    flash: bool = True

    @property
    def head_size(self) -> int:
        return self.width // self.heads


def positions_of(graph: Graph, tokens: int, context: int, kind: Type) -> Node:
    return graph.constant(np.arange(context - tokens, context), kind)


def causal_mask(graph: Graph, tokens: int, context: int, kind: Type) -> Node:
    sees = np.arange(context) <= np.arange(context - tokens, context)[:, np.newaxis]
    return graph.constant(np.where(sees, 0, -np.inf), kind)


def rotate(graph: Graph, x: Node, positions: Node, mode: Rope, dimensions: int) -> Node:
    no_yarn = (0, 10000.0, 1.0, 0.0, 1.0, 32.0, 1.0)
    return graph.apply("rope_ext", x, positions, None, dimensions, mode, *no_yarn)


def normalise(graph: Graph, x: Node) -> Node:
    return graph.apply("mul", graph.apply("rms_norm", x, EPSILON), graph.random(shape_of(x)[0]))


def attend(graph: Graph, queries: Node, keys: Node, values: Node, mask: Node, flash: bool) -> Node:
    """Each is (size, heads, positions), but without `flash` values are (positions, size, heads)."""
    size, heads, tokens, _ = shape_of(queries)
    scale = 1 / math.sqrt(size)
    queries = graph.apply("permute", queries, 0, 2, 1, 3)
    keys = graph.apply("permute", keys, 0, 2, 1, 3)
    if flash:
        values = graph.apply("permute", values, 0, 2, 1, 3)
        mixed = graph.apply("flash_attn_ext", queries, keys, values, mask, scale, 0, 0)
        graph.ggml.flash_attn_ext_set_prec(mixed, PRECISION_F32)
        return graph.apply("reshape_2d", mixed, size * heads, tokens)
    scores = graph.apply("mul_mat", keys, queries)
    graph.ggml.mul_mat_set_prec(scores, PRECISION_F32)
    mixed = graph.apply("mul_mat", values, graph.apply("soft_max_ext", scores, mask, scale, 0))
    return graph.apply("cont_2d", graph.apply("permute", mixed, 0, 2, 1, 3), size * heads, tokens)


class _Decoder:
    def __init__(self, graph: Graph, model: Model, kind: Type, tokens: int) -> None:
        self._graph, self._model, self._kind, self._tokens = graph, model, kind, tokens
        self._cached_width = model.head_size * model.cached_heads
        self._positions = positions_of(graph, tokens, model.context, Type.i32)
        self._mask = causal_mask(
            graph, tokens, model.context, Type.f16 if model.flash else Type.f32
        )
        self._rows = positions_of(graph, tokens, model.context, Type.i64)
        rows = np.arange(model.context - tokens, model.context)[:, np.newaxis]
        cells = rows + model.context * np.arange(self._cached_width)
        self._transposed_cells = graph.constant(cells.reshape(-1), Type.i64)

    def layer(self, x: Node) -> Node:
        apply = self._graph.apply
        x = apply("add", self._attention(normalise(self._graph, x)), x)
        normalised = normalise(self._graph, x)
        gate = self._project(normalised, self._model.feed_forward)
        up = self._project(normalised, self._model.feed_forward)
        return apply("add", self._project(apply("swiglu_split", gate, up), self._model.width), x)

    def _project(self, x: Node, outputs: int) -> Node:
        weights = self._graph.weights(shape_of(x)[0], outputs, self._kind)
        return self._graph.apply("mul_mat", weights, x)

    def _heads(self, x: Node, heads: int) -> Node:
        size = self._model.head_size
        projected = self._project(x, size * heads)
        return self._graph.apply("reshape_3d", projected, size, heads, self._tokens)

    def _cache(self, x: Node) -> Node:
        graph, model = self._graph, self._model
        cache = graph.random(self._cached_width, model.context, kind=Type.f16)
        rows = graph.apply("view_2d", x, self._cached_width, self._tokens, stride_of(x, 2), 0)
        graph.schedule(graph.apply("set_rows", cache, rows, self._rows))
        return graph.apply("reshape_3d", cache, model.head_size, model.cached_heads, model.context)

    def _cache_transposed(self, x: Node) -> Node:
        graph, model = self._graph, self._model
        cache = graph.random(1, self._cached_width * model.context, kind=Type.f16)
        cells = graph.apply("reshape_2d", x, 1, self._cached_width * self._tokens)
        graph.schedule(graph.apply("set_rows", cache, cells, self._transposed_cells))
        return graph.apply("reshape_3d", cache, model.context, model.head_size, model.cached_heads)

    def _attention(self, x: Node) -> Node:
        graph, model = self._graph, self._model
        queries, keys = (
            rotate(graph, self._heads(x, heads), self._positions, Rope.normal, model.head_size)
            for heads in (model.heads, model.cached_heads)
        )
        values = self._heads(x, model.cached_heads)
        graph.schedule(queries, values, keys)
        keys = self._cache(keys)
        values = self._cache(values) if model.flash else self._cache_transposed(values)
        mixed = attend(graph, queries, keys, values, self._mask, model.flash)
        return self._project(mixed, model.width)


def layers(graph: Graph, model: Model, kind: Type, tokens: int) -> list[Node]:
    # The input is small, so that it does not hide the layers' errors when it is added to them.
    x = graph.random(model.width, tokens, limit=0.1)
    decoder = _Decoder(graph, model, kind, tokens)
    for _ in range(model.layers):
        x = decoder.layer(x)
    return [x]
