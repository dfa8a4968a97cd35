"""Machine mode: control registers, and entering and leaving a trap."""

from functools import cache

from vexsaber.isa import rv32im
from vexsaber.isa.encoding import csr_addresses
from vexsaber.isa.table import Isa
from vexsaber.model.state import WORD, State, Trap
from vexsaber.soc import Soc

STATUS_ENABLE = 1 << 3
STATUS_PREVIOUS_ENABLE = 1 << 7
STATUS_PREVIOUS_MODE = 3 << 11
TIMER_ENABLE = 1 << 7
CUSTOM_OPCODES = (0x0B, 0x2B, 0x5B, 0x7B)

_ISA_32_BITS = 1 << 30
_OPCODE = 0x7F
# A standard register that is not listed ignores writes, unless it is read-only.
_WRITABLE_BITS = {
    "mstatus": STATUS_ENABLE | STATUS_PREVIOUS_ENABLE,
    "mie": 0x888,  # the external, timer and software interrupts
    "mtvec": WORD - 3,
    "mscratch": WORD,
    "mepc": WORD - 3,
    "mcause": 0x8000_000F,
    "mtval": WORD,
}
# The specification lets machine mode write these. We do not, so no program can change its measurement.
_COUNTERS = {rv32im.CSRS[name] for name in ("mcycle", "mcycleh", "minstret", "minstreth")}
_NEED_A_CLOCK = ("mip", "mcycle", "mcycleh", "cycle", "cycleh")


@cache
def csr_names(isa: Isa) -> dict[int, str]:
    return {address: name for name, address in csr_addresses(isa).items()}


def is_read_only(address: int) -> bool:
    """Whether a write is an illegal instruction."""
    return (address >> 10) == 0b11 or address in _COUNTERS


def _misa(soc: Soc) -> int:
    letters = "IMX" if any((row.match & _OPCODE) in CUSTOM_OPCODES for row in soc.instructions) else "IM"
    if {"zba", "zbb", "zbs"} <= set(soc.march.split("_")):
        letters += "B"
    return _ISA_32_BITS | sum(1 << (ord(letter) - ord("A")) for letter in letters)


def read_csr(m: State, name: str) -> int:
    if name in _NEED_A_CLOCK:
        m.last_guess = m.retired
    match name:
        case "instret" | "minstret":
            return m.retired & WORD
        case "instreth" | "minstreth":
            return m.retired >> 32
        case "misa":
            return _misa(m.soc)
        case "mstatus":
            return m.csr[name] | STATUS_PREVIOUS_MODE
    return m.csr[name]


def write_csr(m: State, name: str, value: int) -> None:
    custom = m.custom_csrs.get(name)
    writable = (1 << custom.width) - 1 if custom else _WRITABLE_BITS.get(name, 0)
    m.csr[name] = value & writable


def timer_may_interrupt(m: State) -> bool:
    return bool(m.csr["mstatus"] & STATUS_ENABLE and m.csr["mie"] & TIMER_ENABLE)


def enter_trap(m: State, trap: Trap) -> None:
    status = STATUS_PREVIOUS_ENABLE if m.csr["mstatus"] & STATUS_ENABLE else 0
    m.csr.update(mstatus=status, mepc=m.pc, mcause=int(trap.cause), mtval=trap.value)
    m.pc = m.csr["mtvec"]


def leave_trap(m: State) -> int:
    enable = STATUS_ENABLE if m.csr["mstatus"] & STATUS_PREVIOUS_ENABLE else 0
    m.csr["mstatus"] = STATUS_PREVIOUS_ENABLE | enable
    return m.csr["mepc"]
