"""Compile a kernel: simplify, spill, overlap its loops, schedule its blocks, and allocate."""

from collections.abc import Sequence, Set

from vexsaber.kernels.compiler import simplify
from vexsaber.kernels.compiler.allocate import SAVED, TEMPORARIES, allocated
from vexsaber.kernels.compiler.loops import overlapped
from vexsaber.kernels.compiler.program import Item, KernelError, Kind, Register, each_block, live_before
from vexsaber.kernels.compiler.schedule import scheduled
from vexsaber.kernels.compiler.spill import spilled
from vexsaber.soc import Soc


def compiled(
    soc: Soc, items: Sequence[Item], live: Set[Register], vectors: int, headroom: int, disjoint: bool
) -> tuple[list[Item], dict[Register, int]]:
    """The final order, and a number for each register and slot. `Kernel` explains the settings."""
    items = simplify.coalesced(simplify.without_dead_code(items, live), live)
    if any(register.number is None for register in live_before(items, live)):
        raise KernelError("reads a register that it has not written")
    items = each_block(items, live, lambda block, _: simplify.just_in_time(block))

    # Aligned groups, and values that cross a loop's end, can fail to fit where their count would. Then
    # the blocks are given fewer registers, and if that does not help, the loops and the spiller too.
    limits: dict[Kind, int] = {"vector": vectors, "scalar": len(TEMPORARIES + SAVED)}
    while True:  # until the spiller gives up
        fitted = spilled(items, live, "vector", limits["vector"], disjoint)
        fitted = spilled(fitted, live, "scalar", limits["scalar"] - headroom, disjoint)
        shaped = simplify.without_dead_code(overlapped(soc, fitted, live, limits), live)
        block_limits = dict(limits)
        for cut in (1, 1, 2, 4):
            ordered = scheduled(soc, shaped, live, block_limits, vectors)
            numbers = allocated(ordered, live, vectors)
            if isinstance(numbers, dict):
                return ordered, numbers
            if numbers == "scalar":  # a tighter schedule would only stall
                break
            block_limits["vector"] -= cut
        limits["scalar" if numbers == "scalar" else "vector"] -= 1
