"""A case that the firmware must pass, and the words for a wrong result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from vexsaber.support.errors import ResultError
from vexsaber.targets import Session


class Untested(Exception):
    """A case does not apply to this code. The text is a sentence for its rows."""


@dataclass(frozen=True)
class Case:
    """One known answer. `run` raises ResultError if the firmware gives another, and may raise Untested."""

    name: str
    run: Callable[[Session], object]


@dataclass(frozen=True)
class Suite:
    cases: Sequence[Case]
    left_out: int = 0  # cases of the file that are for other schemes
    note: str = ""  # how the file was read, if it left a choice


def expect(field: str, got: bytes | int, wanted: bytes | int) -> None:
    """Require a result of the firmware to be right, or else name its first wrong byte."""
    if got == wanted:
        return
    if isinstance(got, int) or isinstance(wanted, int):
        raise ResultError(f"{field} is {got!r}, expected {wanted!r}")
    if len(got) != len(wanted):
        raise ResultError(f"{field} has {len(got)} bytes, expected {len(wanted)}")
    first = next(n for n, byte in enumerate(got) if byte != wanted[n])
    raise ResultError(f"{field} differs at byte {first}: got {got[first]:02X}, expected {wanted[first]:02X}")
