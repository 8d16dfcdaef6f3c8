"""The graphs that are compared with the CPU backend's results, and those that are timed."""

import fnmatch
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from ggml_graphs import operations
from ggml_graphs.graph import Graph, Node
from ggml_graphs.library import GATES, UNARY, Rope, Type
from ggml_graphs.transformer import Model, layers

# The bounds on the normalised mean squared error are those of llama.cpp's test-backend-ops.
DEFAULT_BOUND = 1e-7
COPY_BOUND = SOFTMAX_BOUND = 1e-6
PRODUCT_BOUND = ATTENTION_BOUND = 5e-4
LAYER_BOUND = 2e-3

FLOATS = (Type.f32, Type.f16)
CACHE_TYPES = (*FLOATS, Type.q4_0, Type.q8_0)
WEIGHT_TYPES = (*CACHE_TYPES, Type.q4_K, Type.q6_K)
ONE_TOKEN, MANY_TOKENS = 1, 512


@dataclass(frozen=True)
class Case:
    name: str
    bound: float
    function: Callable[..., Sequence[Node]]
    arguments: tuple[object, ...]

    def build(self, graph: Graph) -> Sequence[Node]:
        return self.function(graph, *self.arguments)


def _case(name: str, bound: float, function: Callable[..., list[Node]], *arguments: object) -> Case:
    return Case(name, bound, function, arguments)


def _sizes(shape: Iterable[int]) -> str:
    return "x".join(map(str, shape))


def _product(kind: Type, outputs: int, inputs: int, tokens: int) -> Case:
    name = f"product/{kind.name}/{outputs}x{inputs}/{tokens}"
    return _case(name, PRODUCT_BOUND, operations.product, kind, outputs, inputs, tokens)


def _layer(model: Model, kind: Type, tokens: int) -> Case:
    name = f"layer/{kind.name}/{'flash' if model.flash else 'unfused'}/{tokens}"
    # The layers' errors are independent, so their squares add up.
    return _case(name, LAYER_BOUND * model.layers, layers, model, kind, tokens)


def _products() -> Iterator[Case]:
    for kind in WEIGHT_TYPES:
        ragged = {Type.f32: 301, Type.f16: 301, Type.q4_0: 352, Type.q8_0: 352}.get(kind, 768)
        for tokens in (1, 4, 32, 128):
            yield _product(kind, 256, 512, tokens)
        for tokens in (1, 3, 19, 77):
            yield _product(kind, 131, ragged, tokens)
        # ggml splits so long a sum between workgroups, and may quantise a single token for it.
        for tokens in (1, 64):
            yield _product(kind, 64, 4096, tokens)
        for tokens in (1, 20):
            name = f"product/{kind.name}/batched/{tokens}"
            yield _case(name, PRODUCT_BOUND, operations.batched_product, kind, tokens)


def _norms() -> Iterator[Case]:
    for shape in ((4096, 1), (1025, 7), (64, 5, 3)):
        for name in ("norm", "rms_norm", "l2_norm"):
            yield _case(f"norm/{name}/{_sizes(shape)}", DEFAULT_BOUND, operations.norm, name, shape)
        yield _case(f"norm/fused/{_sizes(shape)}", DEFAULT_BOUND, operations.weighted_norm, shape)


def _ropes() -> Iterator[Case]:
    for mode, kind, sizes in product(Rope, FLOATS, ((128, 128, 1), (128, 128, 33), (80, 32, 5))):
        name = f"rope/{mode.name}/{kind.name}/{sizes[1]}of{sizes[0]}/{sizes[2]}"
        yield _case(name, DEFAULT_BOUND, operations.rope, mode, kind, *sizes)


def _softmaxes() -> Iterator[Case]:
    for mask, (context, tokens) in product((None, *FLOATS), ((77, 33), (2048, 1), (20000, 2))):
        name = f"softmax/{'unmasked' if mask is None else mask.name}/{context}/{tokens}"
        yield _case(name, SOFTMAX_BOUND, operations.softmax, mask, context, tokens, 0)
    yield _case("softmax/alibi/77/33", SOFTMAX_BOUND, operations.softmax, Type.f32, 77, 33, 8)


def _attentions() -> Iterator[Case]:
    lengths = ((512, 1), (113, 1), (256, 3), (256, 64), (113, 35))
    settings = [
        *product((True, False), [Type.f16], ((128, 4), (64, 1)), lengths),
        *product([True], (Type.q8_0, Type.q4_0), [(128, 4)], ((512, 1), (256, 64))),
    ]
    for flash, kind, (size, group), (context, tokens) in settings:
        method = "flash" if flash else "unfused"
        name = f"attention/{method}/{kind.name}/{size}x{group}/{context}/{tokens}"
        arguments = (flash, kind, size, group, context, tokens)
        yield _case(name, ATTENTION_BOUND, operations.attention, *arguments)


