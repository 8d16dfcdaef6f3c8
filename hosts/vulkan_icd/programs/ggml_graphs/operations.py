"""Graphs of one operation, or of a few that ggml fuses. Each function gives its graph's outputs."""

import numpy as np

from ggml_graphs.graph import Graph, Node, stride_of
from ggml_graphs.library import Rope, Type
from ggml_graphs.transformer import EPSILON, attend, causal_mask, normalise, positions_of, rotate

Shape = tuple[int, ...]


def product(graph: Graph, kind: Type, outputs: int, inputs: int, tokens: int) -> list[Node]:
    weights = graph.weights(inputs, outputs, kind)
    return [graph.apply("mul_mat", weights, graph.random(inputs, tokens))]


def batched_product(graph: Graph, kind: Type, tokens: int) -> list[Node]:
    """Each of three matrices serves two batches."""
    weights = graph.random(256, 40, 3, kind=kind)
    return [graph.apply("mul_mat", weights, graph.random(256, tokens, 6))]


def norm(graph: Graph, operation: str, shape: Shape) -> list[Node]:
    return [graph.apply(operation, graph.random(*shape, limit=10), EPSILON)]


def weighted_norm(graph: Graph, shape: Shape) -> list[Node]:
    """A residual sum, its norm and the norm's weights."""
    return [normalise(graph, graph.apply("add", graph.random(*shape), graph.random(*shape)))]


def rope(graph: Graph, mode: Rope, kind: Type, size: int, rotated: int, tokens: int) -> list[Node]:
    positions = positions_of(graph, tokens, 512, Type.i32)
    return [rotate(graph, graph.random(size, 6, tokens, kind=kind), positions, mode, rotated)]


def softmax(graph: Graph, mask: Type | None, context: int, tokens: int, bias: float) -> list[Node]:
    scores = graph.random(context, tokens, 3, limit=10)
    masked = None if mask is None else causal_mask(graph, tokens, context, mask)
    return [graph.apply("soft_max_ext", scores, masked, 0.5, bias)]


def attention(
    graph: Graph, flash: bool, kind: Type, size: int, group: int, context: int, tokens: int
) -> list[Node]:
    """Two cached heads, each of which serves `group` heads of queries."""
    queries = graph.random(size, 2 * group, tokens, limit=4)
    keys = graph.random(size, 2, context, kind=kind)
    values = graph.random(*((size, 2, context) if flash else (context, size, 2)), kind=kind)
    mask = causal_mask(graph, tokens, context, Type.f16 if flash else Type.f32)
    return [attend(graph, queries, keys, values, mask, flash)]


def elementwise(graph: Graph, operation: str, kind: Type, *shapes: Shape) -> list[Node]:
    # The range is that of ggml's tests, and overflows a careless exponential.
    return [graph.apply(operation, *(graph.random(*s, kind=kind, limit=150) for s in shapes))]


def scale(graph: Graph, shape: Shape) -> list[Node]:
    return [graph.apply("scale", graph.random(*shape), 0.3)]


def cast(graph: Graph, source: Type, target: Type, shape: Shape) -> list[Node]:
    return [graph.apply("cast", graph.random(*shape, kind=source), target)]


def copy_into_view(graph: Graph, target: Type) -> list[Node]:
    """The whole target is compared, so a write outside the view shows."""
    whole = graph.random(100, 9, kind=target)
    offset = stride_of(whole, 1) + 8 * stride_of(whole, 0)
    view = graph.apply("view_2d", whole, 67, 5, stride_of(whole, 1), offset)
    graph.schedule(graph.apply("cpy", graph.random(67, 5), view))
    return [whole]


def make_contiguous(graph: Graph, kind: Type, axes: Shape) -> list[Node]:
    return [graph.apply("cont", graph.apply("permute", graph.random(70, 37, 3, kind=kind), *axes))]


def _some_rows(graph: Graph, count: int, among: int, kind: Type) -> Node:
    return graph.constant(np.random.default_rng(count).permutation(among)[:count], kind)


def set_rows(
    graph: Graph, kind: Type, index: Type, width: int, rows: int, among: int
) -> list[Node]:
    table = graph.random(width, among, kind=kind)
    indices = _some_rows(graph, rows, among, index)
    return [graph.apply("set_rows", table, graph.random(width, rows), indices)]


def get_rows(graph: Graph, kind: Type, tokens: int) -> list[Node]:
    table = graph.random(768, 50, kind=kind)
    return [graph.apply("get_rows", table, _some_rows(graph, tokens, 50, Type.i32))]
