"""The two kinds of failure that the command line reports as a message, without a traceback."""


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
