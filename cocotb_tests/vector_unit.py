"""The vector unit by itself, in lockstep with the instruction model. VectorUnitAlone.scala has its ports.

With no core in the way, nearly every cycle offers an instruction, so hazards are denser than in a program.
"""

import random
from dataclasses import dataclass

import cocotb
from unit_bench import NOTHING, UnitBench

from vexsaber.isa.encoding import disassemble
from vexsaber.isa.table import VECTOR_PIPES, Instruction
from vexsaber.soc import RAM_BASE
from vexsaber.targets.trace import Event, Kind
from vexsaber.verification import programs
from vexsaber.verification.stimulus import Stimulus, alignment

TOPLEVEL = "VectorUnitAlone"
GROUPS = ["helium"]

SOURCE, RESULT = 1, 2  # the registers that stand for rs1 and rd
BURSTS, BURST_LENGTH = 60, 30
LONGEST_WAIT = 100


@dataclass(frozen=True)
class Use:
    row: Instruction
    word: int
    scalar: int  # the value of rs1
    address: int = RAM_BASE
    refused: bool = False


class VectorBench(UnitBench):
    def __init__(self, dut, stall_rate=0.0):
        super().__init__(dut)
        self.stimulus = Stimulus(self.soc, random.getrandbits(32))
        self._stall_rate = stall_rate
        self._issued = None  # in the cycle before this one
        self._packed_bytes = 0  # in that cycle
        self._csrs = {name: self.soc.csrs[name] for name in programs.custom_csrs(self.soc)}
        self._writes = [
            (port, beat, self.signals(f"write_{port}_{beat}", "register", "data"))
            for port in range(4)
            for beat in range(4)
            if hasattr(dut, f"write_{port}_{beat}_valid")
        ]

    async def start(self):
        """Reset, and define every register."""
        self.dut.io_nextWord.value = NOTHING
        for name in self._csrs:
            getattr(self.dut, f"csr_{name}_write_valid").value = 0
        await self.reset()
        await self.write_csrs()
        await self.issue([self.fresh_load(register) for register in range(16)])

    def use(self, row, *, refused=False, spread=64, **fixed):
        """`row` on random operands. Accesses start within `spread` bytes, so that they meet."""
        values = self.stimulus.operands(row) | fixed
        if "rs1" in values:
            values["rs1"] = SOURCE
        if "rd" in values:  # the core moves a pointer, but only the unit knows how far vstc goes
            values["rd"] = RESULT if row.stem in ("vext", "vstc") else programs.ZERO
        word = row.encode(*values.values())
        if not row.definition.memory:
            return Use(row, word, programs.random_word(random))
        address = programs.MIDDLE + random.randrange(0, spread, alignment(row))
        return Use(row, word, address - values.get("offset", 0), address, refused)

    def fresh_load(self, register):
        return self.use(
            self.soc.isa.instructions["vld.p" if self.soc.paired else "vld"], spread=4096, vl=register
        )

    def observe(self):
        for port, beat, (valid, register, data) in self._writes:
            if valid.value:
                write = int(register.value), int(data.value), 0
                self.events.append(Event(self.cycle, Kind.VECTOR, beat, port, *write))
        if (use := self._issued) and not use.refused:
            results = {"vext": int(self.dut.io_extracted.value), "vstc": use.scalar + self._packed_bytes}
            self.retire(use.word, {SOURCE: use.scalar}, results.get(use.row.stem))
        self._packed_bytes = int(self.dut.io_packedBytes.value)

    async def _cycle(self, waiting=None, following=None):
        """One cycle, with `waiting` in execute. Returns whether that stage is then free for `following`."""
        dut, last = self.dut, self._issued
        willing = random.random() >= self._stall_rate
        issues = waiting is not None and willing and not dut.io_blocked.value
        dut.io_willing.value = int(willing)
        dut.io_nextWord.value = following.word if following else NOTHING
        dut.io_scalar.value = waiting.scalar if waiting else random.getrandbits(32)
        dut.io_address.value = waiting.address - RAM_BASE if waiting else 0
        is_judged = last is not None and last.row.definition.memory
        dut.io_refused.value = int(last.refused) if is_judged else random.getrandbits(1)
        await self.step()
        self._issued = waiting if issues else None
        return issues or waiting is None

    async def issue(self, uses):
        """Offer each as soon as the one before has issued, then wait for all. None is a bubble."""
        for waiting, following in zip([None, *uses], [*uses, None], strict=True):
            deadline = self.cycle + LONGEST_WAIT
            while not await self._cycle(waiting, following):
                assert self.cycle < deadline, f"`{disassemble(self.soc.isa, waiting.word)}` never issues"
        deadline = self.cycle + LONGEST_WAIT
        while self._issued or self.dut.io_busy.value:
            await self._cycle()
            assert self.cycle < deadline, "the unit stays busy"

    def read_csrs(self):
        for name in self._csrs:
            value = int(getattr(self.dut, f"csr_{name}_value").value)
            self.retire(programs.any_csr(self.soc, "csrrs", RESULT, name, programs.ZERO), result=value)

    async def write_csrs(self):
        for name, csr in self._csrs.items():
            value = programs.random_word(random) % (1 << csr.width)
            getattr(self.dut, f"csr_{name}_write_payload").value = value
            getattr(self.dut, f"csr_{name}_write_valid").value = 1
            self.retire(programs.any_csr(self.soc, "csrrw", programs.ZERO, name, SOURCE), {SOURCE: value})
        await self._cycle()
        for name in self._csrs:
            getattr(self.dut, f"csr_{name}_write_valid").value = 0


