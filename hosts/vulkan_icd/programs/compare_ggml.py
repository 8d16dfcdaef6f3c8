#!/usr/bin/env python3
"""Compares ggml's Vulkan backend with its CPU backend, on the first Vulkan device.

Run it under `davit exec`. It prints a line for each graph, and exits with 1 if any fails.
"""

import argparse
import os
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from ggml_graphs import cases
from ggml_graphs.cases import Case
from ggml_graphs.library import GgmlError
from ggml_graphs.values import normalised_error
from ggml_graphs.worker import Worker, add_common_options, positive


def parse_options() -> tuple[argparse.Namespace, list[Case]]:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_options(parser)
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--quick", action="store_true", help="a few graphs of each family")
    which.add_argument("--timed", action="store_true", help="the benchmark's graphs, of one layer")
    parser.add_argument("--device", default="Davit", help="text that the device's name must hold")
    parser.add_argument("--jobs", type=positive, default=1, help="how many graphs run at once")
    parser.add_argument(
        "--runs",
        type=positive,
        default=3,
        help="of each graph; a driver may take another path for one that it has seen",
    )
    options = parser.parse_intermixed_args()
    chosen = cases.timed(4096, 1) if options.timed else cases.compared()
    try:
        chosen = cases.select(chosen, cases.QUICK if options.quick else ())
        return options, cases.select(chosen, options.patterns)
    except ValueError as error:
        parser.error(str(error))


def compare(case: Case, vulkan: Worker, cpu: Worker, runs: int) -> bool:
    start = time.perf_counter()
    try:
        (expected,) = cpu.call("evaluate", case, 1)
        found = vulkan.call("evaluate", case, runs)
        error = max(normalised_error(results, expected) for results in found)
        passed, verdict = error <= case.bound, f"error {error:.1e}, bound {case.bound:.0e}"
    except GgmlError as failure:
        passed, verdict = False, str(failure)
    seconds = time.perf_counter() - start
    line = f"{'ok' if passed else 'FAILED':6} {case.name:40} {seconds:5.1f} s  {verdict}\n"
    print(line + vulkan.take_log(), end="", flush=True)
    return passed


def compare_all(options: argparse.Namespace, queue: Iterator[Case], is_first: bool) -> list[bool]:
    threads = max(1, len(os.sched_getaffinity(0)) // options.jobs)
    with closing(Worker(options)) as vulkan, closing(Worker(options, cpu_threads=threads)) as cpu:
        device = vulkan.start()
        if options.device not in device:
            raise GgmlError(f"the device is {device}. Run under `davit exec`, or give --device.")
        banner = vulkan.take_log()
        if is_first:
            print(banner, end="", flush=True)
        return [compare(case, vulkan, cpu, options.runs) for case in queue]


def main() -> int:
    options, chosen = parse_options()
    if options.list:
        print(*(case.name for case in chosen), sep="\n")
        return 0
    queue = iter(chosen)
    with ThreadPoolExecutor(options.jobs) as pool:
        jobs = [pool.submit(compare_all, options, queue, i == 0) for i in range(options.jobs)]
        verdicts = [verdict for job in jobs for verdict in job.result()]
    print(f"{verdicts.count(True)} passed, {verdicts.count(False)} failed")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except GgmlError as error:
        sys.exit(f"compare_ggml: {error}")
