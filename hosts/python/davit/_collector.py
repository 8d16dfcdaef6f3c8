"""The thread that lets go of other libraries' arrays once their work has ended."""

import atexit
import os
import threading

from davit import _core, _cuda

_PERIOD_SECONDS = 0.02


class _Collector:
    def __init__(self) -> None:
        self._has_loans = threading.Event()
        self._is_closed = threading.Event()
        self._thread: threading.Thread | None = None

    def wake(self) -> None:
        self._has_loans.set()
        if self._thread is None and not self._is_closed.is_set():
            self._thread = threading.Thread(target=self._run, name="davit loans", daemon=True)
            try:
                self._thread.start()
            except RuntimeError:  # The interpreter is exiting, so the loans need not end.
                self._thread = None

    def close(self) -> None:
        """Freeing an array runs its library's code, in which the exit must not catch a thread."""
        self._is_closed.set()
        self._has_loans.set()
        if self._thread is not None:
            self._thread.join()

    def _run(self) -> None:
        _cuda.spare_graph_captures()
        while not self._is_closed.is_set():
            self._has_loans.wait()
            if self._is_closed.wait(_PERIOD_SECONDS):
                return
            self._has_loans.clear()
            if _core.collect_loans():
                self._has_loans.set()

    def reset_after_fork(self) -> None:
        _core.forget_loans()
        _Collector.__init__(self)


_collector = _Collector()
wake = _collector.wake
atexit.register(_collector.close)
os.register_at_fork(after_in_child=_collector.reset_after_fork)
