"""The checks that the regression and the mutation run share. Each raises ResultError."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise, product
from pathlib import Path

from vexsaber.build.image import Image
from vexsaber.isa.encoding import disassemble, encode
from vexsaber.isa.pipeline import Stall
from vexsaber.isa.table import VECTOR_PIPES, Instruction, Isa
from vexsaber.model.state import BEATS
from vexsaber.model.timing import predict
from vexsaber.schemes.base import Scheme
from vexsaber.soc import RUNGS, Soc
from vexsaber.support.errors import ResultError
from vexsaber.targets import Simulator, Trace, trace
from vexsaber.targets.trace import Event, Kind
from vexsaber.verification import programs
from vexsaber.verification.lockstep import Lockstep, Observer
from vexsaber.verification.stimulus import Stimulus

_DRAIN = programs.any_csr(RUNGS["base"], "csrrs", programs.ZERO, "features", programs.ZERO)
_NOTHING = encode("addi", programs.ZERO, programs.ZERO, 0)


@contextmanager
def recording(
    simulator: Simulator, *kinds: Kind
) -> Iterator[tuple[Simulator, Callable[[], Iterator[Event]]]]:
    """A simulator that traces, and a function that reads the trace once it has stopped."""
    with tempfile.TemporaryDirectory() as folder:
        record = Trace(Path(folder) / "trace", frozenset(kinds))
        yield (
            replace(simulator, traces=(*simulator.traces, record)),
            lambda: trace.read(record.path) if record.path.exists() else iter(()),
        )


@contextmanager
def in_lockstep(simulator: Simulator, checker: Lockstep) -> Iterator[Simulator]:
    """Check all that the yielded simulator does. A mismatch explains a trap or a hang, so it comes first."""
    with recording(simulator, *trace.EFFECTS) as (traced, events):
        try:
            yield traced
        except ResultError:
            checker.follow(events())
            raise
        checker.follow(events())


def check_program(
    simulator: Simulator, image: Image, replay: str = "", observer: Observer | None = None
) -> Lockstep:
    checker = Lockstep(simulator.soc, image, replay, observer)
    limit = programs.cycle_limit(image)
    with in_lockstep(replace(simulator, max_cycles=limit), checker) as traced:
        traced.run(image, lambda _: None)
    return checker


def check_scheme(simulator: Simulator, scheme: Scheme, replay: str = "") -> Lockstep:
    image = scheme.image(simulator.soc)
    checker = Lockstep(simulator.soc, image, replay)
    zeroed = replace(simulator, random_state=None)  # C saves registers that it has never written
    with in_lockstep(zeroed, checker) as traced, traced.start(image) as session:
        scheme.exercise(session, 1)
    return checker


def retirements(simulator: Simulator, body: Sequence[int], seed: int = 0) -> list[Event]:
    """Run `body` on a drained pipeline."""
    image = programs.program(simulator.soc, [_DRAIN, *body, _DRAIN], seed)
    limit = programs.cycle_limit(image)
    with recording(replace(simulator, max_cycles=limit), Kind.RETIRE) as (traced, events):
        traced.run(image, lambda _: None)
        return [event for event in events() if image.address("body") <= event.a < image.address("end")]


def check_timing(simulator: Simulator, seed: int, stretches: int = 50) -> int:
    """Require the timing model's very cycle for each instruction of straight code that ends in a loop.

    A division or a mispredicted branch can cost one cycle more than the model says, depending on the
    instructions behind it. So they stand only at the end of a stretch, or in one of their own.
    """
    isa = simulator.soc.isa
    stimulus, body = Stimulus(simulator.soc, seed), []
    for _ in range(stretches):
        stimulus.refocus()
        code = [
            *stimulus.straight(16),
            *stimulus.control_register(),
            *stimulus.straight(2),
            *stimulus.used_at_once("jal", 4),
            *stimulus.straight(16),
            *stimulus.loop(),
        ]
        body += [_NOTHING if _divides(isa, word) else word for word in code]
        body += [_DRAIN, *stimulus.used_at_once("divu", programs.ANCHOR, programs.ANCHOR), _DRAIN]
    waits = [*_waits_for_state(simulator.soc)]
    events = retirements(simulator, body + waits, seed)
    for first, end in pairwise(n for n, event in enumerate(events) if event.b == _DRAIN):
        issues = predict(simulator.soc, [(event.a, event.b) for event in events[first:end]])
        for event, issue in zip(events[first:end], issues, strict=True):
            if issue.stalls.count(Stall.FETCH) > 1:
                break
            # The trace has a division in its last cycle, and the model in its first.
            if (cycle := event.cycle - events[first].cycle) != issue.cycle and not _divides(isa, event.b):
                raise ResultError(
                    f"`{disassemble(isa, event.b, event.a)}` at {event.a:#010x} issues in cycle {cycle} of "
                    f"its stretch in the RTL, and in cycle {issue.cycle} in the timing model"
                )
    return len(events) - len(waits)  # those of the random code


def _waits_for_state(soc: Soc) -> Iterator[int]:
    """A CSR's writer, and at each distance an instruction that waits for it. Random code seldom has those."""
    writers = [row for row in soc.instructions if row.definition.pipe in VECTOR_PIPES]
    longest = max((row.definition.latency for row in writers), default=0) + BEATS
    for writer, waiter in product(writers, soc.instructions):
        if {*writer.definition.writes} & {*waiter.definition.whole}:
            for gap in range(longest):
                yield from (_on_first_register(writer), *[_NOTHING] * gap, _on_first_register(waiter), _DRAIN)


def check_shadows(simulator: Simulator) -> None:
    """A vector instruction that a branch skips must not delay those that wait for complete results."""
    isa = simulator.soc.isa
    rows = [row for row in simulator.soc.instructions if row.definition.pipe in VECTOR_PIPES]
    shadows = [_on_first_register(row) for row in rows if not {"rd", "rs1"} & row.operands.keys()]
    waiting = [_DRAIN, *(_on_first_register(row) for row in rows if row.definition.whole)]
    for word in waiting:
        body = [
            each
            for shadow in (_NOTHING, *shadows)
            for each in (encode("beq", programs.ZERO, programs.ZERO, 16), *[shadow] * 3, word, _DRAIN)
        ]
        events = retirements(simulator, body)[1:-1]
        delays = [after.cycle - branch.cycle for branch, after in zip(events[::3], events[1::3], strict=True)]
        for shadow, delay in zip(shadows, delays[1:], strict=True):
            if delay != delays[0]:
                raise ResultError(f"a skipped `{disassemble(isa, shadow)}` delays `{disassemble(isa, word)}`")


def _on_first_register(row: Instruction) -> int:
    return row.encode(
        *(
            programs.ANCHOR if name == "rs1" else min(operand.values, key=abs)
            for name, operand in row.operands.items()
        )
    )


def _divides(isa: Isa, word: int) -> bool:
    return disassemble(isa, word).startswith(("div", "rem"))
