"""Maps a batch over Ray actors, one for each device. It needs the extra `davit[ray]`."""

from __future__ import annotations

import contextlib
import copy
import inspect
import os
import pickle
import threading
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np

import davit
from davit._device import COMPILE_OPTIONS, program_for
from davit._kernel import Launch
from davit._program import links_of

try:
    import ray
    from ray.exceptions import RayActorError
    from ray.util.actor_pool import ActorPool
    from tqdm.auto import tqdm
except ModuleNotFoundError as absence:
    if absence.name not in ("ray", "tqdm"):
        raise
    raise ModuleNotFoundError(
        f"davit.ray needs {absence.name}, which is not installed. Install Davit with its extra "
        "`ray`, or run `pip install ray tqdm`.",
        name=absence.name,
    ) from None

__all__ = ["map"]

_Item = Mapping[str, Any] | tuple[Any, ...]
_Chunk = tuple[int, list[_Item]]  # With the number of its first item.

_GPU_BACKENDS = ("cuda", "vulkan")
# One chunk travels while the other runs.
_CHUNKS_OF_A_WORKER = 2

# The workers of unfinished maps, by thread and resource.
_reserved: Counter[tuple[int, str]] = Counter()


@dataclass(frozen=True)
class _Job:
    """All that a worker needs to begin, and to begin again after a restart."""

    program: davit.Program
    backend: str
    check: bool | davit.Check
    kernel_options: dict[str, Any]
    over: dict[str, Any]


def map(
    program: davit.Program | str | os.PathLike[str],
    items: Iterable[Mapping[str, Any] | tuple[Any, ...]],
    *,
    over: Mapping[str, Any] | None = None,
    backend: str | None = None,
    check: bool | davit.Check = False,
    workers: int | None = None,
    chunk_size: int = 1,
    retries: int = 3,
    progress: bool = True,
    **kernel_options: Any,
) -> Generator[Any, None, None]:
    """Calls a kernel once for each item on a Ray cluster, and yields the results in order.

    Items are read as there is room for them. The actors start when the first result is asked for,
    and end with the iteration. The caller's arrays are never written.

    Args:
        program: A Program, or the path of one on this machine.
        items: Each call's arguments, as for `Kernel.batch`. A value may be a `ray.ObjectRef`.
        over: The arguments of `Kernel.over`, such as `{"count": 256}`.
        backend: By default `$DAVIT_BACKEND`, or else cuda if the cluster has GPUs, or else null.
        check: As for `davit.open`.
        workers: By default one for each GPU, or on null one for each node.
        chunk_size: How many items go to a worker at a time, to run there as one batch.
        retries: How often Ray restarts a worker that has died, and sends a chunk again.
        progress: Whether a progress bar is shown on standard error.
        **kernel_options: As for `Device.kernel`, such as `entry_point`, `defines` or `plan`.
    """
    _require_at_least("chunk_size", chunk_size, 1)
    _require_at_least("retries", retries, 0)
    if isinstance(items, Mapping):
        raise TypeError("items is one mapping, but must hold one for each call: pass [items]")
    if not isinstance(items, Iterable):
        raise TypeError(f"items must be an iterable of dicts, not {type(items).__name__}")
    if over is not None and not isinstance(over, Mapping):
        raise TypeError(f'over must be a dict, such as {{"count": 256}}, not {type(over).__name__}')
    if not isinstance(check, (bool, davit.Check)):
        raise TypeError(f"check must be a bool or a davit.Check, not {type(check).__name__}")
    if backend is not None and not isinstance(backend, str):
        raise TypeError(f'backend must be a name, such as "cuda", not {type(backend).__name__}')
    _require_known("over", over or {}, davit.Kernel.over, "queue")
    _require_known("map", kernel_options, davit.Device.kernel, "sibling", "source", "name")
    if not ray.is_initialized():
        raise RuntimeError("davit.ray starts no cluster of its own: call ray.init() first")
    backend = _choose_backend(backend, bool(check))
    resource = "GPU" if backend in _GPU_BACKENDS else "CPU"
    count = _count_workers(workers, resource)
    # Files are read here, so the other machines need none.
    compiling = {key: kernel_options.pop(key) for key in COMPILE_OPTIONS if key in kernel_options}
    program = program_for(program, None, kernel_options.get("entry_point"), name=None, **compiling)
    kernel_options["links"] = links_of(kernel_options.get("links", ()))
    job = _Job(program, backend, check, kernel_options, dict(over or {}))
    options = {
        "num_cpus": int(resource == "CPU"),
        "num_gpus": int(resource == "GPU"),
        "max_restarts": retries,
        "max_task_retries": retries,
        "scheduling_strategy": "SPREAD",
    }

    def run() -> Generator[Any, None, None]:
        actor_class = ray.remote(_Worker).options(**options)
        # In a list, Ray leaves the reference for the worker to follow when it needs to.
        stored_job = [ray.put(job)]
        total = len(items) if isinstance(items, Sized) else None
        with _reservation(resource, count):
            actors = [actor_class.remote() for _ in range(count)]
            try:
                with tqdm(total=total, unit="item", disable=not progress) as bar:
                    for result in _results(actors, stored_job, _chunks(items, chunk_size)):
                        bar.update()
                        yield result
            finally:
                # The caller may have shut Ray down before dropping an unfinished iteration.
                for actor in actors if ray.is_initialized() else []:
                    ray.kill(actor)

    return run()


