"""Run a suite of known answers."""

from collections.abc import Callable, Sequence

from vexsaber.errors import ResultError
from vexsaber.measure.bench import Point
from vexsaber.schemes.base import Case
from vexsaber.targets import Target


def run_cases(point: Point, target: Target, cases: Sequence[Case], done: Callable[[], object]) -> None:
    """Stop at the first wrong answer, and name its case."""
    with point.blamed(), target.start(point.image()) as session:
        for case in cases:
            try:
                case.run(session)
            except ResultError as error:
                raise ResultError(f"case {case.name}: {error}") from error
            done()
