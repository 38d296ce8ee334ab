"""streak.Error, and how the library's errors become Python's."""

import os
import warnings


class Error(Exception):
    """Damaged input, a limit, or a GPU that cannot be used. For a bad argument it is a ValueError too."""

    __module__ = "streak"


class ArgumentError(Error, ValueError):
    pass


class FileError(Error, OSError):
    refusal = 0  # The errno, if the system has refused a call. OSError's own would change the message.


def from_library(kind: type[Error], message: bytes, refusal: int) -> Error:
    error = kind(message.decode(errors="backslashreplace"))
    if isinstance(error, FileError):
        error.refusal = refusal
    return error


def warn_of(messages: list[str], subject: str | None = None, depth: int = 2) -> None:
    """`depth` counts the calls between the user's and this."""
    for message in messages:
        warnings.warn(message if subject is None else f"{subject}: {message}", stacklevel=depth + 2)


class naming:
    """Starts an Error's message with what it is about. What the system refused becomes Python's own OSError."""

    __slots__ = ("_subject",)  # A class, since contextlib would add a microsecond to each call.

    def __init__(self, subject: str | None) -> None:
        self._subject = subject

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._subject is None or not isinstance(error, Error):
            return
        if isinstance(error, FileError) and error.refusal:
            raise OSError(error.refusal, os.strerror(error.refusal), self._subject) from None
        error.args = (f"{self._subject}: {error}",)
