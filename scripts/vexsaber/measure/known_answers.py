"""Run suites of known answers. This is `kat`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vexsaber import vectors
from vexsaber.build.image import MissingSymbol
from vexsaber.measure.bench import check
from vexsaber.measure.checking import Checker, Checks
from vexsaber.measure.choices import Names, Socs, chosen_socs
from vexsaber.measure.comparison import board_at, board_patience, chosen_points, fitted, known_schemes
from vexsaber.measure.point import Point
from vexsaber.measure.sharing import Share, share_runs, with_progress
from vexsaber.schemes.cases import Case
from vexsaber.schemes.outside.settings import Code
from vexsaber.support.console import counting
from vexsaber.support.errors import InputError, blamed_on
from vexsaber.targets import Target


@dataclass(frozen=True)
class KatReport:
    """The known answers that one implementation has given on one SoC."""

    title: str
    passed: int
    summary: str  # with what was left out, and why


def check_answers(
    file: Path | None,
    scheme: Names,
    soc: Socs,
    impl: Names,
    code: Code,
    *,
    settings: Names = None,
    expected: Path | None,
    limit: int | None,
    port: str | None,
    max_cycles: int | None,
) -> Iterator[KatReport]:
    """The arguments are the command's options. A wrong answer raises ResultError."""
    known, has_any = known_schemes(scheme, impl, code)
    if has_any and file:
        code = _checked_against(file, code, is_alone=not (known or expected))
    elif has_any and expected and not known:
        raise InputError("--expected is for ACVP files, which --scheme any does not take")
    suites = vectors.suites(known, file, expected, are_defaults=not scheme) if known else {}
    scheme = scheme or [each.name for each in suites]
    socs = chosen_socs(soc, settings, default="full")
    with board_at(port, board_patience(scheme, max_cycles), socs[0].path) as board:
        socs = fitted([board.soc] if board and not (soc or settings) else socs, board, named=True)
        for point in chosen_points(scheme, socs, impl, code, max_cycles):
            suite = suites.get(point.scheme) or point.scheme.known_answers()
            cases = suite.cases[:limit]
            with counting(str(point), len(cases)) as advance:
                lacking, passed = run_cases(point, board, cases, advance, max_cycles)
            ran = len(cases) - lacking
            left_out = [
                f"{count} left out {reason}"
                for count, reason in (
                    (suite.left_out, "as they are for other parameter sets"),
                    (len(suite.cases) - len(cases), "by --limit"),
                    (lacking, "as the folder lacks their functions"),
                )
                if count
            ]
            source = board.description if board else "simulation"
            summary = "; ".join([f"{point}: {ran} of {ran} cases passed ({source})", *left_out])
            sentences = [f"{summary}.", suite.note, point.scheme.note, *passed.remarks]
            yield KatReport(str(point), ran, " ".join(filter(None, sentences)))


def _checked_against(file: Path, code: Code, *, is_alone: bool) -> Code:
    """For --scheme any, the file does what --rsp does."""
    if not is_alone:
        raise InputError(
            "a file for --scheme any is NIST's .rsp, and goes with no other scheme or --expected"
        )
    if other := next((each.rsp for each in code.folders if each.rsp not in (None, file.resolve())), None):
        raise InputError(f"both {file} and {other} are given as the known answers. Name one.")
    return replace(code, folders=tuple(replace(folder, rsp=file) for folder in code.folders))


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
