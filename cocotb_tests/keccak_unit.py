"""The Keccak unit by itself, against hashlib and the instruction model."""

import hashlib
import random

import cocotb
from unit_bench import UnitBench

from vexsaber.isa.schema import SET_SHIFT
from vexsaber.soc import RAM_BASE
from vexsaber.verification import programs
from vexsaber.verification.bench import soc_under_test

TOPLEVEL = "KeccakUnit"
GROUPS = ["keccak"]

KINDS = ("clear", "permute", "absorb", "squeeze", "deliver")
SAMPLER_FIELDS = ("wide", "buffered", "keepsAll", "blocks", "stride", "steps", "bound", "halfword")
LANES, ROUNDS = 25, 24
BUFFER_LANES, BUFFER_ROWS = 128, 64
ADDRESS, LANE, RESULT = 1, 2, 3  # the registers that stand for a transfer's operands
# The rate in bytes, the padding's first byte, and the bytes of output to compare.
HASHES = {
    "shake_128": (168, 0x1F, 400),
    "shake_256": (136, 0x1F, 300),
    "sha3_256": (136, 0x06, 32),
    "sha3_512": (72, 0x06, 64),
}


def fields_of(row, bound, bits, steps):
    """The sampler's settings for these operands."""
    wide = row.lane_bits == 32
    return {"wide": wide, "keepsAll": 0, "stride": bits // (8 if wide else 4), "steps": steps, "bound": bound}


class KeccakBench(UnitBench):
    async def start(self):
        self._port_free = 0  # the first cycle in which a transfer may follow a delivery
        self._drive(valid=0)
        if self.soc.has_ours("gather"):
            self.dut.io_gathered_write_valid.value = 0
        await self.reset()

    def other_data(self, bank):
        return (int(self.dut.io_delivered.value) >> (32 * bank)) % 2**32 if self.soc.has_ours("gather") else 0

    def _drive_sampler(self, valid, **fields):
        self.dut.io_sampled_write_valid.value = 0
        self.dut.io_sample_valid.value = valid
        for name in SAMPLER_FIELDS:
            signal = getattr(self.dut, f"io_sample_payload_{name}")
            signal.value = fields.get(name, random.getrandbits(len(signal)))

    def _drive(self, valid, refused=None, **fields):
        """Whatever is not given has no meaning in this cycle, and gets noise."""
        self.dut.io_command_valid.value = valid
        self.dut.io_refused.value = random.getrandbits(1) if refused is None else refused
        for name in (*KINDS, "lane", "count", "word", *(["shares"] if self.soc.has_ours("shares") else [])):
            signal = getattr(self.dut, f"io_command_payload_{name}")
            signal.value = fields.get(name, random.getrandbits(len(signal)))
        if self.soc.has("sample"):
            self._drive_sampler(valid=0)

    async def command(self, kind, address=programs.MIDDLE, lane=0, count=0, *, shares=None, refused=False):
        """Returns in the first cycle in which isa.toml allows the next."""
        row = self.soc.isa.instructions[f"k{kind}" if shares is None else f"k{kind}.shares"]
        if count:
            await self.idle(self._port_free - self.cycle)
        choice = {each: int(each == kind) for each in KINDS} | {"shares": 1 if shares is None else shares}
        self._drive(valid=1, lane=lane, count=count, word=(address - RAM_BASE) // 4, **choice)
        if not refused:
            operands = (ADDRESS, LANE, count) if count else ()
            self.retire(row.encode(*operands), {ADDRESS: address, LANE: lane | (shares or 0) << SET_SHIFT})
        await self.step()
        self._drive(valid=0, refused=int(refused) if count else None)
        await self.idle(row.definition.latency + count - 1)

    async def sample(self, row, address, bound, bits, steps, *, refused=False):
        """Returns the `sampled` register, as soon as isa.toml allows it to be read."""
        await self.idle(self._port_free - self.cycle)
        self._drive(valid=1, **dict.fromkeys(KINDS, 0))
        place = {"buffered": 0, "blocks": 0, "halfword": (address - RAM_BASE) // 2}
        self._drive_sampler(valid=1, **fields_of(row, bound, bits, steps), **place)
        if not refused:
            self.retire(row.encode(ADDRESS, LANE, bits, steps), {ADDRESS: address, LANE: bound})
        await self.step()
        self._drive(valid=0, refused=int(refused))
        await self.idle(row.definition.latency + steps - 1)
        return int(self.dut.io_sampled_value.value)

    async def gather(self, row, bound, bits, steps, blocks):
        self._drive(valid=1, **{kind: int(kind == "permute") for kind in KINDS})
        self._drive_sampler(
            valid=1, **fields_of(row, bound, bits, steps), buffered=1, blocks=blocks, halfword=0
        )
        self.retire(row.encode(LANE, bits, steps, blocks), {LANE: bound})
        await self.idle(row.definition.latency + blocks * (ROUNDS + steps))

    async def append(self, lanes):
        row = self.soc.isa.instructions["kappend"]
        self._drive(valid=1, **dict.fromkeys(KINDS, 0))
        place = {"buffered": 1, "blocks": 0, "halfword": self.gathered // 2}
        self._drive_sampler(valid=1, wide=1, keepsAll=1, stride=4, steps=lanes % BUFFER_LANES, **place)
        self.retire(row.encode(lanes))
        await self.idle(row.definition.latency + lanes)

    async def deliver(self, address, rows, *, refused=False):
        """Returns while the copy goes on."""
        row = self.soc.isa.instructions["kdeliver"]
        await self.idle(self._port_free - self.cycle)
        choice = {kind: int(kind == "deliver") for kind in KINDS}
        self._drive(valid=1, count=rows, word=(address - RAM_BASE) // 4, **choice)
        self._port_free = self.cycle + row.definition.hold + rows
        if not refused:
            self.retire(row.encode(RESULT, ADDRESS, rows), {ADDRESS: address}, self.gathered)
        await self.step()
        self._drive(valid=0, refused=int(refused))
        await self.idle(row.definition.latency - 1)

    @property
    def gathered(self):
        return int(self.dut.io_gathered_value.value)

    async def idle(self, cycles):
        for _ in range(cycles):
            await self.step()
            self._drive(valid=0)


@cocotb.test()
@cocotb.parametrize(name=list(HASHES))
async def hashes_as_hashlib_does(dut, name):
    bench = KeccakBench(dut)
    await bench.start()
    rate, padding, size = HASHES[name]
    block = slice(programs.MIDDLE - RAM_BASE, programs.MIDDLE - RAM_BASE + rate)
    for length in (0, rate - 1, rate, 2 * rate + 5):
        message = random.randbytes(length)
        padded = bytearray(message + bytes([padding]) + bytes(-(length + 1) % rate))
        padded[-1] |= 0x80
        await bench.command("clear")
        for start in range(0, len(padded), rate):
            bench.ram[block] = padded[start : start + rate]
            await bench.command("absorb", count=rate // 8)
            await bench.command("permute")
        output = b""
        while len(output) < size:
            await bench.command("squeeze", count=rate // 8)
            await bench.command("permute")
            output += bench.ram[block]
        reference = hashlib.new(name, message)
        wanted = reference.digest(size) if name.startswith("shake") else reference.digest()
        assert output[:size] == wanted, f"{name} of {length} bytes"


@cocotb.test()
@cocotb.parametrize(longest_gap=[0, 3])
async def random_commands(dut, longest_gap):
    """Every count, from any lane and bank. A refused transfer must change nothing."""
    bench = KeccakBench(dut)
    await bench.start()
    transfers = [(kind, count) for kind in ("absorb", "squeeze") for count in range(1, LANES + 1)] * 4
    commands = [*transfers, *[("permute", 0)] * 40, *[("clear", 0)] * 6]
    for kind, count in random.sample(commands, len(commands)):
        address = programs.MIDDLE + 4 * random.randrange(64)
        refused = count > 0 and random.random() < 0.15
        await bench.command(kind, address, random.randrange(32), count, refused=refused)
        await bench.idle(random.randint(0, longest_gap))
    await bench.command("squeeze", count=LANES)
    await bench.check()


def forms_of(stem):
    rows = [row for row in soc_under_test().instructions if stem in (row.stem, row.name)]
    return [cocotb.Param(row, row.name) for row in rows]


@cocotb.test()
@cocotb.parametrize(row=forms_of("kabsorb.shares"))
async def a_masked_hash_is_that_of_hashlib(dut, row):
    """Each of two masks goes into share 0 and one other. No share alone, and no two, give the digest."""
    bench = KeccakBench(dut)
    await bench.start()
    rate, padding, size = HASHES["sha3_256"]
    start, message = programs.MIDDLE - RAM_BASE, random.randbytes(rate - 1)
    for shares in (0b011, 0b101):
        bench.ram[start : start + 8 * (LANES + 1)] = random.randbytes(8 * (LANES + 1))
        await bench.command("absorb", count=LANES + 1, shares=shares)
    bench.ram[start : start + rate] = message + bytes([padding | 0x80])
    await bench.command("absorb", count=rate // 8)
    await bench.command("permute")
    for shares in range(8):
        await bench.command("squeeze", count=size // 8, shares=shares)
        await bench.idle(1)
        assert (bench.ram[start : start + size] == hashlib.sha3_256(message).digest()) == (shares == 0b111)


@cocotb.test()
@cocotb.parametrize(row=forms_of("kabsorb.shares"))
async def random_commands_on_shares(dut, row):
    """Every count and every set, back to back and among plain transfers, with the model's very shares."""
    bench = KeccakBench(dut)
    await bench.start()
    transfers = [(kind, count) for kind in ("absorb", "squeeze") for count in range(1, LANES + 2)] * 3
    commands = [*transfers, *[("permute", 0)] * 20, *[("clear", 0)] * 3]
    for kind, count in random.sample(commands, len(commands)):
        address = programs.MIDDLE + 4 * random.randrange(64)
        is_plain = count == 0 or (count <= LANES and random.random() < 0.2)
        shares, refused = None if is_plain else random.randrange(8), count > 0 and random.random() < 0.15
        await bench.command(kind, address, random.randrange(32), count, shares=shares, refused=refused)
    for share in range(3):
        await bench.command("squeeze", count=LANES + 1, shares=1 << share)
    await bench.check()


@cocotb.test()
@cocotb.parametrize(row=forms_of("ksample"))
async def samples_at_every_width(dut, row):
    """To any halfword or word of a row, under a bound of any length. A refused one must change nothing."""
    bench = KeccakBench(dut)
    await bench.start()
    size, sampled = row.lane_bits // 8, 0
    for bits in [*row.operands[f"bits{row.lane_bits}"].values] * 12:
        await bench.command("permute")
        address = programs.MIDDLE + size * random.randrange(16)
        bound = random.getrandbits(random.randint(1, min(bits + 1, row.lane_bits)))
        steps, refused = random.choice((1, 2, 100, random.randint(1, 100))), random.random() < 0.15
        before, sampled = sampled, await bench.sample(row, address, bound, bits, steps, refused=refused)
        assert sampled == before if refused else sampled <= 8 * steps
    await bench.check()


@cocotb.test()
@cocotb.parametrize(row=forms_of("kgather"))
async def gathers_at_every_width(dut, row):
    """Each filling starts while the last is being delivered. Some run over the buffer's end."""
    bench = KeccakBench(dut)
    await bench.start()
    await bench.append(BUFFER_LANES)
    counts = []
    for number, bits in enumerate([*row.operands[f"bits{row.lane_bits}"].values] * 3):
        if number % 4 == number // 4:
            await bench.gather(row, 2**bits - 1, bits, steps=100, blocks=2)
        else:
            bound = random.getrandbits(random.randint(1, min(bits + 1, row.lane_bits)))
            await bench.gather(row, bound, bits, random.choice((1, 2, 28)), random.randint(1, 7))
        counts.append(bench.gathered)
        await bench.append(random.randint(1, 4))
        await bench.deliver(programs.MIDDLE, random.randint(1, BUFFER_ROWS), refused=True)
        await bench.deliver(programs.MIDDLE + 16 * random.randrange(8), BUFFER_ROWS)
        if number % 2:
            await bench.append(random.randint(1, BUFFER_LANES))
    await bench.deliver(programs.MIDDLE, BUFFER_ROWS)
    await bench.idle(BUFFER_ROWS)
    await bench.check()
    assert min(counts) < max(counts) == 16 * BUFFER_ROWS