def _require_at_least(name: str, value: object, least: int) -> None:
    if not isinstance(value, (int, np.integer)) or isinstance(value, bool):
        raise TypeError(f"{name} must be an int, not {type(value).__name__}")
    if value < least:
        raise ValueError(f"{name} is {value}, but must be at least {least}")


def _require_known(what: str, names: Iterable[str], call: Callable[..., Any], *local: str) -> None:
    """`local` are arguments of `call` that mean nothing on a worker."""
    known = [x for x in inspect.signature(call).parameters if x not in ("self", "program", *local)]
    for name in names:
        if name not in known:
            raise TypeError(
                f"{what} has no option {name!r}; of {call.__qualname__}'s, it takes "
                + ", ".join(known)
            )


def _choose_backend(name: str | None, checks: bool) -> str:
    """It is chosen once, here, so that no worker whose GPU is unusable falls back on null."""
    name = name or os.environ.get("DAVIT_BACKEND") or "auto"
    if name == "auto":
        checks = checks or os.environ.get("DAVIT_CHECK") == "1"
        if checks:
            return "auto:check"
        return "cuda" if ray.cluster_resources().get("GPU") else "null"
    plugin, has_ordinal, _ = name.partition(":")
    if has_ordinal and plugin in _GPU_BACKENDS:
        raise ValueError(f'the backend is "{name}", but Ray assigns the GPUs: use "{plugin}"')
    return name


def _amounts_of(resource: str) -> list[int]:
    return [int(node["Resources"].get(resource, 0)) for node in ray.nodes() if node["Alive"]]


def _count_workers(wanted: int | None, resource: str) -> int:
    """Ray would wait for ever to place a worker that the cluster has no room for."""
    amounts = _amounts_of(resource)
    if wanted is None:
        # A null device uses all the cores of its machine.
        wanted = max(1, sum(amounts) if resource == "GPU" else sum(x > 0 for x in amounts))
    _require_at_least("workers", wanted, 1)
    if wanted > sum(amounts):
        raise ValueError(
            f"each worker needs a {resource}, so {wanted} are needed, but the Ray cluster has "
            f"{sum(amounts)}. Add nodes, or change `workers` or `backend`."
        )
    return int(wanted)


@contextlib.contextmanager
def _reservation(resource: str, count: int) -> Iterator[None]:
    """A map that waited for another of the same thread would wait for ever."""
    key = (threading.get_ident(), resource)
    held = _reserved[key]
    if held and held + count > (total := sum(_amounts_of(resource))):
        raise ValueError(
            f"unfinished maps hold {held} of the cluster's {total} {resource}s, and this one needs "
            f"{count}. Finish or close them first, or share the {resource}s out with `workers`."
        )
    _reserved[key] += count
    try:
        yield
    finally:
        _reserved[key] -= count


def _results(actors: list[Any], job: list[Any], chunks: Iterator[_Chunk]) -> Iterator[Any]:
    pool = ActorPool(actors * _CHUNKS_OF_A_WORKER)
    in_flight: deque[int] = deque()  # The number of each chunk's first item.
    unsent: Exception | None = None  # It is raised in its turn, after the earlier results.
    while True:
        try:
            while unsent is None and pool.has_free() and (chunk := next(chunks, None)):
                _send(pool, job, *chunk)
                in_flight.append(chunk[0])
        except Exception as fault:
            unsent = fault
        if not in_flight:
            break
        first = in_flight.popleft()
        try:
            results, error = pickle.loads(pool.get_next())
        except RayActorError as death:
            death.error_msg = f"item {first}: its worker died too often. {death.error_msg}"
            raise
        yield from results
        if error is not None:
            raise error
    if unsent is not None:
        raise unsent


def _send(pool: ActorPool, job: list[Any], first: int, items: list[_Item]) -> None:
    try:
        pool.submit(lambda actor, values: actor.run.remote(*values), (job, first, items))
    except Exception as error:
        raise _prefixed(error, first, len(items)) from None


