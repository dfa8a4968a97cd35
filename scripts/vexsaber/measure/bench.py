"""Measure one implementation of one scheme on one SoC, by the rules of docs/results.md."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import mean

from vexsaber.build.firmware import footprint
from vexsaber.build.image import Image
from vexsaber.measure import profiling
from vexsaber.measure.checking import Checker, Checks
from vexsaber.measure.point import Point
from vexsaber.measure.sharing import Share, share_runs, with_progress
from vexsaber.results import CycleRow, as_one_run, extension_names
from vexsaber.schemes.base import Scheme
from vexsaber.schemes.masking import MASKED_FUNCTIONS
from vexsaber.support.errors import InputError, blamed_on
from vexsaber.targets import Call, Session, Simulator, Target

# In instructions, for the default seeds of a scheme that only a folder describes.
MEASURING_BUDGET = 2_000_000_000


@dataclass
class Measurement:
    rows: list[CycleRow] = field(default_factory=list)
    folded_stacks: str = ""


def check(point: Point, checker: Checker) -> Checks:
    """Raises ResultError for wrong code."""
    if not point.is_users:
        return checker.briefly()
    # The RTL has time for few cases, but most folders also build for the emulator's plain RV32IM.
    if point.impl.has_own_api and not checker.is_emulated and (portable := _emulated_on_base(point, checker)):
        with blamed_on("built for base"):
            portable.thoroughly()
    return checker.thoroughly()


def _emulated_on_base(point: Point, checker: Checker) -> Checker | None:
    """A checker of the same code built for `base`, if it builds and the emulator can run it."""
    base = point.on_base
    if base == point:
        return checker if checker.is_emulated else None
    try:
        image = base.image(["keygen"] if checker.may_lack_functions else ())
    except InputError:
        return None
    portable = replace(checker, title=str(base), image=image)
    return portable if portable.is_emulated else None


def _affordable_runs(point: Point, checker: Checker) -> int:
    """By a folder's length on `base`, since a speed-up needs the same seeds there. Our schemes get theirs."""
    if not point.is_outside:
        return point.usual_runs
    length = sum((_emulated_on_base(point, checker) or checker).lengths.values())
    return min(
        next((runs for runs in (100, 10, 3) if runs * length <= MEASURING_BUDGET), 1), point.usual_runs
    )


def measure(
    point: Point,
    target: Target,
    *,
    kernels: bool = False,
    profile: bool = False,
    seeds: int | None = None,
    checked: bool = True,
    advance: Callable[[], object] = lambda: None,
    most_cores: int | None = None,
) -> Measurement:
    """A wrong output raises ResultError, so it never gives a figure. A profile is that of seed 0.

    `checked` may be turned off to repeat a figure of our own code. The measured outputs are always checked.
    `advance` is called after each seed. No call finds anything of another, so any core may take any seed.
    """
    scheme, image = point.scheme, point.image()
    if (seeds or 0) > scheme.oracle.runs:
        raise InputError(f"--seeds is {seeds}, but the file has the answers of {scheme.oracle.runs}")
    runs: dict[int, dict[str, Call]] = {}
    parts: dict[str, Call] = {}
    checker = Checker(str(point), scheme, image, target, most_cores=most_cores)

    def run_share(share: Share) -> None:
        expected = checker.expected_cycles if checked else {}
        with with_progress(target, str(point), expected).start(image) as session:
            with session.isolated():
                for seed in share:
                    runs[seed] = _exercise(scheme, session, seed)
                    advance()
            # Not isolated, as a stage may use the modulus that the one before it has set.
            if kernels and share.first == 0:
                parts.update(point.impl.exercise_kernels(scheme, session))

    with point.blamed():
        samples = _profiles(point, target, image, kernels=kernels) if profile else {}
        passed = check(point, checker) if checked else None
        count = seeds or _affordable_runs(point, checker)
        for _ in range(count, seeds or point.usual_runs):
            advance()
        share_runs(count, target, run_share, most_cores)

    operations: dict[str, list[Call]] = defaultdict(list)
    for seed in sorted(runs):
        for op, call in runs[seed].items():
            operations[op].append(call)
    result = Measurement()
    for op, calls in {**operations, **{op: [call] for op, call in parts.items()}}.items():
        row = _row(point, target, image, op, calls, is_kernel=op in parts)
        if passed and op not in parts:
            _record(row, passed)
        if samples:
            row.profile = samples[op].profile
            result.folded_stacks += samples[op].folded(*row.key)
        result.rows.append(row)
    return replace(result, rows=as_one_run(result.rows, image, target.soc))


def _profiles(point: Point, target: Target, image: Image, *, kernels: bool) -> dict[str, profiling.Sample]:
    """In a session of their own, as a simulator that records cannot go back to before each call."""
    assert isinstance(target, Simulator)
    with tempfile.TemporaryDirectory() as folder:
        counts = Path(folder) / "profile"
        recording = replace(with_progress(target, str(point)), profile=counts)
        with profiling.shown_after_a_hang(counts, image), recording.start(image) as session:
            with session.isolated():
                calls = _exercise(point.scheme, session, 0)
            if kernels:
                calls |= point.impl.exercise_kernels(point.scheme, session)
        samples = profiling.read(counts, image)
    return {op: samples[call.number] for op, call in calls.items()}


def _exercise(scheme: Scheme, session: Session, seed: int) -> dict[str, Call]:
    with blamed_on(f"seed {seed}"):
        return scheme.exercise(session, seed)


def _row(
    point: Point, target: Target, image: Image, op: str, calls: Sequence[Call], *, is_kernel: bool
) -> CycleRow:
    api = [name for name in (*point.scheme.api, *MASKED_FUNCTIONS) if name in image.symbols]
    size = footprint(image, [calls[0].function] if is_kernel else api)
    cycles = [call.cycles for call in calls]
    compilation = point.impl.compilation
    return CycleRow(
        scheme=point.scheme.name,
        soc=point.soc.name,
        settings=point.soc.settings,
        extension=extension_names(point.soc, point.impl.folders(point.scheme, point.soc)),
        impl=point.impl.label,
        op=op,
        cycles=round(mean(cycles)),
        instructions=round(mean(call.instructions for call in calls)),
        ram_bytes=max(call.stack_bytes + call.heap_bytes for call in calls) + size.static_bytes,
        code_bytes=size.code_bytes,
        verified=True,
        runs=len(calls),
        min_cycles=min(cycles),
        max_cycles=max(cycles),
        first_cycles=cycles[0],
        target=target.description,
        hardware=None if target.soc.features == point.soc.features else target.soc.label,
        note=_note(point, image, len(calls)) if not is_kernel else point.scheme.note or None,
        check=point.scheme.oracle.description,
        compiler=compilation.description,
        flags=compilation.recorded_flags(point.impl.defines),
    )


def _record(row: CycleRow, passed: Checks) -> None:
    row.checked_seeds = max(passed.seeds, row.runs)
    row.forgeries, row.edge_cases = passed.forgeries, passed.edge_cases
    row.note = " ".join(filter(None, [row.note, *passed.remarks])) or None


def _note(point: Point, image: Image, runs: int) -> str | None:
    sentences = [point.scheme.note]
    if runs < point.usual_runs:
        sentences.append(f"{runs} of the usual {point.usual_runs} seeds.")
    if point.scheme.oracle.interface.is_masked(image, "decaps"):
        sentences.append(f"Of {point.impl.label}, only decaps is masked, and no baseline is.")
    sentences.append(point.impl.note(image))
    return " ".join(filter(None, sentences)) or None
