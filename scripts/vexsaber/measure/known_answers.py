"""Run a suite of known answers."""

from collections.abc import Callable, Sequence

from vexsaber.build.image import MissingSymbol
from vexsaber.measure.bench import check
from vexsaber.measure.checking import Checker, Checks
from vexsaber.measure.point import Point
from vexsaber.measure.sharing import Share, share_runs, with_progress
from vexsaber.schemes.cases import Case
from vexsaber.support.errors import blamed_on
from vexsaber.targets import Target


def run_cases(
    point: Point,
    board: Target | None,
    cases: Sequence[Case],
    advance: Callable[[], object] = lambda: None,
    max_cycles: int | None = None,
) -> tuple[int, Checks]:
    """Raise for the first case with a wrong answer. Without a board, each core runs a simulator.

    A file's cases seldom hold a forgery, so the checks of `bench` follow them.
    Returns how many cases were left out because a user's folder lacks their function, and those checks.
    """
    image, target = point.image(["keygen"]), board or point.simulator(max_cycles)
    lacking: list[MissingSymbol] = []

    def run_share(share: Share) -> None:
        with with_progress(target, str(point)).start(image) as session, session.isolated():
            for number in share:
                try:
                    with blamed_on(f"{point}: case {cases[number].name}"):
                        cases[number].run(session)
                except MissingSymbol as error:
                    if not point.impl.has_own_api:
                        raise
                    lacking.append(error)
                advance()

    share_runs(len(cases), target, run_share)
    if len(lacking) == len(cases):
        point.image()  # which says what would help, if it is one of the three operations that is missing
        raise lacking[0]
    with point.blamed():
        return len(lacking), check(
            point, Checker(str(point), point.scheme, image, target, point.impl.has_own_api)
        )
