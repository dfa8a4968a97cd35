"""Constrained-random instruction streams, dense in hazards. They follow isa.toml, additions included."""

import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from vexsaber.build.image import Image
from vexsaber.isa import rv32im
from vexsaber.isa.encoding import decode, encode
from vexsaber.isa.schema import SET_SHIFT, SHARES, Operand
from vexsaber.isa.table import Instruction
from vexsaber.model.privileged import CUSTOM_OPCODES, STATUS_ENABLE
from vexsaber.model.standard import ACCESS_BYTES
from vexsaber.model.state import KECCAK_LANES
from vexsaber.soc import MEMORY_MAP, RAM_BASE, Soc
from vexsaber.verification import programs
from vexsaber.verification.programs import (
    ANCHOR,
    COUNTER,
    DEVICES,
    HANDLER,
    POINTERS,
    VALUES,
    ZERO,
    any_csr,
    constant,
    csr,
)
from vexsaber.verification.sequences import Sequences

_BRANCHES = ("beq", "bne", "blt", "bge", "bltu", "bgeu")
_PLAIN = [
    row
    for row in rv32im.INSTRUCTIONS.values()
    if "rd" in row.operands and not row.definition.memory and not row.name.startswith(("j", "csr"))
]
_ACCESSES = [row for row in rv32im.INSTRUCTIONS.values() if row.definition.memory]
_CSR_INSTRUCTIONS = ("csrrw", "csrrs", "csrrc", "csrrwi", "csrrsi", "csrrci")
_CSR_ADDRESS_BITS = 12
_TRAP_SETTINGS = {rv32im.CSRS[name] for name in ("mstatus", "mie", "mtvec")}
# uret, sret, mnret, dret and sfence.vma, which belong to modes that the core lacks.
_OTHER_MODES = (0x0020_0073, 0x1020_0073, 0x7020_0073, 0x7B20_0073, 0x1200_0073)
# How often a pipe is chosen, where any other has the weight 12. Those with long instructions have less.
_PIPE_WEIGHTS = {"keccak": 4, "toeplitz": 1}
_FOCUS_INSTRUCTIONS = 24
_SKIP_ONE = 8  # the distance of a branch over one instruction


def csr_access(mnemonic: str, rd: int, address: int, source: int) -> list[int]:
    """A CSR instruction, and a read that shows what it left. The settings for traps are put back."""
    access = [encode(mnemonic, rd, address, source), encode("csrrs", VALUES[0], address, ZERO)]
    if address not in _TRAP_SETTINGS:
        return access
    if address != rv32im.CSRS["mtvec"]:
        return [encode("csrrs", COUNTER, address, ZERO), *access, encode("csrrw", ZERO, address, COUNTER)]
    # No interrupt may come while mtvec points anywhere. That also leaves the handler's register free.
    return [
        csr("csrrci", COUNTER, "mstatus", STATUS_ENABLE),
        csr("csrrs", HANDLER, "mtvec", ZERO),
        *access,
        csr("csrrw", ZERO, "mtvec", HANDLER),
        csr("csrrw", ZERO, "mstatus", COUNTER),
    ]


def alignment(row: Instruction) -> int:
    """Of the addresses that a vector access accepts."""
    if row.definition.group == "bitfield":
        return 1
    if row.count_operand == "rows":
        return 16
    return 2 if row.name in ("vstc.h", "ksample.h") else 4


def _label(row: Instruction) -> Operand | None:
    return next((operand for operand in row.operands.values() if operand.kind == "label"), None)


