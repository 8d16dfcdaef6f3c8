"""The exceptions that come from libdavit."""

import enum


class Code(enum.IntEnum):
    """The kind of an `Error`, numbered as in the C ABI."""

    __module__ = "davit"

    CANCELLED = 1
    UNKNOWN = 2
    INVALID_ARGUMENT = 3
    DEADLINE_EXCEEDED = 4
    NOT_FOUND = 5
    ALREADY_EXISTS = 6
    PERMISSION_DENIED = 7
    RESOURCE_EXHAUSTED = 8
    FAILED_PRECONDITION = 9
    ABORTED = 10
    OUT_OF_RANGE = 11
    UNIMPLEMENTED = 12
    INTERNAL = 13
    UNAVAILABLE = 14
    DATA_LOSS = 15
    UNAUTHENTICATED = 16


class Error(RuntimeError):
    """A failure in libdavit or a backend. Its message gives the cause, the place and the remedy."""

    __module__ = "davit"

    def __init__(self, message: str, code: Code = Code.UNKNOWN) -> None:
        super().__init__(message)
        self.code = code


def error_for(message: str, code: int) -> Error:
    """Called by the compiled module. A plugin may give a code that this release does not know."""
    return Error(message, next((each for each in Code if each == code), Code.UNKNOWN))