@cocotb.test()
@cocotb.parametrize(stall_rate=[0.0, 0.3], bubble_rate=[0.0, 0.3])
async def random_streams(dut, stall_rate, bubble_rate):
    """Every instruction of the three pipes. A refused access must change nothing."""
    bench = VectorBench(dut, stall_rate)
    await bench.start()
    rows = [row for row in bench.soc.instructions if row.definition.pipe in VECTOR_PIPES]
    stream = rows * max(BURSTS * BURST_LENGTH // len(rows), 1)
    random.shuffle(stream)
    for start in range(0, len(stream), BURST_LENGTH):
        bench.stimulus.refocus()
        burst = []
        for row in stream[start : start + BURST_LENGTH]:
            burst.append(bench.use(row, refused=random.random() < 0.1))
            if random.random() < 0.3:  # or the registers would soon decay to zero
                burst.append(bench.fresh_load(bench.stimulus.vector()))
            if random.random() < bubble_rate:
                burst.append(None)
        await bench.issue(burst)
        bench.read_csrs()
        await bench.write_csrs()
    await bench.check()


@cocotb.test()
async def pipes_overlap_as_configured(dut):
    """Independent work for all three pipes takes the time of one pipe's share, or else of all three."""
    bench, rounds = VectorBench(dut), 20
    await bench.start()
    load, add, multiply = (bench.soc.isa.instructions[name] for name in ("vld", "vadd.w", "vmul.w"))
    if bench.soc.paired:
        load, add, multiply = map(bench.soc.isa.paired, (load, add, multiply))
    uses = []
    for turn in range(rounds):
        uses.append(bench.use(load, vl=turn % 4))
        uses.append(bench.use(add, vd=4 + turn % 4, va=12, vb=13))
        uses.append(bench.use(multiply, vd=8 + turn % 4, va=14, vb=15))
    start = bench.cycle
    await bench.issue(uses)
    steps = 2 if bench.soc.paired else 4 // bench.soc.beats
    cycles_a_round = max(steps, 3) if bench.soc.overlap else 3 * steps
    assert 0 < bench.cycle - start - rounds * cycles_a_round <= multiply.definition.latency + steps
    await bench.check()
