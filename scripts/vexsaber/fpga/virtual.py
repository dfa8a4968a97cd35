"""The board's top level in simulation, behind a pseudo-terminal. fpga/virtual holds the USB bridge's part."""

import os
import pty
import subprocess
import tty
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from vexsaber.build.simulator import verilate
from vexsaber.fpga.boards import BOARDS, DEFAULT_BOARD
from vexsaber.fpga.design import FASTEST_CYCLES_PER_BIT, TOP, Design
from vexsaber.soc import Soc
from vexsaber.support.paths import FPGA


@dataclass(frozen=True)
class VirtualBoard:
    port: str
    process: "subprocess.Popen[bytes]"


def virtual_design(soc: Soc) -> Design:
    """On the default board, or else on one that has the RAM."""
    roomy = [board for board in BOARDS.values() if board.most_ram_bytes >= soc.ram_bytes]
    default = BOARDS[DEFAULT_BOARD]
    return Design(soc, roomy[0] if roomy and default not in roomy else default, simulated=True)


@contextmanager
def virtual_board(
    verilog: Path, verilator_flags: Sequence[str] = (), cycles_per_bit: int = FASTEST_CYCLES_PER_BIT
) -> Iterator[VirtualBoard]:
    """Power up the Verilog of a `virtual_design`."""
    program = verilate(verilog, TOP, [FPGA / "virtual" / "virtual_board.cpp"], verilator_flags)
    # We hold the port's end open too, so that it outlives each program that uses it.
    bridge, port = pty.openpty()
    try:
        tty.setraw(port)
        with os.fdopen(bridge, "rb") as terminal:
            process = subprocess.Popen([program, str(cycles_per_bit)], stdin=terminal)
        with process:
            try:
                yield VirtualBoard(os.ttyname(port), process)
            finally:
                process.kill()
    finally:
        os.close(port)
