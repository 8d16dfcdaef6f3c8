"""Maps a batch over Ray actors, one for each device. It needs the extra `davit[ray]`."""

from __future__ import annotations

import copy
import itertools
import os
import pickle
from collections import deque
from collections.abc import Generator, Iterable, Mapping, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np

import davit
from davit._kernel import Launch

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

_GPU_BACKENDS = ("cuda", "vulkan")
# One chunk travels while the other runs.
_CHUNKS_OF_A_WORKER = 2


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
        **kernel_options: As for `Device.kernel`, such as `entry_point` or `plan`.
    """
    _require_at_least("chunk_size", chunk_size, 1)
    _require_at_least("retries", retries, 0)
    if isinstance(items, Mapping):
        raise TypeError("items is one mapping, but must hold one for each call: pass [items]")
    if not ray.is_initialized():
        raise RuntimeError("davit.ray starts no cluster of its own: call ray.init() first")
    backend = _choose_backend(backend, bool(check))
    resource = "GPU" if backend in _GPU_BACKENDS else "CPU"
    count = _count_workers(workers, resource)
    # Files are read here, so the other machines need none.
    if not isinstance(program, davit.Program):
        program = davit.Program.from_file(program, entry_point=kernel_options.get("entry_point"))
    kernel_options["links"] = [
        link if isinstance(link, davit.Program) else davit.Program.from_file(link)
        for link in kernel_options.get("links", ())
    ]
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
        actors = [actor_class.remote() for _ in range(count)]
        total = len(items) if isinstance(items, Sized) else None
        try:
            with tqdm(total=total, unit="item", disable=not progress) as bar:
                for result in _results(actors, stored_job, items, chunk_size):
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


def _count_workers(wanted: int | None, resource: str) -> int:
    """Ray would wait for ever to place a worker that the cluster has no room for."""
    amounts = [int(node["Resources"].get(resource, 0)) for node in ray.nodes() if node["Alive"]]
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


def _results(
    actors: list[Any], job: list[Any], items: Iterable[_Item], size: int
) -> Generator[Any, None, None]:
    pool = ActorPool(actors * _CHUNKS_OF_A_WORKER)
    numbered = enumerate(items)
    in_flight: deque[int] = deque()  # The number of each chunk's first item.
    while True:
        while pool.has_free() and (chunk := list(itertools.islice(numbered, size))):
            first = chunk[0][0]
            arguments = (job, first, [_checked(number, item) for number, item in chunk])
            pool.submit(lambda actor, values: actor.run.remote(*values), arguments)
            in_flight.append(first)
        if not in_flight:
            return
        first = in_flight.popleft()
        try:
            results, error = pickle.loads(pool.get_next())
        except RayActorError as death:
            death.error_msg = f"item {first}: its worker died too often. {death.error_msg}"
            raise
        yield from results
        if error is not None:
            raise error


def _checked(number: int, item: object) -> _Item:
    if isinstance(item, tuple):
        return item
    if not isinstance(item, Mapping):
        raise TypeError(f"item {number} must be a dict of arguments, not {type(item).__name__}")
    return dict(item)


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
                    last = first + len(items) - 1
                    return [], _prefixed(error, f"one of items {first} to {last}")
        # One at a time, which after a failed batch finds the item at fault.
        results = []
        for number, item in enumerate(items, first):
            try:
                own = _own_copy(item)
                results.append(launch(*own) if isinstance(own, tuple) else launch(**own))
            except Exception as error:
                return results, _prefixed(error, f"item {number}")
        return results, None

    def _open(self, job: _Job) -> Launch:
        device = davit.open(job.backend, ordinal=_assigned_ordinal(job.backend), check=job.check)
        self._launch = device.kernel(job.program, **job.kernel_options).over(**job.over)
        return self._launch


def _own_copy(item: _Item) -> _Item:
    """A copy that the kernel may write, but for what Ray stores, which is shared and read-only."""
    copies: dict[int, Any] = {}  # One array under two names remains one.

    def take(value: Any) -> Any:
        return ray.get(value) if isinstance(value, ray.ObjectRef) else copy.deepcopy(value, copies)

    if isinstance(item, tuple):
        return tuple(take(value) for value in item)
    return {name: take(value) for name, value in item.items()}


def _prefixed(error: Exception, place: str) -> Exception:
    message, *rest = error.args or ("",)
    error.args = (f"{place}: {message}", *rest)
    return error
