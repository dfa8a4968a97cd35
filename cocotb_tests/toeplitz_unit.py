"""The Toeplitz unit by itself, against the definition of a product and the instruction model."""

import random
import struct

import cocotb
from unit_bench import UnitBench

from vexsaber.model.timing import Demand, background_cycles
from vexsaber.soc import RAM_BASE
from vexsaber.verification import programs

TOPLEVEL = "ToeplitzUnit"
GROUPS = ["toeplitz"]

N = 256
ADDRESS = 1  # the register that stands for a transfer's operand
FLAGS = ("clear", "small", "load", "store", "multiply", "accumulate", "negacyclic")
FLAGS_OF = {
    "tclear": {"clear"},
    "tsmall": {"small"},
    "tload": {"load"},
    "tstore": {"store"},
    "tmul": {"multiply"},
    "tmac": {"multiply", "accumulate"},
}
OPERANDS = {
    "random": lambda: (random.choices(range(-8, 8), k=N), random.choices(range(1 << 16), k=N)),
    "most_negative": lambda: ([-8] * N, [0x8000] + [0x7FFF] * (N - 1)),
    "alternating": lambda: ([7, -8] * (N // 2), [0xFFFF, 1] * (N // 2)),
}


class ToeplitzBench(UnitBench):
    async def start(self):
        self._drive(valid=0)
        await self.reset()

    def _drive(self, valid, refused=None, **fields):
        """Whatever is not given has no meaning in this cycle, and gets noise."""
        self.dut.io_command_valid.value = valid
        self.dut.io_refused.value = random.getrandbits(1) if refused is None else refused
        for name in (*FLAGS, "word"):
            signal = getattr(self.dut, f"io_command_payload_{name}")
            signal.value = fields.get(name, random.getrandbits(len(signal)))

    async def command(self, name, address=programs.MIDDLE, negacyclic=0, *, refused=False):
        """Returns in the first cycle in which isa.toml allows the next."""
        row = self.soc.isa.instructions[name]
        operands = {"rs1": ADDRESS, "negacyclic": negacyclic}
        flags = {flag: int(flag in FLAGS_OF[name]) for flag in FLAGS} | {"negacyclic": negacyclic}
        self._drive(valid=1, word=(address - RAM_BASE) // 4, **flags)
        if not refused:
            self.retire(row.encode(*(operands[each] for each in row.operands)), {ADDRESS: address})
        await self.step()
        self._drive(valid=0, refused=int(refused) if row.definition.memory else None)
        await self.idle(background_cycles(self.soc, Demand.of(row, {"rs1": ()})) - 1)

    async def idle(self, cycles):
        for _ in range(cycles):
            await self.step()
            self._drive(valid=0)

    def put(self, data):
        start = programs.MIDDLE - RAM_BASE
        self.ram[start : start + len(data)] = data


def product(small, large, wrap_sign):
    result = [0] * N
    for i, s in enumerate(small):
        for j, a in enumerate(large):
            result[(i + j) % N] += s * a * (wrap_sign if i + j >= N else 1)
    return [coefficient % (1 << 16) for coefficient in result]


@cocotb.test()
@cocotb.parametrize(operands=list(OPERANDS), negacyclic=[0, 1])
async def multiplies_straight_after_power_up(dut, operands, negacyclic):
    bench = ToeplitzBench(dut)
    await bench.start()
    small, large = OPERANDS[operands]()
    bench.put(bytes(low % 16 + 16 * (high % 16) for low, high in zip(small[::2], small[1::2], strict=True)))
    await bench.command("tsmall")
    bench.put(struct.pack(f"<{N}H", *large))
    await bench.command("tmul", negacyclic=negacyclic)
    await bench.command("tstore")
    await bench.idle(1)
    result = struct.unpack_from(f"<{N}H", bench.ram, programs.MIDDLE - RAM_BASE)
    assert list(result) == product(small, large, -1 if negacyclic else 1)


@cocotb.test()
@cocotb.parametrize(longest_gap=[0, 3])
async def random_commands(dut, longest_gap):
    """Half of all pairs of instructions, from any bank. A refused one must change nothing."""
    bench = ToeplitzBench(dut)
    await bench.start()
    await bench.command("tclear")
    pairs = [(first, second) for first in FLAGS_OF for second in FLAGS_OF]
    for pair in random.sample(pairs, len(pairs) // 2):
        await bench.command("tsmall", programs.DATA + 4 * random.randrange(64))
        for name in pair:
            address = programs.MIDDLE + 4 * random.randrange(1024)
            negacyclic = random.getrandbits(1) if "multiply" in FLAGS_OF[name] else 0
            await bench.command(name, address, negacyclic, refused=name != "tclear" and random.random() < 0.2)
            await bench.idle(random.randint(0, longest_gap))
        await bench.command("tstore")
    await bench.check()
