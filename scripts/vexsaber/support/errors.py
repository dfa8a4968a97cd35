"""The two kinds of failure that the command line reports as a message, without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class VexSaberError(Exception):
    exit_status: int


class ResultError(VexSaberError):
    """A wrong result, a missed budget, or firmware that trapped or hung."""

    exit_status = 1


class InputError(VexSaberError):
    """Bad input or a missing tool."""

    exit_status = 2


class LinkError(InputError):
    """The port cannot be used, or the board behind it has stopped answering."""


@contextmanager
def blamed_on(culprit: object) -> Iterator[None]:
    """A wrong result inside names the culprit first."""
    try:
        yield
    except ResultError as error:
        raise ResultError(f"{culprit}: {error}") from error
