"""Check that no secret decides a branch, an address or a division, by following the secrets through a run.

That judges the instructions. One comparison of cycles between two secrets judges the hardware under them.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from vexsaber.build.firmware import Sources
from vexsaber.build.image import Image
from vexsaber.isa.flows import Decision
from vexsaber.measure.places import Place, places
from vexsaber.measure.point import Point
from vexsaber.measure.sharing import Share, share_runs, with_progress
from vexsaber.measure.trials import Trial, secret_ops, trials
from vexsaber.support.errors import InputError, ResultError, blamed_on
from vexsaber.targets import Simulator
from vexsaber.targets.taint import Followed, Stack, follow

MARKING = Sources(defines=["VX_TRACK_DECLASSIFY"])  # see sw/common/marks.h

_DECIDED = {
    Decision.BRANCH: "a branch",
    Decision.ADDRESS: "an address",
    Decision.DIVISION: "the operands of a division",
    Decision.SELECTION: "which values are stored",
    Decision.CONTROL: "a control register",
    Decision.UNIT: "a unit's time or addresses",
}


@dataclass(frozen=True)
class Verdict:
    """One operation, in which no leak was found."""

    op: str
    runs: int
    cycles: int  # of the first
    marked: list[str]  # the lines at which the firmware makes something public
    declared: list[str]  # the lines that a secret decides, and that the user has declared public


@dataclass(frozen=True)
class LeakReport:
    """One implementation on one SoC, in which no leak was found."""

    title: str
    verdicts: list[Verdict]
    compared_cycles: int  # for how long two secrets ran the same instructions, and took the same time
    idle_declarations: list[str]  # they name no line that a secret decides


def check(
    point: Point,
    *,
    public: Sequence[str] = (),
    more_runs: int = 0,
    max_cycles: int | None = None,
    ops: Sequence[str] = (),
) -> LeakReport:
    """Raises ResultError for a wrong output, or with each line that leaks and is not in `public`."""
    if not secret_ops(point.scheme):
        raise InputError("verify has no secret, so `leaks` has nothing to judge. Name another --op.")
    image, declarations = point.image(ops, marking=MARKING), [*dict.fromkeys([*point.impl.public, *public])]
    simulator = point.simulator(max_cycles)
    with point.blamed():
        planned = [
            each for op in ops or secret_ops(point.scheme) for each in _trials(point, image, op, more_runs)
        ]
        compared = next(trial for trial in planned if trial.op == planned[-1].op)
        if point.scheme.oracle.takes_any_input:
            planned.append(compared.with_other_secrets())
        runs = _follow_all(planned, image, simulator, str(point))

        stacks = (stack for run in runs for stack in (*run.marks, *(stack for _, stack in run.decisions)))
        place_of = places(image, stacks)
        decided = {place_of[stack] for run in runs for _, stack in run.decisions}
        if leaking := {place for place in decided if not any(map(place.is_declared_by, declarations))}:
            raise ResultError(_describe(leaking, planned, runs, place_of))
        alike = 0
        if point.scheme.oracle.takes_any_input:
            alike = compare_cycles(compared, runs[planned.index(compared)], runs[-1], image)

    by_op = defaultdict(list)
    for trial, run in zip(planned, runs, strict=True):
        by_op[trial.op].append(run)
    idle = [each for each in declarations if not any(place.is_declared_by(each) for place in decided)]
    return LeakReport(str(point), [_verdict(op, own, place_of) for op, own in by_op.items()], alike, idle)


def _trials(point: Point, image: Image, op: str, more_runs: int) -> list[Trial]:
    usual = [*trials(point.scheme, op, 1 + more_runs)]
    # Our other form only draws the coins for the `_derand` one. A folder's may do anything.
    if point.impl.has_own_api and f"{point.scheme.oracle.interface.functions[op]}_derand" in image.symbols:
        return [*usual, replace(usual[0], name="coins from randombytes", derand=False)]
    return usual


def _follow_all(planned: Sequence[Trial], image: Image, simulator: Simulator, title: str) -> list[Followed]:
    runs: dict[int, Followed] = {}

    def work(share: Share) -> None:
        for number in share:
            trial = planned[number]
            shown = with_progress(simulator, f"{title}, {trial.op}")
            with blamed_on(f"{trial.op} with {trial.name}"):
                runs[number] = follow(shown, image, trial.run, trial.secrets(image), trial.public_output)

    share_runs(len(planned), simulator, work)
    return [runs[number] for number in range(len(planned))]


def compare_cycles(trial: Trial, one: Followed, other: Followed, image: Image) -> int:
    """For how many cycles two runs with other secrets are alike. Only a public value may part their ways."""
    alike = 0
    for first, second in zip(one.milestones, other.milestones, strict=False):
        where = f"between cycle {alike:,} and {image.locate(first.pc)}"
        if first.path != second.path:
            if trial.public_output or one.marks or one.decisions:
                break
            raise ResultError(
                f"{trial.op} takes another branch or address with another secret, {where}. No instruction "
                "was seen to pass the secret on, so one reads or keeps more than its entry in isa.toml says."
            )
        if first.cycles != second.cycles:
            if any(decision == Decision.UNIT for decision, _ in one.decisions):
                break  # at a line that the user has declared public
            raise ResultError(
                f"the hardware's time depends on a secret: {where}, the same instructions of {trial.op} "
                f"take {first.cycles - alike:,} cycles with one, and {second.cycles - alike:,} with another"
            )
        alike = first.cycles
    return min(alike, one.call.cycles)


def _verdict(op: str, runs: Sequence[Followed], place_of: Mapping[Stack, Place]) -> Verdict:
    def listed(stacks: list[Stack]) -> list[str]:
        found = sorted({place_of[stack] for stack in stacks}, key=lambda place: place.order)
        return [f"{place}: {place.text}".removesuffix(": ") for place in found]

    marked = listed([stack for run in runs for stack in run.marks])
    declared = listed([stack for run in runs for _, stack in run.decisions])
    return Verdict(op, len(runs), runs[0].call.cycles, marked, declared)


def _describe(
    leaking: set[Place], planned: Sequence[Trial], runs: Sequence[Followed], place_of: Mapping[Stack, Place]
) -> str:
    times: dict[Place, Counter[tuple[str, Decision]]] = defaultdict(Counter)
    for trial, run in zip(planned, runs, strict=True):
        for (decision, stack), count in run.decisions.items():
            if place_of[stack] in leaking:
                times[place_of[stack]][trial.op, decision] += count
    found = sorted(times, key=lambda place: place.order)
    lines = [f"{len(found)} {'line depends' if len(found) == 1 else 'lines depend'} on a secret"]
    for place in found:
        lines.append(f"  {place}: {place.text}".removesuffix(": "))
        for (op, decision), count in times[place].items():
            how_often = "once" if count == 1 else f"{count:,} times"
            lines.append(f"    in {op}, a secret decides {_DECIDED[decision]} {how_often}")
        lines.append(f"    {place.instruction}" + "".join(f", from {line}" for line in place.callers))
    lines.append(
        "If a line reveals only what may be public, as which candidates a sampler discards, declare it "
        f"so, as in --public {found[0].declaration}"
    )
    return "\n".join(lines)
