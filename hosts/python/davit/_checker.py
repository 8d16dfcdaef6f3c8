"""The checker's options, and the faults that it finds in kernels."""

import re
import threading
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from davit._errors import Code, Error


@dataclass(frozen=True, slots=True, kw_only=True)
class Check:
    """How a device checks its kernels, for `davit.open(check=...)`.

    Attributes:
        ignore: Kinds of fault not to report, such as "race" or "uninitialized".
        steps: The work that a launch may do while none of its workgroups ends.
    """

    ignore: Collection[str] = ()
    steps: int | None = None

    def __post_init__(self) -> None:
        if isinstance(self.ignore, Iterable) and not isinstance(self.ignore, str):
            object.__setattr__(self, "ignore", tuple(self.ignore))
        if self.steps == 0:
            raise ValueError("steps must be at least 1, or None for the default")


@dataclass(frozen=True, slots=True, kw_only=True)
class CheckSite:
    """What one invocation did at one place. `line` is 0 if the kernel has no line information."""

    file: str
    line: int
    source: str
    instruction: str
    action: str
    workgroup: tuple[int, int, int]
    invocation: tuple[int, int, int]


@dataclass(frozen=True, slots=True, kw_only=True)
class CheckFinding:
    """A fault, at its first occurrence; `count` says how many there were.

    `str` gives the whole fault for people, and `dataclasses.asdict` the members of its JSON.
    """

    kind: str
    kernel: str
    message: str
    space: str
    variable: str
    index: int | None
    count: int
    sites: tuple[CheckSite, ...]
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


class CheckError(Error):
    """The checker found faults in a launch. They are in `findings`, and the device stays usable."""

    __module__ = "davit"

    def __init__(self, message: str, findings: Iterable[CheckFinding] = ()) -> None:
        super().__init__(message, Code.FAILED_PRECONDITION)
        self.findings = tuple(findings)


class Findings:
    """One device's findings, on their way to exceptions and to `Device.take_findings`.

    libdavit gives each finding once, but a failed queue raises its error at every wait.
    """

    _REMEMBERED = 1024

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._untaken: list[CheckFinding] = []
        self._unclaimed: list[CheckFinding] = []
        self._claimed: dict[str, list[CheckFinding]] = {}

    def take(self, collect: Callable[[], Iterable[CheckFinding]]) -> list[CheckFinding]:
        with self._lock:
            self._add(collect())
            taken, self._untaken = self._untaken, []
        return taken

    def explain(self, error: Error, collect: Callable[[], Iterable[CheckFinding]]) -> Error:
        """Gives a CheckError in place of the error of a launch with faults."""
        message = str(error)
        summary = re.search(r"(?m)^\d+ findings? in (.*)\Z", message)
        if error.code != Code.FAILED_PRECONDITION or summary is None:
            return error
        with self._lock:
            self._add(collect())
            pattern = re.compile(r"(?:, of which \d+ are shown)?(?:; .*)?\Z")
            kernel = pattern.sub("", summary[1], count=1)
            own = [finding for finding in self._unclaimed if finding.kernel == kernel]
            self._unclaimed = [finding for finding in self._unclaimed if finding.kernel != kernel]
            if own:
                self._claimed[message] = own
            else:  # An earlier exception has them: its queue's, or that of another thread.
                own = self._claimed.get(message) or self._shown_in(message)
            if len(self._claimed) > self._REMEMBERED:
                del self._claimed[next(iter(self._claimed))]
        return CheckError(message, own)

    def _add(self, found: Iterable[CheckFinding]) -> None:
        fresh = list(found)
        self._untaken += fresh
        self._unclaimed = (self._unclaimed + fresh)[-self._REMEMBERED :]

    def _shown_in(self, message: str) -> list[CheckFinding]:
        claimed = (finding for findings in self._claimed.values() for finding in findings)
        return list(dict.fromkeys(finding for finding in claimed if finding.message in message))
