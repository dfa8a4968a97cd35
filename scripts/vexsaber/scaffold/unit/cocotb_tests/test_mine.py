"""Values worked out by hand. They hold the model and the RTL to the summary, where random tests cannot."""

import struct

import cocotb
from cocotb.handle import HierarchyObject

from vexsaber.verification.bench import BUFFER, Bench


def polynomial(terms: dict[int, int]) -> bytes:
    return struct.pack("<256h", *(terms.get(power, 0) for power in range(256)))


@cocotb.test()
async def known_values(dut: HierarchyObject) -> None:
    """(2 - 3 x^255) * (10 + 100 x^255) has the coefficients 170 at x^255, and 300 at x^254."""
    memory = polynomial({0: 2, 255: -3}) + polynomial({0: 10, 255: 100})
    dot, total = ("mine_dot", {"rs1": BUFFER + 512}), ("mine_sum", {"rs1": 1})
    results = await Bench(dut).sequence(("mine_load", {"rs1": BUFFER}), dot, total, dot, total, memory=memory)
    assert results == [None, None, 171, None, 301]
