"""One case of any vector file, which both the firmware and the Python reference can be held against."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from vexsaber.schemes.base import Scheme
from vexsaber.schemes.cases import Case, expect
from vexsaber.schemes.interface import Values
from vexsaber.schemes.referenced import Referenced
from vexsaber.schemes.rsp_fields import Stated
from vexsaber.support.errors import InputError, ResultError
from vexsaber.targets import Session


class Result(NamedTuple):
    op: str
    field: str
    got: bytes | int
    wanted: bytes | int


@dataclass(frozen=True, kw_only=True)
class Answer(ABC):
    name: str

    @abstractmethod
    def results(self, session: Session | None) -> Iterator[Result]:
        """Run the operations on the firmware, or without a session on the reference.

        Each takes the outputs of the one before, not the file's, so a wrong answer gives one wrong result.
        """


def outputs(
    scheme: Referenced, session: Session | None, op: str, inputs: Values, coins: bytes = b""
) -> list[bytes]:
    """Those of the firmware, or without a session of the reference."""
    if session is None:
        return [*scheme.compute(op, inputs, coins).values.values()]
    interface = scheme.interface
    return [*interface.successful(op, interface.call(session, op, inputs, coins)).values()]


def compared(op: str, stated: Sequence[Stated | None], got: Sequence[bytes]) -> Iterator[Result]:
    """The results of an operation, for those of its outputs that the file states."""
    for field, value in zip(stated, got, strict=True):
        if field:
            yield Result(op, field.name, value, field.value)


def as_cases(scheme: Scheme, file: Path, answers: Sequence[Answer]) -> list[Case]:
    """Refuses a file for another algorithm, whose failure would say nothing of the firmware."""
    if all(map(_is_of_another_algorithm, answers)):
        raise InputError(
            f"{file} is for another algorithm or version than {scheme.name}, though its sizes fit: "
            "the Python reference disagrees with its every case, from key generation on"
        )
    return [Case(answer.name, partial(_check, answer)) for answer in answers]


def _is_of_another_algorithm(answer: Answer) -> bool:
    """Whether a key is wrong and something else too. One wrong field alone is a wrong answer."""
    wrong = _disagreements(answer)
    return next(wrong, None) == "keygen" and next(wrong, None) is not None


def _disagreements(answer: Answer) -> Iterator[str]:
    """The operation of each result that the reference gets otherwise than the file."""
    try:
        yield from (result.op for result in answer.results(None) if result.got != result.wanted)
    except ValueError:
        yield "the check of an input"


def _check(answer: Answer, session: Session) -> None:
    for op, field, got, wanted in answer.results(session):
        try:
            expect(f"{field} from {op}" if op else field, got, wanted)
        except ResultError as error:
            if next(_disagreements(answer), None) is None:
                raise
            raise ResultError(f"{error}. The Python reference disagrees with this case too.") from None
