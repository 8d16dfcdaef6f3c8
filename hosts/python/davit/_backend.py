"""Plugins, the devices that they offer, and what they compile with no device."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import NoReturn, final

from davit import _core
from davit._checker import Check
from davit._choices import choose
from davit._device import Device
from davit._errors import Code, Error
from davit._infos import DeviceInfo
from davit._plan import Plan
from davit._program import FilePath, Program, recipe_for
from davit._recipe import Constants, size_or_default
from davit._reports import LintLevel, Report

_LINT_LEVELS = {"allow": 1, "warn": 2, "deny": 3}


@final
class Backend:
    """A loaded plugin. Loading one touches no driver, so it works on a machine with no GPU.

    Devices that are opened from one `Backend` may copy between each other's buffers, and wait on
    each other's tickets.

    Args:
        name: "cuda", "null", "cuda:1", "auto" or a plugin's path. By default $DAVIT_BACKEND, or
            else "auto", which takes "cuda" if that has a device and otherwise "null".
    """

    __slots__ = ("__weakref__", "_facts", "_plugin")

    def __init__(self, name: FilePath | None = None) -> None:
        if isinstance(name, os.PathLike):
            name = os.path.abspath(name)  # A Path drops "./", which tells a file from a name.
        if name is not None and not isinstance(name, str):
            raise TypeError(f"backend must be a name or a path, not {type(name).__name__}")
        self._plugin = _core.open_backend(name or "")
        self._facts = self._plugin.describe()

    @property
    def name(self) -> str:
        """Such as "cuda" or "null"."""
        return self._facts[0]

    @property
    def version(self) -> str:
        """The plugin's own version."""
        return self._facts[1]

    @property
    def path(self) -> str:
        """The plugin's file."""
        return self._facts[2]

    @property
    def choice(self) -> str | None:
        """Why "auto" took it; None if it was named."""
        return self._facts[3] or None

    def devices(self) -> list[DeviceInfo]:
        """Describes its devices without opening them. If it has none, an `Error` says why."""
        return self._plugin.devices()

    def compile(
        self,
        program: Program | FilePath,
        emit: str,
        *,
        architecture: str | None = None,
        entry_point: str | None = None,
        constants: Constants | None = None,
        plan: Plan | None = None,
        links: Iterable[Program | FilePath] = (),
        unchecked: bool = False,
        fast_math: bool = False,
    ) -> bytes:
        """Gives the backend's code for a kernel. It needs no device.

        Args:
            emit: "ir", "ptx" or "cubin": whichever the backend has.
            architecture: Such as "sm_90". The other arguments are those of `Device.kernel`.
        """
        recipe = recipe_for(
            program,
            entry_point=entry_point,
            constants=constants,
            plan=plan,
            links=links,
            unchecked=unchecked,
            fast_math=fast_math,
        )
        return self._plugin.compile(recipe, "" if architecture is None else architecture, emit)

    def report(
        self,
        program: Program | FilePath,
        *,
        architecture: str | None = None,
        lints: Mapping[str, LintLevel] | None = None,
        workgroup_invocations: int | None = None,
        shared_bytes: int = 0,
        entry_point: str | None = None,
        constants: Constants | None = None,
        plan: Plan | None = None,
        links: Iterable[Program | FilePath] = (),
        unchecked: bool = False,
        fast_math: bool = False,
    ) -> Report:
        """Says what a kernel takes of a GPU, and what the lints find in it. It needs no device.

        Args:
            lints: Such as {"spills": "deny"}. Those left out warn.
            workgroup_invocations: With `shared_bytes`, the launch that the occupancy is for.

        Raises:
            LintError: A lint that is denied found something.
        """
        if lints is not None and not isinstance(lints, Mapping):
            raise TypeError(f"lints must be a dict, not {type(lints).__name__}")
        levels = {
            name: choose(f"the level of {name!r}", level, _LINT_LEVELS)
            for name, level in (lints or {}).items()
        }
        recipe = recipe_for(
            program,
            entry_point=entry_point,
            constants=constants,
            plan=plan,
            links=links,
            unchecked=unchecked,
            fast_math=fast_math,
        )
        return self._plugin.report(
            recipe,
            "" if architecture is None else architecture,
            levels,
            size_or_default("workgroup_invocations", workgroup_invocations),
            shared_bytes,
        )

    def warm_disk_cache(
        self,
        program: Program | FilePath,
        *,
        architecture: str | None = None,
        entry_point: str | None = None,
        constants: Constants | None = None,
        plan: Plan | None = None,
        links: Iterable[Program | FilePath] = (),
        unchecked: bool = False,
        fast_math: bool = False,
    ) -> None:
        """Compiles a kernel into the disk cache, where a device of that architecture finds it."""
        recipe = recipe_for(
            program,
            entry_point=entry_point,
            constants=constants,
            plan=plan,
            links=links,
            unchecked=unchecked,
            fast_math=fast_math,
        )
        self._plugin.warm(recipe, "" if architecture is None else architecture)

    def __repr__(self) -> str:
        return f"<davit.Backend {self.name!r}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a davit.Backend belongs to its process; pickle its name")


def open(
    backend: Backend | FilePath | None = None,
    *,
    ordinal: int | None = None,
    check: bool | Check = False,
    pipeline_cache_entries: int | None = None,
    output_cache_bytes: int | None = None,
) -> Device:
    """Opens a device. Each call gives a new one, with objects, caches and counters of its own.

    Args:
        backend: A `Backend`, or a name for one. By default $DAVIT_BACKEND; or else "cuda" if that
            has a device, and otherwise "null", which runs kernels on the CPU.
        ordinal: Which of the backend's devices, from 0.
        check: Whether to look for faults in every launch, such as races. "auto" then takes "null".
        pipeline_cache_entries: How many compiled kernels it keeps; 1,024 by default.
        output_cache_bytes: The room for cached results, of all kernels; 256 MiB by default.
    """
    if not isinstance(check, (bool, Check)):
        raise TypeError(f"check must be a bool or a davit.Check, not {type(check).__name__}")
    if not isinstance(backend, Backend):
        backend = Backend(backend)
        if check and backend.choice:
            backend = Backend("auto:check")
    return Device._open(
        backend,
        ordinal,
        Check() if check is True else check or None,
        size_or_default("pipeline_cache_entries", pipeline_cache_entries),
        size_or_default("output_cache_bytes", output_cache_bytes),
    )


def backends() -> list[str]:
    """The names of the plugins that are installed. It loads none."""
    return list(_core.list_backends())


def devices(backend: Backend | FilePath | None = None) -> list[DeviceInfo]:
    """Describes the devices of one backend, by default the one that `open` takes.

    The list is empty if the backend has no driver or no device. `Backend.devices` says why.
    """
    try:
        return (backend if isinstance(backend, Backend) else Backend(backend)).devices()
    except Error as error:
        if error.code != Code.UNAVAILABLE:
            raise
        return []
