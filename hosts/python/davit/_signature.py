"""The names by which a kernel takes its arguments, and the slow paths of converting them."""

import collections
import dataclasses
import keyword
import operator
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

import numpy as np

from davit import _core
from davit._errors import Error
from davit._plan import Binding, Parameter, Plan
from davit._producers import is_masked
from davit._recipe import OUTPUT_CACHE_MODES, Recipe

if TYPE_CHECKING:
    from davit._device import Device
    from davit._program import Program

_DEFAULT_BLOCK = 256


def _as_keyword(name: str) -> str:
    """Gives "lambda" for "lambda_", and leaves a name that stands for no keyword."""
    bare = name.removesuffix("_")
    return bare if keyword.iskeyword(bare) else name


class Outputs(tuple[Any, ...]):
    """The arrays that a kernel writes, when there are several, in the order of its plan.

    They also go by name: `outputs.sums` or `outputs["sums"]`.
    """

    def __new__(cls, arrays: Iterable[Any], names: Iterable[str]) -> "Outputs":
        self = super().__new__(cls, arrays)
        vars(self).update(zip(names, self, strict=True))
        return self

    @overload
    def __getitem__(self, key: SupportsIndex | str, /) -> Any: ...
    @overload
    def __getitem__(self, key: slice, /) -> tuple[Any, ...]: ...
    def __getitem__(self, key: SupportsIndex | str | slice, /) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        return vars(self)[key if key in vars(self) else _as_keyword(key)]

    def __getattr__(self, name: str) -> Any:
        if _as_keyword(name) in vars(self):
            return self[name]
        raise AttributeError(f"the kernel has no output {name!r}; it has {', '.join(vars(self))}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Outputs, (tuple(self), tuple(vars(self)))

    def __repr__(self) -> str:
        return f"Outputs({', '.join(f'{name}={array!r}' for name, array in vars(self).items())})"


Outputs.__module__ = "davit"  # Pickles name it there.


def plain_number(value: object) -> int | float | None:
    """None for an array of another library too, since reading it would wait for its device."""
    if isinstance(value, np.ndarray) and is_masked(type(value)):
        return None
    if isinstance(value, np.generic | np.ndarray):
        if value.ndim != 0 or value.dtype.kind not in "biuf":
            return None
        return float(value.item()) if value.dtype.kind == "f" else int(value.item())
    if hasattr(value, "__dlpack__"):
        return None
    if hasattr(value, "__index__"):
        return operator.index(value)
    return float(value) if hasattr(value, "__float__") else None


def plain_sequence(values: object) -> tuple[object, ...] | None:
    if isinstance(values, np.ndarray) and values.ndim == 1:
        return tuple(values)
    return tuple(values) if isinstance(values, Sequence) and not isinstance(values, str) else None


def _candidates_of(binding: Binding, is_in_array: bool) -> list[str]:
    """Its names, best first, as `davit run` has them."""
    names = [
        binding.name,
        *binding.aliases,
        str(binding.binding),
        f"{binding.set}.{binding.binding}",
    ]
    index = f"[{binding.array_index}]" if is_in_array else ""
    return [name.removesuffix(index) + index for name in names if name]


class Description:
    """What `_core.Signature` is made from. Arrays have the first indices, and then parameters."""

    def __init__(self, device: "Device", program: "Program", recipe: Recipe) -> None:
        self.device = device
        self.pipeline = device._create_pipeline(recipe)
        self.plan = self.pipeline.plan()
        self.name = program.name
        self.is_native = program.is_native
        self.cuda_ordinal = device.info.ordinal if device.info.backend == "cuda" else -1
        self.bindings = [each for each in self.plan.bindings if each.role != "shared"]
        self._recipe = recipe
        self.guessed = [self._is_guessed(each) for each in self.bindings]
        self.labels, self.indices = self._name_arguments()
        self.positions = self._order_arguments()
        self.block = self._default_block()
        self._written = [
            label
            for label, each in zip(self.labels, self.bindings, strict=False)
            if each.writes or each.role in ("output", "input_output")
        ]

    def outputs(self, arrays: Iterable[object]) -> Outputs:
        return Outputs(arrays, self._written)

    def usage(self) -> str:
        """Such as "x: float32[], result: float32[] (optional), a: float32"."""
        kinds = [*map(self._kind_of_array, range(len(self.bindings)))]
        kinds += map(_kind_of_parameter, self.plan.parameters)
        order = self.positions or range(len(kinds))
        return ", ".join(f"{self.labels[index]}: {kinds[index]}" for index in order) or "nothing"

    def slot_of(self, name: str, option: str) -> int:
        slot = self.indices.get(name, len(self.bindings))
        if slot >= len(self.bindings):
            arrays = ", ".join(self.labels[: len(self.bindings)]) or "none"
            raise ValueError(f"{self.name}: {option} names no array {name!r}; it has {arrays}")
        return slot

    def variant(self, keeps_outputs: bool, is_uncached: bool) -> _core.Pipeline:
        """The same kernel with other roles, or without its output cache."""
        recipe = dataclasses.replace(
            self._recipe, sibling=self.pipeline if self.is_native else None
        )
        if keeps_outputs:
            recipe = dataclasses.replace(recipe, plan=_with_outputs_as_inputs(self.plan))
        if is_uncached:
            recipe = dataclasses.replace(
                recipe,
                output_cache=OUTPUT_CACHE_MODES["off"],
                output_cache_entries=0,
                output_cache_bytes=0,
            )
        return self.device._create_pipeline(recipe)

    def _kind_of_array(self, slot: int) -> str:
        binding = self.bindings[slot]
        dtype = None if self.guessed[slot] else binding.dtype
        return f"{dtype or 'any'}[]" + " (optional)" * (binding.role == "output")

    def _is_guessed(self, binding: Binding) -> bool:
        """A plan may correct only what the kernel does not declare. Floats are never a mere guess:
        the code is seen to compute on them."""
        if not self.is_native or (binding.dtype or "").startswith("float"):
            return False
        if self._recipe.plan is not None and binding.element_size > 1:
            return False
        other = dataclasses.replace(binding, dtype=None, element_size=binding.element_size + 1)
        bindings = tuple(other if each is binding else each for each in self.plan.bindings)
        draft = dataclasses.replace(self.plan, bindings=bindings)
        try:
            _core.reflect(dataclasses.replace(self._recipe, plan=draft))
        except Error:
            return False
        return True

    def _name_arguments(self) -> tuple[list[str], dict[str, int]]:
        """A parameter keeps its name. A name that several bindings have goes to none of them,
        unless it is the first choice of only one."""
        lengths = collections.Counter((each.set, each.binding) for each in self.bindings)
        choices = [
            _candidates_of(each, lengths[each.set, each.binding] > 1) for each in self.bindings
        ]
        first = len(choices)
        indices: dict[str, int] = {}
        for place, parameter in enumerate(self.plan.parameters):
            number = str(parameter.position) if self.is_native else f"parameter {place}"
            choices.append([name for name in (parameter.name, number) if name])
            indices.setdefault(choices[-1][0], first + place)
        for ranked in ([names[:1] for names in choices], choices):
            claims = collections.Counter(name for names in ranked for name in set(names))
            for index, names in enumerate(ranked):
                for name in names:
                    if claims[name] == 1:
                        indices.setdefault(name, index)
        labels = [
            sys.intern(next(name for name in names if indices.get(name) == index))
            for index, names in enumerate(choices)
        ]
        for name, index in list(indices.items()):
            if keyword.iskeyword(name):
                indices.setdefault(name + "_", index)
        return labels, indices

    def _order_arguments(self) -> list[int]:
        if not self.is_native:
            return []
        places = [each.binding for each in self.bindings]
        places += [each.position for each in self.plan.parameters]
        return sorted(range(len(places)), key=places.__getitem__)

    def _default_block(self) -> tuple[int, int, int] | None:
        if any(self.plan.workgroup_size):
            return None
        return min(_DEFAULT_BLOCK, self.pipeline.max_workgroup_invocations or _DEFAULT_BLOCK), 1, 1


def _kind_of_parameter(parameter: Parameter) -> str:
    kind = parameter.dtype or f"{parameter.stride} bytes"
    return kind if parameter.count == 1 else f"{parameter.count} of {kind}"


def _with_outputs_as_inputs(plan: Plan) -> Plan:
    bindings = tuple(
        dataclasses.replace(each, role="input_output") if each.role == "output" else each
        for each in plan.bindings
    )
    return dataclasses.replace(plan, bindings=bindings)
