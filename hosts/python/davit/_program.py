"""Source text, SPIR-V or native code, compiled and validated."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, cast, final, get_args

import numpy as np

from davit import _core, _stored
from davit._choices import choose
from davit._plan import Plan
from davit._recipe import Constants, Recipe, plain_constants

# Both are in the order of the C ABI's numbers, from 1.
Language = Literal["spirv", "spirv_assembly", "glsl", "hlsl", "cuda", "ptx", "cubin", "fatbin"]
Format = Literal["spirv", "builtin", "ptx", "cubin", "fatbin", "cuda"]

FilePath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = str | bytes | bytearray | memoryview
Defines: TypeAlias = Mapping[str, str | float | None] | Iterable[str]

_LANGUAGES = {name: number for number, name in enumerate(get_args(Language), start=1)}
_EXTENSIONS = {"spirv": "spv", "spirv_assembly": "spvasm", "glsl": "comp", "cuda": "cu"}
_SPIRV_VERSIONS = {f"1.{minor}": 0x10000 | minor << 8 for minor in range(7)}


@dataclass(frozen=True, slots=True, kw_only=True)
class Constant:
    """A specialisation constant. `name` is empty if the program gives none."""

    id: int
    name: str
    dtype: str | None
    default: bool | int | float


@dataclass(frozen=True, slots=True, kw_only=True)
class Variable:
    """A `__device__` or `__constant__` variable. See `Kernel.variable`."""

    name: str
    nbytes: int
    is_constant: bool


@final
class Program:
    """Compiled and validated code, with one kernel or several. It needs no device.

    It never changes. It pickles with all that it includes, so the process that loads it needs none
    of its files. Two programs are equal if their names and their code are.
    """

    __slots__ = ("__weakref__", "_compiled", "_facts")
    _compiled: _core.Program
    _facts: dict[str, Any]

    def __init__(self, *_args: object, **_kwargs: object) -> None:
        raise TypeError("make a Program with Program.from_file or Program.from_source")

    @staticmethod
    def from_file(
        path: FilePath,
        *,
        language: Language | None = None,
        entry_point: str | None = None,
        defines: Defines = (),
        include_folders: Iterable[FilePath] = (),
        spirv_version: str | None = None,
        options: Iterable[str] = (),
        instances: Iterable[str] = (),
        architecture: str | None = None,
    ) -> Program:
        """Compiles a file.

        Args:
            language: By default that of its extension: .comp, .glsl, .hlsl, .spv, .spvasm, .cu,
                .ptx, .cubin or .fatbin.
            entry_point: The HLSL function to compile, if not "main". In other languages, one that
                the program must have.
            defines: {"TILE": 16}, or ["TILE=16"]. A name alone, or with None, is defined as 1.
            include_folders: Searched after the including file's own folder.
            spirv_version: From "1.0" to "1.6".
            options: For CUDA C++: NVRTC's own, such as "--std=c++20".
            instances: For CUDA C++: those of templates to compile, such as "scan<float, 256>".
            architecture: For CUDA C++: the only one to compile for, such as "sm_90a".
        """
        name = _path_text("path", path)
        if "\n" in name:
            raise ValueError(
                "the path has several lines; for source text, use the argument `source`"
            )
        return _create(
            name,
            None,
            language=language,
            entry_point=entry_point,
            defines=defines,
            include_folders=include_folders,
            spirv_version=spirv_version,
            options=options,
            instances=instances,
            architecture=architecture,
        )

    @staticmethod
    def from_source(
        source: Source,
        *,
        language: Language | None = None,
        name: FilePath | None = None,
        entry_point: str | None = None,
        defines: Defines = (),
        include_folders: Iterable[FilePath] = (),
        spirv_version: str | None = None,
        options: Iterable[str] = (),
        instances: Iterable[str] = (),
        architecture: str | None = None,
    ) -> Program:
        """Compiles text, or takes the bytes of SPIR-V, a cubin or a fatbin.

        It needs `language` or `name`. The other arguments are those of `from_file`.

        Args:
            name: Stands for the file. It appears in messages, its extension gives the language,
                and quoted includes are looked for beside it.
        """
        if not isinstance(source, (str, bytes, bytearray, memoryview)):
            raise TypeError(f"source must be a str or bytes, not {type(source).__name__}")
        if name is None:
            if language is None:
                raise TypeError(
                    'source needs a language, such as language="glsl", or a name with an '
                    'extension, such as name="add.cu"'
                )
            choose("language", language, _LANGUAGES)
            name = f"kernel.{_EXTENSIONS.get(language, language)}"
        return _create(
            _path_text("name", name),
            source.encode() if isinstance(source, str) else bytes(source),
            language=language,
            entry_point=entry_point,
            defines=defines,
            include_folders=include_folders,
            spirv_version=spirv_version,
            options=options,
            instances=instances,
            architecture=architecture,
        )

    @staticmethod
    def builtin(name: str) -> Program:
        """A kernel that the backend carries. It needs a plan that is written by hand."""
        return _adopt(_core.builtin_program(name))

    @property
    def name(self) -> str:
        """Its file, or the name that stands for one."""
        return cast(str, self._facts["name"])

    @property
    def format(self) -> Format:
        """What it was compiled to. GLSL, HLSL and SPIR-V assembly all become "spirv"."""
        return cast(Format, get_args(Format)[self._facts["format"] - 1])

    @property
    def is_native(self) -> bool:
        """Whether it is CUDA C++, PTX, a cubin or a fatbin."""
        return self.format not in ("spirv", "builtin")

    @property
    def code(self) -> bytes:
        """Its bytes, in `format`. Those of CUDA C++ are a package of its files and options."""
        return cast(bytes, self._facts["code"])

    @property
    def entry_points(self) -> tuple[str, ...]:
        """The names of its kernels."""
        return tuple(self._facts["entry_points"])

    @property
    def constants(self) -> tuple[Constant, ...]:
        """Its specialisation constants."""
        return tuple(_constant(**each) for each in self._facts["constants"])

    @property
    def variables(self) -> tuple[Variable, ...]:
        """Its `__device__` and `__constant__` variables."""
        return tuple(self._facts["variables"])

    @property
    def warnings(self) -> str:
        """NVRTC's log; empty if there is none."""
        return cast(str, self._facts["warnings"])

    def plan(
        self,
        *,
        entry_point: str | None = None,
        constants: Constants | None = None,
        links: Iterable[Program | FilePath] = (),
        draft: Plan | None = None,
    ) -> Plan:
        """The plan that `Device.kernel` would give it, from what it really reads and writes.

        With `draft`, checks that plan against the kernel and gives it back completed.
        """
        return _core.reflect(
            recipe_for(self, entry_point=entry_point, constants=constants, links=links, plan=draft)
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Program):
            return NotImplemented
        return (self.name, self.format, self.code) == (other.name, other.format, other.code)

    def __hash__(self) -> int:
        return hash((self.name, self.code))

    def __repr__(self) -> str:
        return f"<davit.Program {self.name!r}: {self.format}, {list(self.entry_points)}>"

    def __copy__(self) -> Program:
        return self

    def __deepcopy__(self, _memo: object) -> Program:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _stored.reduced(
            "program", {"name": self.name, "format": self.format, "code": self.code}
        )


