"""What a simulation shows of each Verilog unit, and the errors that follow from it."""

from collections.abc import Mapping
from enum import IntFlag

from vexsaber.support.errors import ResultError

# A handshake may be of any length, but the core has stood for this many cycles only if something is wrong.
PATIENCE = 1_000_000


class Status(IntFlag):
    """As UnitPlugin.scala has it. The last three stay set until the SoC is reset."""

    OFFERED = 1
    TAKEN = 2
    HAS_PORT = 4
    BUSY = 8
    ACCESSED_WITHOUT_PORT = 16
    ACCESSED_OUTSIDE = 32
    ACCESSED_UNSTATED = 64


_WAITS = {
    Status.OFFERED: "never takes its command, as cmd_ready stays low",
    Status.TAKEN: "never answers, as rsp_valid stays low",
    Status.HAS_PORT: "never leaves the RAM's port, as ram_valid or ram_busy stays high",
    Status.BUSY: "never finishes, as busy stays high",
}
_STRAYS = {
    Status.ACCESSED_WITHOUT_PORT: "raises ram_valid while the RAM's port is not its own. It has the port "
    "from the cycle after the command of an instruction with `memory`, until it has answered and ram_valid "
    "and ram_busy are both low",
    Status.ACCESSED_OUTSIDE: "accesses RAM at an address that is no multiple of 4, or outside the `bytes` "
    "from its instruction's rs1",
    Status.ACCESSED_UNSTATED: 'writes RAM for an instruction with memory = "load", or reads it for one with '
    'memory = "store" that is not `in_place`',
}


def status_path(unit: str) -> str:
    """Of the register that holds it."""
    return f"core_cpu.unit_{unit}_watch_status"


def awaited(statuses: Mapping[str, int]) -> str | None:
    """Which unit keeps the core waiting, and how, given that it has waited for too long."""
    waits = (
        f"the unit {unit} {text}"
        for flag, text in _WAITS.items()
        for unit, status in statuses.items()
        if status & flag
    )
    return next(waits, None)


def refuse_stray_accesses(statuses: Mapping[str, int]) -> None:
    for unit, status in statuses.items():
        for flag, text in _STRAYS.items():
            if status & flag:
                raise ResultError(f"the unit {unit} {text}")
