#!/usr/bin/env python3
"""Times ggml's graphs on Davit's Vulkan driver beside another, the peer, by turns.

The peer runs twice: limited to KHR cooperative matrices, and unrestricted. A graph that fails, or
on whose result the drivers differ, gives the exit status 1. A missed target does not.
"""

import argparse
import shlex
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median
from typing import TypeVar

from ggml_graphs import cases
from ggml_graphs.cases import Case
from ggml_graphs.library import GgmlError
from ggml_graphs.report import PEERS, Table, operation_times
from ggml_graphs.values import normalised_error
from ggml_graphs.worker import Worker, add_common_options, positive

# Davit compiles code for a shape, in the background, once it has been launched 128 times.
DAVIT_WARM_UP_RUNS = 140
PEER_WARM_UP_RUNS = 10
ROUND_SECONDS = 0.01

Sides = dict[str, Worker]
T = TypeVar("T")


def parse_options() -> tuple[argparse.Namespace, list[Case]]:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_options(parser)
    parser.add_argument(
        "--davit",
        action="append",
        metavar="COMMAND",
        help="by default `davit`; give it again to add another, such as 'env A=1 other/davit'",
    )
    parser.add_argument("--backend", default="cuda", help="Davit's; by default cuda")
    parser.add_argument("--peer", type=Path, metavar="MANIFEST", help="by default the system's")
    parser.add_argument("--width", type=positive, default=4096, help="a multiple of 512")
    parser.add_argument("--layers", type=positive, default=4, help="in each graph `layer`")
    parser.add_argument("--rounds", type=positive, default=7)
    parser.add_argument(
        "--warm-up", type=positive, default=10, metavar="SECONDS", help="at most, for each graph"
    )
    parser.add_argument(
        "--operations", action="store_true", help="time each operation, which slows the graphs"
    )
    options = parser.parse_intermixed_args()
    if options.width % 512:
        parser.error(f"--width is {options.width}, and must be a multiple of 512")
    if options.layers > 32:
        parser.error(f"--layers is {options.layers}, and may be 32 at most")
    if options.peer and not options.peer.is_file():
        parser.error(f"--peer is {options.peer}, which is not a file")
    try:
        return options, cases.select(cases.timed(options.width, options.layers), options.patterns)
    except ValueError as error:
        parser.error(str(error))


def launchers(options: argparse.Namespace) -> dict[str, list[str]]:
    common = ["env", "GGML_VK_PERF_LOGGER=1"] if options.operations else ["env"]
    sides = {}
    for number, command in enumerate(options.davit or ["davit"], start=1):
        name = "Davit" if number == 1 else f"Davit {number}"
        sides[name] = [*common, *shlex.split(command), "exec", "--backend", options.backend, "--"]
    peer = [*common, f"VK_DRIVER_FILES={options.peer.resolve()}"] if options.peer else common
    return sides | {PEERS[0]: [*peer, "GGML_VK_DISABLE_COOPMAT2=1"], PEERS[1]: peer}


def on_each(sides: Sides, action: Callable[[Worker], T], at_once: bool) -> dict[str, T]:
    def act(name: str) -> T:
        try:
            return action(sides[name])
        except GgmlError as error:
            raise GgmlError(f"{name}: {error}") from None

    if not at_once:
        return {name: act(name) for name in sides}
    with ThreadPoolExecutor(len(sides)) as pool:
        return dict(zip(sides, pool.map(act, sides), strict=True))


def start(sides: Sides) -> None:
    for name, device in on_each(sides, Worker.start, at_once=True).items():
        if ("Davit" in device) == (name in PEERS):
            raise GgmlError(f"the device of {name} is {device}. Check --davit and --peer.")
        # ggml says what it makes of the device.
        details = sides[name].take_log().partition("ggml_vulkan: 0 = ")[2].partition("\n")[0]
        print(f"{name}: {details or device}")


def warm_up(sides: Sides, case: Case, most_seconds: int) -> None:
    peers = [sides[name] for name in PEERS]

    def warm(worker: Worker) -> bool:
        worker.call("load", case)
        runs = PEER_WARM_UP_RUNS if worker in peers else DAVIT_WARM_UP_RUNS
        is_warm = bool(worker.call("warm_up", runs, most_seconds))
        worker.take_log()
        return is_warm

    for name, is_warm in on_each(sides, warm, at_once=True).items():
        if not is_warm:
            print(f"{case.name}: {name} is timed before it is warm; raise --warm-up")


def time_round(worker: Worker) -> float:
    # The first run pays for the device's turn from another process.
    return float(median(worker.call("run_for", ROUND_SECONDS, 2)[1:]))


def measure(sides: Sides, case: Case, rounds: int) -> dict[str, float]:
    order = list(sides.items())
    samples = []
    for _ in range(rounds):
        samples.append(on_each(dict(order), time_round, at_once=False))
        order.append(order.pop(0))
    results = on_each(sides, lambda worker: worker.call("results"), at_once=True)
    for name, found in results.items():
        error = normalised_error(found, results[PEERS[0]])
        if error > case.bound:
            raise GgmlError(f"{name} differs from {PEERS[0]} by {error:.1e}, over {case.bound}")
    return {name: median(sample[name] for sample in samples) for name in sides}


def run(sides: Sides, chosen: list[Case], options: argparse.Namespace) -> bool:
    table = Table(list(sides))
    print(table.heading())
    rows = {}
    for case in chosen:
        try:
            warm_up(sides, case, options.warm_up)
            rows[case.name] = measure(sides, case, options.rounds)
        except GgmlError as error:
            print(f"FAILED {case.name}: {error}", file=sys.stderr, flush=True)
            continue
        print(table.row(case.name, rows[case.name]), flush=True)
        if options.operations:
            logs = {name: operation_times(worker.take_log()) for name, worker in sides.items()}
            print(*table.operations(logs), sep="\n", flush=True)
    if not options.operations:
        print("", *table.means(rows), sep="\n")
    if failures := len(chosen) - len(rows):
        print(f"{failures} of {len(chosen)} graphs failed, and are in no mean.")
    return not failures


def main() -> int:
    options, chosen = parse_options()
    if options.list:
        print(*(case.name for case in chosen), sep="\n")
        return 0
    with ExitStack() as stack:
        sides = {
            name: stack.enter_context(closing(Worker(options, launcher)))
            for name, launcher in launchers(options).items()
        }
        start(sides)
        return 0 if run(sides, chosen, options) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except GgmlError as error:
        sys.exit(f"bench_ggml: {error}")