@_stored.reader_of("program")
def _read_program(fields: _stored.Fields) -> Program:
    if fields["format"] == "builtin":
        return Program.builtin(fields["name"])
    return Program.from_source(fields["code"], language=fields["format"], name=fields["name"])


def recipe_for(
    program: Program | FilePath,
    *,
    entry_point: str | None = None,
    constants: Constants | None = None,
    links: Iterable[Program | FilePath] = (),
    **rest: Any,
) -> Recipe:
    return Recipe(
        program=_program_of("program", program, entry_point)._compiled,
        entry_point="" if entry_point is None else entry_point,
        constants=plain_constants(constants),
        links=[each._compiled for each in links_of(links)],
        **rest,
    )


def links_of(links: Iterable[Program | FilePath]) -> list[Program]:
    return [_program_of("each of links", each) for each in _several("links", links)]


def _program_of(what: str, given: Program | FilePath, entry_point: str | None = None) -> Program:
    if isinstance(given, Program):
        return given
    if not isinstance(given, (str, os.PathLike)):
        raise TypeError(f"{what} must be a davit.Program or a path, not {type(given).__name__}")
    return Program.from_file(given, entry_point=entry_point)


def _adopt(compiled: _core.Program) -> Program:
    program = object.__new__(Program)
    program._compiled = compiled
    program._facts = compiled.describe()
    return program


def _create(name: str, source: bytes | None, **given: Any) -> Program:
    for what, choices in (("language", _LANGUAGES), ("spirv_version", _SPIRV_VERSIONS)):
        given[what] = 0 if given[what] is None else choose(what, given[what], choices)
    for what in ("entry_point", "architecture"):
        given[what] = "" if given[what] is None else given[what]
    if isinstance(given["defines"], Mapping):
        given["defines"] = [_define(*each) for each in given["defines"].items()]
    given["include_folders"] = [
        _path_text("each of include_folders", folder)
        for folder in _several("include_folders", given["include_folders"])
    ]
    return _adopt(_core.create_program(name, source, given))


def _several(what: str, items: Iterable[Any]) -> Iterable[Any]:
    if isinstance(items, (str, bytes)) or not isinstance(items, Iterable):
        raise TypeError(f"{what} must be a list, not {type(items).__name__}")
    return items


def _path_text(what: str, path: object) -> str:
    if not isinstance(path, (str, os.PathLike)):
        raise TypeError(f"{what} must be a str or a path, not {type(path).__name__}")
    return os.fsdecode(path)


def _define(name: object, value: object) -> str:
    if isinstance(value, np.generic):
        value = value.item()
    if not isinstance(name, str) or not (value is None or isinstance(value, (str, int, float))):
        raise TypeError(f"defines maps names to text, numbers or None; not {name!r} to {value!r}")
    if value is None:
        return name
    return f"{name}={int(value) if isinstance(value, int) else value}"


def _constant(id: int, name: str, dtype: str | None, bits: int) -> Constant:
    default = np.frombuffer(bits.to_bytes(8, "little"), dtype or "uint64")[0].item()
    return Constant(id=id, name=name, dtype=dtype, default=default)
