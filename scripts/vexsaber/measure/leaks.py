"""Check that no secret decides a cycle count, a fetch address, a data address or a division's operands.

An operation runs several times with other secrets (schemes/twins.py). Firmware marks what may become
public; the later runs get the first run's marked bytes (marks.py), so all that is public is equal.
Only digests of the runs are kept. Two that differ are repeated, to look at the cycles in question.
"""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path

from vexsaber.build.image import Image
from vexsaber.measure import differences, marks
from vexsaber.measure.bench import Point
from vexsaber.measure.marks import TRACKING, Marks
from vexsaber.measure.sharing import with_progress
from vexsaber.schemes.cases import expect
from vexsaber.schemes.twins import FIRST_ADDED, Trial, Twins
from vexsaber.soc import Soc
from vexsaber.support.errors import InputError, ResultError
from vexsaber.targets import Call, Simulator
from vexsaber.targets.observation import BLOCK_CYCLES, Digests, Moment, Moments
from vexsaber.targets.simulator import DEFAULT_MAX_CYCLES

# With an operation's own four secrets that makes ten, and one bit of their hashes is equal in all ten
# with the chance 1 / 512.
USUAL_RANDOM_RUNS = 6
CONFIDENCE = 0.95


class _Difference(ResultError):
    """Two runs can be told apart."""


@dataclass(frozen=True)
class Verdict:
    op: str
    varied: str
    runs: int
    cycles: int
    marks: list[str]  # what the firmware declares public
    random_runs: int = 0
    checked_runs: int = 0  # those whose outputs were compared with the oracle's
    function: str = ""


def check(
    point: Point,
    *,
    more_runs: int = 0,
    max_cycles: int | None = None,
    usual_runs: int = USUAL_RANDOM_RUNS,
) -> Iterator[Verdict]:
    """Raises ResultError at the first leak or wrong output, and InputError if something cannot be judged.

    Each operation gets the secrets of its `Twins`, and `usual_runs + more_runs` random ones.
    """
    image = point.image(marking=TRACKING)
    simulator = point.simulator(max_cycles)
    compare_on = partial(
        compare,
        soc=point.soc,
        random_runs=usual_runs + more_runs,
        max_cycles=simulator.max_cycles,
        title=str(point),
    )
    verdicts, lacking_marks, doubts = [], [], []
    with point.blamed():
        for twins in point.scheme.twins():
            if twins.needs_marks and not marks.are_tracked(image):
                if not twins.unmarked:
                    lacking_marks.append(twins.op)
                    continue
                twins = twins.unmarked()
                doubts.append(f"Of {twins.op} it varied the {twins.varied}, and cannot judge {twins.beyond}.")
            try:
                verdicts.append(verdict := compare_on(twins, image))
            except _Difference as difference:
                if not twins.may_be_public:
                    raise
                doubts.append(f"It cannot tell whether only public values decide this: {difference}")
                continue
            yield verdict
            if point.impl.has_own_api and verdict.function not in point.scheme.api:
                # Our other form only draws the coins for this one. A folder's may do anything.
                drawing = replace(twins, op=f"{twins.op} through randombytes")
                yield compare_on(drawing, _without(image, verdict.function))
    if lacking_marks or doubts:
        raise InputError(_not_judged(point, lacking_marks, doubts, verdicts))


def _without(image: Image, function: str) -> Image:
    return replace(image, symbols={name: value for name, value in image.symbols.items() if name != function})


def reach(verdicts: Sequence[Verdict]) -> str:
    """A sentence on how rare a branch may go unseen."""
    runs = min(verdict.random_runs for verdict in verdicts)
    # A branch that the share p of all secrets takes is in none of n runs with the chance (1 - p)^n.
    one_in = int(1 / (1 - (1 - CONFIDENCE) ** (1 / runs))) if runs else 0
    if one_in < 2:
        return f"With {runs} random secrets, any branch on a value that derives from a secret may go unseen."
    return (
        f"{runs:,} random secrets find a branch that 1 secret in {one_in:,} takes, with a chance of "
        f"{CONFIDENCE:.0%}. A rarer one may go unseen; --runs N adds secrets."
    )


