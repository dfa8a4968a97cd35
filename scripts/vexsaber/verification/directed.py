"""Programs for what random ones seldom reach: the edges of RAM, the devices, and the state at reset."""

from collections.abc import Iterator
from dataclasses import replace

from vexsaber.build.image import Image
from vexsaber.isa import pairs
from vexsaber.isa.encoding import encode
from vexsaber.isa.schema import BACKGROUND_PIPES
from vexsaber.isa.table import Instruction
from vexsaber.soc import MEMORY_MAP, RAM_BASE, Soc
from vexsaber.support.errors import ResultError
from vexsaber.targets import Simulator
from vexsaber.verification import programs
from vexsaber.verification.checks import retirements
from vexsaber.verification.programs import COUNTER, DEVICES, PERIOD, PINS, TIMER, VALUES, ZERO, constant, csr
from vexsaber.verification.stimulus import Stimulus, alignment


def programs_for(soc: Soc) -> dict[str, Image]:
    bodies = {"edges": _edges(soc), "reserved": _reserved(soc), "holes": _holes(soc)}
    return {name: programs.program(soc, list(body)) for name, body in bodies.items()}


def _edges(soc: Soc) -> Iterator[int]:
    """Every unit access, from each of the last bytes of RAM."""
    stimulus = Stimulus(soc, 0)
    for row in (row for row in soc.instructions if row.definition.memory):
        for gap in (*range(18), *range(20, 72, 4), 200, 204):
            yield from constant(COUNTER, soc.ram_end - gap)
            yield stimulus.instruction(row, COUNTER)
        if row.definition.pipe in BACKGROUND_PIPES or row.unit:
            yield from _longest_at_the_end(soc, row)
        if row.plain:
            yield from _twins_at_the_end(soc, row)


def _longest_at_the_end(soc: Soc, row: Instruction) -> Iterator[int]:
    """From where it just fits, and from the next address that it accepts."""
    values = {name: operand.values[-1] for name, operand in row.operands.items()} | {"rs1": COUNTER}
    size = (row.definition.bytes or 0) * (values[row.count_operand] if row.count_operand else 1)
    for gap in (size, size - alignment(row)):
        yield from constant(COUNTER, soc.ram_end - gap)
        yield row.encode(*values.values())


def _twins_at_the_end(soc: Soc, row: Instruction) -> Iterator[int]:
    """At each distance: from where the twins' memory just fits, and from where it alone does not."""
    stimulus, (*_, distance) = Stimulus(soc, 0), row.operands
    for choice in [*row.operands[distance].values] * 4:
        values = stimulus.operands(row) | {"rs1": COUNTER, distance: choice}
        extent = pairs.extent(row, values)
        for gap in (extent, extent - alignment(row)):
            yield from constant(COUNTER, soc.ram_end - gap - values.get("offset", 0))
            yield row.encode(*values.values())


def _reserved(soc: Soc) -> Iterator[int]:
    """Every value of each operand that has illegal ones."""
    stimulus = Stimulus(soc, 0)
    for row in soc.instructions:
        for operand in (operand for operand in row.operands.values() if operand.max is not None):
            mask = operand.encode(-operand.scale)
            for field in range(1 << len(operand.bits)):
                yield from constant(COUNTER, programs.MIDDLE)
                yield (stimulus.instruction(row, COUNTER) & ~mask) | operand.encode(field * operand.scale)


def _holes(soc: Soc) -> Iterator[int]:
    """Scalar accesses just outside RAM and the devices, and one address bit away from each."""
    places = [RAM_BASE - 4, soc.ram_end, MEMORY_MAP["UART_DATA"] - 4, MEMORY_MAP["PLATFORM"] + 4]
    places += [programs.MIDDLE ^ (1 << bit) for bit in range((soc.ram_bytes - 1).bit_length(), 32)]
    places += [MEMORY_MAP["PINS"] ^ (1 << bit) for bit in range(5, 32)]
    for place in places:
        yield from constant(COUNTER, place)
        yield from (encode("lw", VALUES[0], COUNTER, 0), encode("sw", ZERO, COUNTER, 0))


def check_devices(simulator: Simulator) -> None:
    """Lockstep takes the devices' values on trust, so they are checked here."""
    period, pins, read = 40, 0x5A, VALUES[0]
    pending, timer = csr("csrrs", read, "mip", ZERO), encode("lw", read, DEVICES, TIMER)
    settle = [encode("addi", ZERO, ZERO, 0)] * 4
    steps = [
        ([timer, pending], [0, 0]),
        ([*constant(PERIOD, pins), encode("sw", PERIOD, DEVICES, PINS)], []),
        ([encode("lw", read, DEVICES, PINS)] * 2, [pins] * 2),
        ([*constant(PERIOD, period), encode("sw", PERIOD, DEVICES, TIMER)], []),
        ([timer] * (period + 4), [*range(period, 0, -1), 0, 0, 0, 0]),
        ([pending, encode("sw", ZERO, DEVICES, TIMER), *settle, pending], [0x80, 0]),
        ([*constant(COUNTER, MEMORY_MAP["BUS_BASE"]), encode("lw", read, COUNTER, 0), *settle], [1]),
        ([encode("sw", ZERO, COUNTER, 4), encode("lw", read, COUNTER, 4)], [3]),
    ]
    with_device = replace(simulator, plusargs=(*simulator.plusargs, "+bus_counter=1"))
    events = retirements(with_device, [word for code, _ in steps for word in code])
    values = [event.c for event in events if event.flags and ((event.b >> 7) & 31) == read]
    if values != (wanted := [value for _, results in steps for value in results]):
        raise ResultError(f"the timer, pins and bus read as {values}, expected {wanted}")
