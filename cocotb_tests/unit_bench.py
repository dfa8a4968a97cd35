"""What the benches of the units share: they play the core and the RAM."""

import random
import struct

from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge, ReadOnly

from vexsaber.build.image import Image
from vexsaber.isa.encoding import encode
from vexsaber.soc import RAM_BASE
from vexsaber.targets.trace import Event, Kind
from vexsaber.verification import programs
from vexsaber.verification.bench import soc_under_test
from vexsaber.verification.lockstep import Lockstep

BANKS = 4
NOTHING = encode("addi", 0, 0, 0)
# The longest that a unit works on after it has taken an instruction.
SETTLING_CYCLES = 40


class UnitBench:
    """Inputs change at the clock's falling edge. `check` replays all that the unit did on the model."""

    def __init__(self, dut):
        self.dut, self.soc = dut, soc_under_test()
        self.cycle, self.events = 0, []
        self._words, self._scalars = [], []
        data = [programs.random_word(random) for _ in range(programs.DATA_BYTES // 4)]
        self._first_data = struct.pack(f"<{len(data)}I", *data)
        self.ram = (bytearray(programs.DATA - RAM_BASE) + self._first_data).ljust(self.soc.ram_bytes, b"\0")
        self._banks = [self.signals(f"io_ram_banks_{bank}", "row", "mask", "data") for bank in range(BANKS)]
        self._read_data = [getattr(dut, f"io_ram_words_{bank}") for bank in range(BANKS)]
        Clock(dut.clk, 10, unit="ns", impl="gpi").start()

    def signals(self, flow, *fields):
        """The valid signal of a SpinalHDL Flow, then the fields of its payload."""
        names = ["valid", *(f"payload_{field}" for field in fields)]
        return [getattr(self.dut, f"{flow}_{name}") for name in names]

    async def reset(self):
        self.dut.reset.value = 1
        await ClockCycles(self.dut.clk, 8, FallingEdge)
        self.dut.reset.value = 0

    def observe(self):
        """Called in each cycle, once the inputs have settled."""

    def other_data(self, bank):
        """What the unit's plugin ORs into a store."""
        return 0

    async def step(self):
        """End a cycle. A bank that was not read gives noise, so the unit cannot lean on old data."""
        await ReadOnly()
        self.observe()
        answers = [self._access(bank) for bank in range(BANKS)]
        await FallingEdge(self.dut.clk)
        for signal, word in zip(self._read_data, answers, strict=True):
            signal.value = random.getrandbits(32) if word is None else word
        self.cycle += 1

    def _access(self, bank):
        valid, *fields = self._banks[bank]
        if not valid.value:
            return None
        row, mask, data = (int(field.value) for field in fields)
        offset = 4 * (BANKS * row + bank)
        if not mask:
            return int.from_bytes(self.ram[offset : offset + 4], "little")
        data |= self.other_data(bank)
        self.events.append(Event(self.cycle, Kind.BANK, bank, mask, RAM_BASE + offset, data, 0))
        for byte in range(4):
            if (mask >> byte) & 1:
                self.ram[offset + byte] = (data >> (8 * byte)) & 0xFF
        return None

    def retire(self, word, scalars=None, result=None):
        """Note an instruction that the unit took, the registers that it was given, and any value for rd."""
        pc = RAM_BASE + 4 * len(self._words)
        self._words.append(word)
        self._scalars.append(scalars or {})
        self.events.append(Event(self.cycle, Kind.RETIRE, 0, int(result is not None), pc, word, result or 0))

    async def check(self):
        """Let the unit finish, and require that it wrote what the model does, and nothing else."""
        for _ in range(SETTLING_CYCLES):
            await self.step()
        self.retire(NOTHING)

        def supply_scalars(model, event):
            for register, value in self._scalars[(event.a - RAM_BASE) // 4].items():
                model.x[register] = value

        code = struct.pack(f"<{len(self._words)}I", *self._words)
        image = Image(self.soc, [(RAM_BASE, code), (programs.DATA, self._first_data)])
        Lockstep(self.soc, image, observer=supply_scalars).follow(self.events)