def _not_judged(
    point: Point, lacking_marks: Sequence[str], doubts: Sequence[str], verdicts: Sequence[Verdict]
) -> str:
    lines = [f"{point}: `leaks` cannot judge all of it.", *doubts]
    if lacking_marks:
        lines[0] = (
            f"{point}: `leaks` cannot judge a folder's {' and '.join(lacking_marks)}. There "
            f"{point.scheme.name} branches on public values that derive from secrets, and only our own "
            "sources mark those."
        )
    if verdicts:
        lines.append(f"No leak was found in {' and '.join(each.op for each in verdicts)}. {reach(verdicts)}")
    return "\n".join(lines)


def compare(
    twins: Twins,
    image: Image,
    soc: Soc,
    *,
    random_runs: int = 0,
    max_cycles: int = DEFAULT_MAX_CYCLES,
    title: str = "Comparing runs",
) -> Verdict:
    """Raises ResultError if a run gives a wrong output, or can be told from the first."""
    trials = _trials(twins, random_runs)
    with tempfile.TemporaryDirectory() as folder:
        watcher = _Watcher(
            twins.op, image, with_progress(Simulator(soc, max_cycles), title), Path(folder) / "observed"
        )
        first = watcher.watch(next(trials))
        runs, random, checked = 1, int(first.trial.is_random), int(first.is_checked)
        for trial in trials:
            one, other = first, watcher.watch(trial, first.marks)
            if one.digests != other.digests and trial.partner:
                # Its public input may explain that. Only another secret with the same input can tell.
                one = watcher.watch(trial.partner, first.marks)
            if one.digests != other.digests:
                raise _Difference(
                    f"{twins.op} depends on its {twins.varied}: {watcher.explain(one, other, first.marks)}\n"
                    f"The runs had {one.trial.name}, and {other.trial.name}."
                )
            runs, random, checked = runs + 1, random + trial.is_random, checked + other.is_checked
    call, reasons = first.call, list(first.marks.reasons)
    return Verdict(twins.op, twins.varied, runs, call.cycles, reasons, random, checked, call.function)


def _trials(twins: Twins, random_runs: int) -> Iterator[Trial]:
    """Made one at a time, as there may be any number."""
    added = map(twins.random_run, range(FIRST_ADDED, FIRST_ADDED + random_runs)) if twins.random_run else ()
    return chain(twins.runs, added)


@dataclass(frozen=True)
class _Run:
    trial: Trial
    digests: list[int]
    call: Call
    marks: Marks
    is_checked: bool


@dataclass(frozen=True)
class _Watcher:
    """Runs each trial from power-up, in a simulator of its own."""

    op: str
    image: Image
    simulator: Simulator
    file: Path

    def watch(self, trial: Trial, replayed: Marks | None = None) -> _Run:
        digests = Digests(self.file)
        try:
            with replace(self.simulator, plusargs=digests.plusargs).start(self.image) as session:
                if replayed:
                    marks.replay(session, replayed)
                call = trial.run(session)
                marked, were_replaced = marks.read(session), marks.were_replaced(session)
            if were_replaced:
                expect(f"the status of {self.op}", call.value, 0)
            else:
                trial.check(call)
        except ResultError as error:
            raise ResultError(f"{self.op} with {trial.name}: {error}") from error
        return _Run(trial, digests.read(), call, marked, is_checked=not were_replaced)

    def explain(self, one: _Run, other: _Run, replayed: Marks) -> str:
        block = next(n for n, (a, b) in enumerate(zip_longest(one.digests, other.digests)) if a != b)
        # The instruction to blame may be at the end of the block before.
        cycles = range(max(block - 1, 0) * BLOCK_CYCLES, (block + 1) * BLOCK_CYCLES)
        first, second = (self._moments(run.trial, replayed, cycles) for run in (one, other))
        return differences.describe(first, second, cycles.start, self.image)

    def _moments(self, trial: Trial, replayed: Marks, cycles: range) -> list[Moment]:
        moments = Moments(self.file, cycles)
        with replace(self.simulator, plusargs=moments.plusargs).start(self.image) as session:
            marks.replay(session, replayed)
            trial.run(session)
        return list(moments.read())
