"""Run a suite of known answers."""

from collections.abc import Callable, Sequence
from functools import partial

from vexsaber.build.image import MissingSymbol
from vexsaber.measure.bench import Point, run_challenge
from vexsaber.measure.sharing import Share, share_runs
from vexsaber.schemes.cases import Case
from vexsaber.support.errors import ResultError
from vexsaber.targets import Target


def run_cases(
    point: Point,
    board: Target | None,
    cases: Sequence[Case],
    advance: Callable[[], object] = lambda: None,
    max_cycles: int | None = None,
) -> int:
    """Raise for the first case with a wrong answer. Without a board, each core runs a simulator.

    A file's cases seldom hold a forgery, so those of `Point.challenges` go with them.
    Returns how many cases were left out because a user's folder lacks their function.
    """
    image, target = point.image(["keygen"]), board or point.simulator(max_cycles)
    lacking: list[MissingSymbol] = []

    def run_share(share: Share) -> None:
        with point.shown(target).start(image) as session, session.isolated():
            for number in share:
                case = cases[number]
                try:
                    if missing := _unless_lacking(point, partial(case.run, session)):
                        lacking.append(missing)
                    for challenge in point.challenges(number):
                        _unless_lacking(point, partial(run_challenge, challenge, session))
                except ResultError as error:
                    raise ResultError(f"{point}: case {case.name}: {error}") from error
                advance()

    share_runs(len(cases), target, run_share)
    if len(lacking) == len(cases):
        point.image()  # which says what would help, if it is one of the three operations that is missing
        raise lacking[0]
    return len(lacking)


def _unless_lacking(point: Point, run: Callable[[], object]) -> MissingSymbol | None:
    """A user's folder need not have every function."""
    try:
        run()
    except MissingSymbol as error:
        if not point.impl.has_own_api:
            raise
        return error
    return None
