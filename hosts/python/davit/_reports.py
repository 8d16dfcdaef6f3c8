"""What a kernel takes of a GPU, and what lints find in it."""

from dataclasses import dataclass
from typing import Literal

from davit._errors import Code, Error

LintLevel = Literal["allow", "warn", "deny"]


@dataclass(frozen=True, slots=True, kw_only=True)
class LintFinding:
    """What a lint found at `origin`, which is "file:line" or the file alone."""

    lint: str
    level: LintLevel
    origin: str
    message: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    """What a kernel takes of a GPU, from `Backend.report`.

    `registers` and `local_bytes` are those of each invocation. `occupancy` goes from 0 to 1, and
    `occupancy_limit` names what bounds it.
    """

    architecture: str
    registers: int
    static_shared_bytes: int
    local_bytes: int
    spill_store_bytes: int
    spill_load_bytes: int
    occupancy: float
    workgroup_invocations: int
    workgroups_per_compute_unit: int
    occupancy_limit: str
    findings: tuple[LintFinding, ...]


class LintError(Error):
    """A lint that is denied found something. `report` is the whole report."""

    __module__ = "davit"

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message, Code.FAILED_PRECONDITION)
        self.report = report

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (str(self), self.report), self.__dict__
