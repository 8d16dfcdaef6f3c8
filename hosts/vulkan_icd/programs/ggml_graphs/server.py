"""The child process that holds a backend. It answers pickled calls of Server's methods."""

import os
import pickle
import sys
import time
from pathlib import Path

from ggml_graphs.cases import Case
from ggml_graphs.graph import Graph
from ggml_graphs.library import GgmlError, Library
from ggml_graphs.values import Array

_PAUSE_SECONDS = 0.04


class Server:
    def __init__(self, folder: Path) -> None:
        self._ggml = Library(folder)
        self._backends = [self._ggml.backend_cpu_init()]
        self._graph = Graph(self._ggml, self._backends)

    def use_cpu(self, threads: int) -> str:
        self._ggml.backend_cpu_set_n_threads(self._backends[0], threads)
        return self._device_name()

    def use_vulkan(self) -> str:
        # Unless it is told, ggml passes over a device that is a CPU.
        os.environ.setdefault("GGML_VK_VISIBLE_DEVICES", "0")
        if self._ggml.backend_vk_get_device_count() == 0:
            raise GgmlError("ggml finds no Vulkan device")
        self._backends.insert(0, self._ggml.backend_vk_init(0))
        return self._device_name()

    def _device_name(self) -> str:
        device = self._ggml.backend_get_device(self._backends[0])
        return str(self._ggml.backend_dev_description(device).decode())

    def load(self, case: Case) -> None:
        self._graph.close()
        self._graph = Graph(self._ggml, self._backends)
        self._graph.prepare(case.build)

    def run_for(self, seconds: float, least_runs: int) -> list[float]:
        """Gives the time of each run."""
        end = time.perf_counter() + seconds
        times: list[float] = []
        while len(times) < least_runs or time.perf_counter() < end:
            times.append(self._graph.run())
        return times

    def warm_up(self, runs: int, most_seconds: float) -> bool:
        """Runs the graph until a driver no longer compiles for it. False if the time ran out."""
        self._graph.run()
        end = time.perf_counter() + most_seconds
        for _ in range(runs):
            if time.perf_counter() > end:
                return False
            self._graph.run()
        quiet_pauses = 0
        while quiet_pauses < 2:
            if time.perf_counter() > end:
                return False
            self._graph.run()
            before = time.process_time()
            time.sleep(_PAUSE_SECONDS)
            is_quiet = time.process_time() - before < _PAUSE_SECONDS / 2
            quiet_pauses = quiet_pauses + 1 if is_quiet else 0
        return True

    def results(self) -> list[Array]:
        return self._graph.results()

    def evaluate(self, case: Case, runs: int) -> list[list[Array]]:
        """Gives the results of each run."""
        self.load(case)
        results = []
        for _ in range(runs):
            self._graph.run()
            results.append(self.results())
        return results

    def close(self) -> None:
        self._graph.close()
        for backend in self._backends:
            self._ggml.backend_free(backend)


def serve(folder: Path) -> None:
    # What a library prints must not get among the answers.
    with os.fdopen(0, "rb") as calls, os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)
        server = Server(folder)
        while calls.peek(1):
            method, arguments = pickle.load(calls)
            try:
                answer = getattr(server, method)(*arguments)
            except GgmlError as error:
                answer = error
            pickle.dump(answer, answers)
            answers.flush()
        server.close()


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
