"""The CSRs against the privileged specification. The values here are written out, not the model's."""

import pytest
from support import BASE, EVERYTHING, each_soc

from vexsaber.isa.encoding import encode
from vexsaber.targets.trace import Kind
from vexsaber.verification import checks, programs
from vexsaber.verification.programs import VALUES, ZERO, constant, csr
from vexsaber.verification.stimulus import csr_access

READ, ONES, OLD = VALUES[:3]
ILLEGAL = 2
IDENTITY = [0xF11, 0xF12, 0xF13, 0xF14, 0xF15]  # mvendorid, marchid, mimpid, mhartid, mconfigptr
COUNTERS = [first + n for first in (0xB00, 0xB80, 0xC00, 0xC80) for n in (0, 2)]
EVENTS = [first + n for first in (0x320, 0xB00, 0xB80) for n in range(3, 32)]
# What each register holds after a write of all zeros, and after a write of all ones.
WRITABLE = {
    0x300: (0x1800, 0x1888),  # mstatus, whose MPP is always machine mode
    0x304: (0, 0x888),  # mie
    0x305: (0, 0xFFFF_FFFC),  # mtvec, in direct mode
    0x310: (0, 0),  # mstatush
    0x320: (0, 0),  # mcountinhibit
    0x340: (0, 0xFFFF_FFFF),  # mscratch
    0x341: (0, 0xFFFF_FFFC),  # mepc
    0x342: (0, 0x8000_000F),  # mcause
    0x343: (0, 0xFFFF_FFFF),  # mtval
    0x344: (0, 0),  # mip
    **dict.fromkeys(EVENTS, (0, 0)),
}
MISA = 0x301


@pytest.fixture
def run(simulator, replay):
    def run(soc, body):
        """The body's retirements and traps on the RTL, which the model must agree with."""
        image, events = programs.program(soc, [*constant(ONES, 0xFFFF_FFFF), *body]), []

        def observe(_, event):
            if image.address("body") <= event.a < image.address("end"):
                events.append(event)

        checks.check_program(simulator(soc, random_state=1), image, replay, observe)
        return events[2:]

    return run


def reads(events):
    return [event.c for event in events if event.kind == Kind.RETIRE and (event.b >> 7) & 31 == READ]


def traps(events):
    return [(event.b, event.c) for event in events if event.kind == Kind.TRAP]


@each_soc([BASE, EVERYTHING])
def test_each_register_keeps_its_legal_values(run, soc):
    misa = 0x4000_1100 if soc is BASE else 0x4080_1100  # RV32IM, and X
    registers = WRITABLE | {MISA: (misa, misa)}
    body = [encode("csrrs", READ, address, ZERO) for address in IDENTITY]
    for address in registers:
        body += [*csr_access("csrrw", ZERO, address, ZERO), *csr_access("csrrw", OLD, address, ONES)]
    events = run(soc, body)
    assert traps(events) == []
    assert reads(events) == [0] * len(IDENTITY) + [value for pair in registers.values() for value in pair]


def test_every_other_address_is_illegal(run):
    words = {address: encode("csrrs", READ, address, ZERO) for address in range(4096)}
    legal = {*WRITABLE, MISA, *IDENTITY, *COUNTERS, 0xCC0}  # the last is `features`
    wanted = [(ILLEGAL, word) for address, word in words.items() if address not in legal]
    assert traps(run(BASE, words.values())) == wanted


def test_every_way_to_write_a_read_only_register_is_illegal(run):
    """Setting or clearing is a write unless the source is x0 or 0, even if its register holds zero."""
    writes = [
        encode(mnemonic, rd, address, source)
        for address in (*IDENTITY, *COUNTERS, 0xCC0)
        for mnemonic in ("csrrw", "csrrs", "csrrc", "csrrwi", "csrrsi", "csrrci")
        for rd in (ZERO, READ)
        for source in ((ZERO, OLD) if mnemonic.startswith("csrrw") else (OLD,))
    ]
    no_writes = [encode(mnemonic, READ, 0xB00, ZERO) for mnemonic in ("csrrs", "csrrc", "csrrsi", "csrrci")]
    events = run(BASE, [*constant(OLD, 0), *writes, *no_writes])
    assert traps(events) == [(ILLEGAL, word) for word in writes]
    assert len(reads(events)) == len(no_writes)


def test_the_cycle_counters_count_cycles(run):
    """Lockstep takes these on trust."""
    events = run(BASE, [csr("csrrs", READ, name, ZERO) for name in ("cycle", "mcycle", "cycleh", "mcycleh")])
    cycle, mcycle, *high_halves = reads(events)
    assert (mcycle - cycle, high_halves) == (events[1].cycle - events[0].cycle, [0, 0])


def test_mtval_is_zero_after_a_trap_that_has_no_value(run):
    fill = csr("csrrw", ZERO, "mtval", ONES)
    wait = [encode("addi", ZERO, ZERO, 0)] * 16
    events = run(BASE, [fill, encode("ecall"), fill, encode("ebreak"), fill, *programs.start_timer(1), *wait])
    assert traps(events)[:3] == [(11, 0), (3, 0), (0x8000_0007, 0)]


def test_there_is_no_other_mode(run):
    sret = 0x1020_0073
    events = run(BASE, [sret, csr("csrrs", READ, "mstatus", ZERO), encode("ecall")])
    assert (traps(events), reads(events)) == ([(ILLEGAL, sret), (11, 0)], [0x1880])


def test_the_state_at_reset(simulator):
    image = programs.program(BASE, [])
    (start, code), data = image.segments
    first = [csr("csrrs", READ, name, ZERO) for name in ("mstatus", "mie", "mcause", "mtvec")]
    image.segments[:] = [(start, b"".join(word.to_bytes(4, "little") for word in first) + code), data]
    events = []
    checks.check_program(simulator(BASE, random_state=1), image, "", lambda _, event: events.append(event))
    assert reads(events[:4]) == [0x1800, 0, 0, start]