def _elementwise() -> Iterator[Case]:
    shape = (334, 7, 2)
    operands: dict[str, dict[str, list[operations.Shape]]] = {
        "activation": {name: [shape] for name in UNARY},
        "glu": {gate: [shape] for gate in GATES},
        "arithmetic": {"add": [shape, shape], "mul": [shape, shape[:1]]},
    }
    operands["glu"].update({f"{gate}_split": [shape, shape] for gate in GATES})
    for family, table in operands.items():
        for (operation, shapes), kind in product(table.items(), FLOATS):
            name = f"{family}/{operation}/{kind.name}"
            yield _case(name, DEFAULT_BOUND, operations.elementwise, operation, kind, *shapes)
    yield _case("arithmetic/scale/f32", DEFAULT_BOUND, operations.scale, shape)


def _bound_to_store(kind: Type, count: int, otherwise: float) -> float:
    """ggml allows for one value of a tensor that is quantised to the next step."""
    step = {Type.q4_0: 1 / 8, Type.q8_0: 1 / 64}.get(kind)
    return otherwise if step is None else step**2 / (0.25 * count)


def _copies() -> Iterator[Case]:
    shape = (256, 5, 3)
    pairs = {pair for kind in CACHE_TYPES for pair in ((Type.f32, kind), (kind, Type.f32))}
    for source, target in sorted(pairs):
        bound = _bound_to_store(target, math.prod(shape), COPY_BOUND)
        name = f"copy/cast/{source.name}/{target.name}"
        yield _case(name, bound, operations.cast, source, target, shape)
    for kind in FLOATS:
        yield _case(f"copy/into_view/{kind.name}", COPY_BOUND, operations.copy_into_view, kind)
        for order, axes in (("transposed", (1, 0, 2, 3)), ("permuted", (0, 2, 1, 3))):
            name = f"copy/{order}/{kind.name}"
            yield _case(name, DEFAULT_BOUND, operations.make_contiguous, kind, axes)


def _rows() -> Iterator[Case]:
    width, among = 256, 20
    for kind, (index, rows) in product(CACHE_TYPES, ((Type.i64, 1), (Type.i64, 9), (Type.i32, 9))):
        bound = _bound_to_store(kind, width * among, DEFAULT_BOUND)
        name = f"set_rows/{kind.name}/{index.name}/{rows}"
        yield _case(name, bound, operations.set_rows, kind, index, width, rows, among)
    for kind, tokens in product(WEIGHT_TYPES, (1, 33)):
        name = f"get_rows/{kind.name}/{tokens}"
        yield _case(name, DEFAULT_BOUND, operations.get_rows, kind, tokens)


def _layers() -> Iterator[Case]:
    model = Model(width=512, heads=4, cached_heads=2, feed_forward=768, context=256)
    for kind, tokens in product(WEIGHT_TYPES, (1, 5, 40)):
        yield _layer(model, kind, tokens)
    for kind, tokens in product((Type.f16, Type.q4_K), (1, 40)):
        yield _layer(replace(model, flash=False), kind, tokens)


def compared() -> list[Case]:
    families = (_products, _norms, _ropes, _softmaxes, _attentions, _elementwise, _copies, _rows)
    return [case for family in (*families, _layers) for case in family()]


# Between them, these reach every family and every type of weights.
QUICK = (
    "product/*/131x*/1",
    "product/f32/131x301/19",
    "product/q6_K/256x512/32",
    "norm/*/1025x7",
    "rope/*/f32/32of80/5",
    "softmax/f16/77/33",
    "attention/*/f16/128x4/113/35",
    "activation/gelu/f32",
    "glu/swiglu_split/f32",
    "arithmetic/mul/f16",
    "copy/cast/f32/q8_0",
    "copy/transposed/f16",
    "set_rows/f16/i64/9",
    "get_rows/q4_K/33",
    "layer/q4_K/flash/1",
    "layer/q4_0/flash/40",
)


def timed(width: int, layer_count: int) -> list[Case]:
    """At a width of 4096, the model has the proportions of Llama 3 8B."""
    heads = width // 128
    model = Model(width, heads, heads // 4, width * 7 // 2, context=1024, layers=layer_count)
    cases = []
    for tokens in (ONE_TOKEN, MANY_TOKENS):
        cases += [_layer(model, kind, tokens) for kind in WEIGHT_TYPES]
        cases.append(_layer(replace(model, flash=False), Type.q4_K, tokens))
        for kind, outputs in product(WEIGHT_TYPES, (width, model.feed_forward)):
            cases.append(_product(kind, outputs, width, tokens))
    return cases


def select(cases: Sequence[Case], patterns: Sequence[str]) -> list[Case]:
    """Takes those that a pattern matches, whole or up to a slash; all if there is no pattern."""

    def matches(case: Case, pattern: str) -> bool:
        return any(fnmatch.fnmatchcase(case.name, pattern + rest) for rest in ("", "/*"))

    for pattern in patterns:
        if not any(matches(case, pattern) for case in cases):
            raise ValueError(f"no graph matches '{pattern}'; --list names them all")
    return [case for case in cases if not patterns or any(matches(case, p) for p in patterns)]