def _chunks(items: Iterable[object], size: int) -> Iterator[_Chunk]:
    """The items that precede an error are given before it is raised."""
    # A generator may fill one array again for each item, before their chunk has left.
    copies = size > 1 and not isinstance(items, Sequence)
    first = 0
    chunk: list[_Item] = []
    try:
        for number, item in enumerate(items):
            chunk.append(_sendable(number, item, copies))
            if len(chunk) == size:
                yield first, chunk
                first, chunk = number + 1, []
    except Exception:
        if chunk:
            yield first, chunk
        raise
    if chunk:
        yield first, chunk


def _sendable(number: int, item: object, copies: bool) -> _Item:
    def take(value: Any) -> Any:
        if isinstance(value, (davit.Array, davit.Buffer)):
            raise TypeError(f"{value!r} cannot leave its process; pass a host array")
        return np.asarray(value) if isinstance(value, memoryview) else value

    try:
        if not isinstance(item, (tuple, Mapping)):
            raise TypeError(f"it must be a dict of arguments, not {type(item).__name__}")
        taken = _with_values(item, take)
        return _own_copy(taken, lambda reference: reference) if copies else taken
    except Exception as error:
        raise _prefixed(error, number) from None


def _assigned_ordinal(backend: str) -> int | None:
    """The device that stands for the GPU which Ray gave this actor."""
    if backend not in _GPU_BACKENDS:
        return None
    (assigned,) = ray.get_runtime_context().get_accelerator_ids()["GPU"]
    # Ray narrows this to the one GPU, unless it was told not to. Vulkan ignores it.
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
    if backend == "cuda" and assigned in visible:
        return visible.index(assigned)
    if not assigned.isdigit():
        raise ValueError(
            f'Ray assigned the GPU "{assigned}", but {backend} knows its devices by number. '
            "List the GPUs by number in CUDA_VISIBLE_DEVICES when starting Ray."
        )
    return int(assigned)


class _Worker:
    """An actor that owns one device."""

    def __init__(self) -> None:
        # The device is opened later: Ray would report a failure here as the actor's death.
        self._launch: Launch | None = None

    def run(self, job: list[Any], first: int, items: list[_Item]) -> bytes:
        """Gives the results up to the first error, and that error or None.

        They are pickled here so that the caller gets the error's own type, and arrays that are
        writable and hold nothing in Ray's object store.
        """
        return pickle.dumps(self._attempt(job, first, items), pickle.HIGHEST_PROTOCOL)

    def _attempt(
        self, job: list[Any], first: int, items: list[_Item]
    ) -> tuple[list[Any], Exception | None]:
        try:
            launch = self._launch or self._open(ray.get(job[0]))
        except Exception as error:
            return [], error
        if len(items) > 1:
            try:
                return launch.batch([_own_copy(item) for item in items]), None
            except Exception as error:
                # A lost device would now fail the first item, whichever was at fault.
                if isinstance(error, davit.Error) and error.code == davit.Code.ABORTED:
                    return [], _prefixed(error, first, len(items))
        # One at a time, which after a failed batch finds the item at fault.
        results = []
        for number, item in enumerate(items, first):
            try:
                own = _own_copy(item)
                results.append(launch(*own) if isinstance(own, tuple) else launch(**own))
            except Exception as error:
                return results, _prefixed(error, number)
        return results, None

    def _open(self, job: _Job) -> Launch:
        device = davit.open(job.backend, ordinal=_assigned_ordinal(job.backend), check=job.check)
        self._launch = device.kernel(job.program, **job.kernel_options).over(**job.over)
        return self._launch


def _own_copy(item: _Item, follow: Callable[[Any], Any] = ray.get) -> _Item:
    """A copy that the kernel may write, but for what Ray stores, which is shared and read-only."""
    copies: dict[int, Any] = {}  # One array under two names remains one.

    def take(value: Any) -> Any:
        return follow(value) if isinstance(value, ray.ObjectRef) else copy.deepcopy(value, copies)

    return _with_values(item, take)


def _with_values(item: _Item, change: Callable[[Any], Any]) -> _Item:
    if isinstance(item, tuple):
        return tuple(change(value) for value in item)
    return {name: change(value) for name, value in item.items()}


def _prefixed(error: Exception, first: int, count: int = 1) -> Exception:
    """Names the item, in an error that pickles: of the same type, if that allows both."""
    place = f"item {first}" if count == 1 else f"one of items {first} to {first + count - 1}"
    message = str(error)
    with contextlib.suppress(Exception):
        named = copy.copy(error)
        named.args = (f"{place}: {message}", *error.args[1:])
        if str(pickle.loads(pickle.dumps(named))) == named.args[0]:
            return named
    return RuntimeError(f"{place}: {type(error).__name__}: {message}")
