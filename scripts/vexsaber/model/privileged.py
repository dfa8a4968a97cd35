"""Machine mode: control registers, and entering and leaving a trap."""

from functools import cache

from vexsaber.isa.encoding import csr_addresses
from vexsaber.model.state import WORD, State, Trap

STATUS_ENABLE = 1 << 3
STATUS_PREVIOUS_ENABLE = 1 << 7
STATUS_PREVIOUS_MODE = 3 << 11
TIMER_ENABLE = 1 << 7

_WRITABLE_BITS = {
    "mstatus": STATUS_ENABLE | STATUS_PREVIOUS_ENABLE,
    "mie": 0x888,
    "mtvec": WORD - 3,
    "mepc": WORD - 3,
    "mcause": 0x8000_000F,
}
_NEED_A_CLOCK = ("mip", "mcycle", "mcycleh", "cycle", "cycleh")


@cache
def csr_names() -> dict[int, str]:
    return {address: name for name, address in csr_addresses().items()}


def is_read_only(address: int) -> bool:
    return address >> 10 == 0b11


def read_csr(m: State, name: str) -> int:
    if "instret" in name:
        return m.retired >> 32 if name.endswith("h") else m.retired & WORD
    if name in _NEED_A_CLOCK:
        m.last_guess = m.retired
    return m.csr[name] | (STATUS_PREVIOUS_MODE if name == "mstatus" else 0)


def write_csr(m: State, name: str, value: int) -> None:
    custom = m.custom_csrs.get(name)
    m.csr[name] = value & ((1 << custom.width) - 1 if custom else _WRITABLE_BITS.get(name, WORD))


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