class Stimulus:
    """Each method gives a few words. Registers come from a small set, which changes now and then.

    `only` limits the custom instructions, apart from the loads that refresh the vector registers.
    Without it, those of a Verilog unit come only in its `Sequences`.
    """

    def __init__(self, soc: Soc, seed: int, only: Sequence[Instruction] | None = None) -> None:
        self.soc = soc
        self.random = random.Random(seed)
        self._by_pipe: dict[str, list[Instruction]] = defaultdict(list)
        self._sequences = [Sequences(soc, unit, self.random) for unit in soc.units]
        for row in [row for row in soc.instructions if not row.unit] if only is None else only:
            if (label := _label(row)) is None or _SKIP_ONE in label.values:
                self._by_pipe[row.definition.pipe].append(row)
        self._pipes = [pipe for pipe in self._by_pipe for _ in range(_PIPE_WEIGHTS.get(pipe, 12))]
        self.refocus()

    def refocus(self) -> None:
        self._vectors = self.random.sample(range(16), self.random.choice((2, 3, 4, 8, 16)))
        self._scalars = self.random.sample(VALUES, self.random.choice((2, 4, 12)))

    def _scalar(self) -> int:
        return ZERO if self.random.random() < 0.04 else self.random.choice(self._scalars)

    def vector(self) -> int:
        return self.random.choice(self._vectors)

    def _operand(self, name: str, operand: Operand) -> int:
        if operand.kind == "scalar":
            return self._scalar()
        if operand.kind == "vector":
            return self.vector()
        if operand.kind == "label":
            return _SKIP_ONE
        values = operand.values
        if name in ("offset", "step") and self.random.random() < 0.9:
            return operand.scale * self.random.randint(-6, 6)
        if name in ("count", "count26", "steps", "lanes", "blocks") and self.random.random() < 0.6:
            return self.random.choice(values[:3])
        return self.random.choice((values[0], values[-1], *self.random.choices(values, k=4)))

    def operands(self, row: Instruction) -> dict[str, int]:
        return {name: self._operand(name, operand) for name, operand in row.operands.items()}

    def instruction(self, row: Instruction, base: int | None = None) -> int:
        """An access goes through `base`, or else through a pointer into the data."""
        values = self.operands(row)
        if row.definition.memory:
            values["rs1"] = base or self.random.choice(POINTERS)
            if row.definition.group == rv32im.GROUP:
                values["offset"] = self.random.randrange(-24, 40, ACCESS_BYTES[row.name[1]])
            elif row.definition.pipe == "load_store" and "rd" in values and self.random.random() < 0.7:
                values["rd"] = values["rs1"]
        return row.encode(*values.values())

    def _aim(self, pointer: int, alignment: int = 4) -> int:
        return encode("addi", pointer, ANCHOR, self.random.randrange(-16, 32, alignment))

    def use(self, row: Instruction) -> list[int]:
        """A pointer that the instruction moves is put back, so that none drifts out of the data."""
        if row.name == "loop":
            return self.loop()
        if row.unit and row.resets_unit:
            return self.soc.isa.resetting(row.unit)
        if _label(row):
            return [self.instruction(row), *self.plain()]
        if row.stem == "ksample":
            return self.sampling(row)
        if row.definition.pipe == "keccak" and "gathered" in row.definition.writes:
            return self.gathering(row)
        if row.definition.pipe == "keccak" and row.definition.group == SHARES:
            return self.sharing(row)
        if row.definition.pipe != "load_store" or "rd" not in row.operands:
            return [self.instruction(row)]
        pointer = self.random.choice(POINTERS)
        uses = [self.instruction(row, pointer) for _ in range(self.random.randint(1, 3))]
        return [self._aim(pointer, alignment(row)), *uses, self._aim(pointer)]

    def sampling(self, row: Instruction) -> list[int]:
        """Mostly from a permuted state, under a bound of any length, so that some fields are discarded."""
        pointer, values = self.random.choice(POINTERS), self.operands(row)
        code = [encode("kpermute")] if self.random.random() < 0.5 else []
        code += self._bound(row, values)
        sample = row.encode(*{**values, "rs1": pointer}.values())
        code += [self._aim(pointer, alignment(row)), sample, self._aim(pointer)]
        if self.random.random() < 0.5:
            code.append(any_csr(self.soc, "csrrs", self._scalar(), "sampled", ZERO))
        return code

    def _bound(self, row: Instruction, values: Mapping[str, int]) -> list[int]:
        if "rs2" not in values or self.random.random() < 0.2:
            return []
        return constant(values["rs2"], self.random.getrandbits(self.random.randint(1, row.lane_bits or 32)))

    def gathering(self, row: Instruction) -> list[int]:
        """Often directly behind a delivery, which it must not overtake, and often delivered in its turn."""
        pointer, values = self.random.choice(POINTERS), self.operands(row)
        deliver = self.soc.isa.instructions["kdeliver"]
        before, after = ([self.instruction(deliver, pointer)] * self.random.randint(0, 1) for _ in range(2))
        word = self.instruction(row, pointer) if row is deliver else row.encode(*values.values())
        aim = self._aim(pointer, alignment(deliver))
        if self.random.random() < 0.2:
            after.append(any_csr(self.soc, "csrrs", self._scalar(), "gathered", ZERO))
        return [*self._bound(row, values), aim, *before, word, *after, self._aim(pointer)]

    def sharing(self, row: Instruction) -> list[int]:
        """Any set of shares, often from a lane that leads to the guards, and often around a permutation."""
        values = self.operands(row) | {"rs1": self.random.choice(POINTERS)}
        lane = self.random.choice(
            (KECCAK_LANES - self.random.randrange(values["count26"]), self.random.randrange(32))
        )
        place = self.random.getrandbits(27) << SET_SHIFT | lane
        permutation = [encode("kpermute")] if self.random.random() < 0.3 else []
        return [*constant(values["rs2"], place), *permutation, row.encode(*values.values())]

    def on_fresh_operands(self, row: Instruction) -> list[int]:
        """`use`, just after all that it reads was set. Comparisons go wrong where values are related."""
        use, kinship = self.use(row), programs.random_word(self.random, edge_rate=0.5)
        code = []
        for name in programs.custom_csrs(self.soc):
            if name in row.definition.reads:
                code += [
                    *constant(COUNTER, self._related(kinship)),
                    any_csr(self.soc, "csrrw", ZERO, name, COUNTER),
                ]
        word = next((word for word in use if (word & row.mask) == row.match), row.match)
        for operand in (operand for operand in row.operands.values() if "r" in operand.access):
            register = operand.decode(word)
            if operand.kind == "vector":
                code.append(self._fresh_vector(register))
            elif register in VALUES:
                code += constant(register, self._related(kinship))
        return [*code, *use]

    def _related(self, word: int) -> int:
        bit = 1 << self.random.randrange(32)
        near = [word, word + 1, word - 1, -word, ~word, word ^ bit, bit, bit - 1, self.random.randrange(34)]
        return self.random.choice(near) % 2**32 if self.random.random() < 0.6 else self.random.getrandbits(32)

    def _fresh_vector(self, register: int) -> int:
        return programs.load_vector(self.soc, register, ANCHOR, 4 * self.random.randint(128, 1000))

    def custom(self) -> list[int]:
        if not self._pipes:
            return self.plain()
        return self.use(self.random.choice(self._by_pipe[self.random.choice(self._pipes)]))

    def plain(self) -> list[int]:
        row = self.random.choice(_PLAIN)
        slow = row.name.startswith(("div", "rem")) and self.random.random() < 0.8
        return [self.instruction(rv32im.INSTRUCTIONS["mul"] if slow else row)]

    def access(self) -> list[int]:
        return [self.instruction(self.random.choice(_ACCESSES))]

    def fresh_values(self) -> list[int]:
        """Without these, registers would soon decay to zero."""
        code = constant(self.random.choice(self._scalars), programs.random_word(self.random))
        if self.soc.has("helium"):
            code.append(self._fresh_vector(self.vector()))
        return code

    def control_register(self) -> list[int]:
        """A register that only holds data. No trap."""
        name = self.random.choice([*programs.custom_csrs(self.soc), "mscratch"])
        return [
            any_csr(self.soc, self.random.choice(_CSR_INSTRUCTIONS), self._scalar(), name, self._scalar())
        ]

    def any_control_register(self) -> list[int]:
        """Any register, read-only ones too, or an address that is likely to be none."""
        address = self.random.choice(self.random.choice([*programs.csr_families(self.soc).values()]))
        if self.random.random() < 0.15:
            address ^= 1 << self.random.randrange(_CSR_ADDRESS_BITS)
        source = ZERO if self.random.random() < 0.15 else self.random.choice(self._scalars)
        mnemonic = self.random.choice(_CSR_INSTRUCTIONS)
        return [*self.fresh_values(), *csr_access(mnemonic, self._scalar(), address, source)]

    def straight(self, pieces: int) -> list[int]:
        """No branch and no trap."""
        makers = {self.custom: 14, self.plain: 3, self.access: 3, self.fresh_values: 2}
        return [word for _ in range(pieces) for word in self._one_of(makers)]

    def shadowed(self) -> list[int]:
        """A forward branch is predicted not taken, so what it skips enters the pipeline."""
        shadow = self.straight(self.random.randint(1, 2))
        distance = 4 + 4 * len(shadow)
        match self.random.randrange(6):
            case 0:
                return [encode("jal", self._scalar(), distance), *shadow]
            case 1:
                return [encode("auipc", COUNTER, 0), encode("jalr", ZERO, COUNTER, 4 + distance), *shadow]
        return [encode(self.random.choice(_BRANCHES), self._scalar(), self._scalar(), distance), *shadow]

    def used_at_once(self, mnemonic: str, *sources: int) -> list[int]:
        """An instruction, and one that needs its result."""
        result = self._scalar()
        return [encode(mnemonic, result, *sources), encode("add", self._scalar(), result, self._scalar())]

    def loop(self) -> list[int]:
        body = self.straight(self.random.randint(0, 3))
        if self.soc.has("helium") and self.random.random() < 0.7:
            close = [encode("loop", COUNTER, COUNTER, -4 * len(body))]
        else:
            close = [encode("addi", COUNTER, COUNTER, -1), encode("bne", COUNTER, ZERO, -4 * len(body) - 4)]
        return [encode("addi", COUNTER, ZERO, self.random.randint(1, 3)), *body, *close, *self.custom()]

    def bad_access(self) -> list[int]:
        """Misaligned, at either edge of RAM, or far from it. Only some of these trap."""
        rows = [row for row in self.soc.instructions if row.definition.memory]
        row = self.random.choice(self.random.choice([_ACCESSES, rows or _ACCESSES, rows or _ACCESSES]))
        end = self.soc.ram_end
        places = [programs.MIDDLE + self.random.randint(1, 3), end - self.random.randrange(0, 72, 4)]
        places += [end - self.random.randrange(16), RAM_BASE - 2**14, end + 2**14, 0x4000_0000, 0x9000_0000]
        if row.plain and "stride" in row.operands:  # for the twins alone to pass the end
            places.append(end - self.random.choice(row.operands["stride"].values))
        places.append(MEMORY_MAP["BUS_BASE"] + 2**14)
        return [
            *constant(COUNTER, self.random.choice(places)),
            self.instruction(row, COUNTER),
            *self.custom(),
        ]

    def bad_word(self) -> list[int]:
        """A reserved encoding next to a real one, an instruction that the SoC lacks, or a system trap."""
        while True:
            row = self.random.choice(list(self.soc.isa.instructions.values()))
            word = row.match | (self.random.getrandbits(32) & ~row.mask)
            match self.random.randrange(8):
                case 0:
                    return [encode(self.random.choice(("ecall", "ebreak")))]
                case 1:
                    word = self.random.choice(_OTHER_MODES)
                case 2:
                    word = (self.random.getrandbits(25) << 7) | self.random.choice(CUSTOM_OPCODES)
                case 3 | 4 | 5:
                    word ^= 1 << self.random.randrange(7, 32)
            decoded = decode(self.soc.isa, word)
            if not decoded or not self.soc.implements(decoded.instruction):
                return [word, *self.custom()]

    def device(self) -> list[int]:
        return [encode("lw", self._scalar(), DEVICES, programs.PLATFORM), encode("fence", 0), encode("wfi")]

    def mixed(self, words: int) -> list[int]:
        makers = {
            lambda: self.straight(4): 24,
            self.shadowed: 6,
            self.loop: 3,
            self.control_register: 4,
            self.any_control_register: 6,
            self.bad_access: 3,
            self.bad_word: 2,
            self.device: 0.2,
            **{sequences.stretch: 1 for sequences in self._sequences},
        }
        code: list[int] = []
        while len(code) < words:
            self.refocus()
            end = len(code) + _FOCUS_INSTRUCTIONS
            while len(code) < end:
                code += self._one_of(makers)
        return code

    def _one_of(self, makers: Mapping[Callable[[], list[int]], float]) -> list[int]:
        return self.random.choices(list(makers), list(makers.values()))[0]()


def random_program(soc: Soc, seed: int, words: int) -> Image:
    """With an odd seed, the timer interrupts it throughout."""
    timer = programs.start_timer(50) if seed % 2 else []
    return programs.program(soc, [*timer, *Stimulus(soc, seed).mixed(words)], seed)
