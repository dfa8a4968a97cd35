"""Functional coverage: which instructions and hazards a lockstep run has met."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

from vexsaber.isa import rv32im
from vexsaber.isa.encoding import decode
from vexsaber.isa.schema import SET_SHIFT, SHARES
from vexsaber.isa.table import VECTOR_PIPES, Instruction, Isa
from vexsaber.model.machine import Machine
from vexsaber.model.state import BUFFER_BYTES, KECCAK_LANES, WORD, Cause
from vexsaber.model.timing import Demand, background_cycles
from vexsaber.soc import RAM_BASE, Soc
from vexsaber.targets.trace import Event, Kind
from vexsaber.verification.programs import csr_families

_RELATIONS = ("read after write", "write after read", "write after write", "independent")
_PAIRINGS = ("plain", "paired")
_DISTURBANCES = ("in a branch shadow", "before a trap", "before an interrupt")
_WINDOW = 3  # instructions that can be in flight together
_PERMUTATION_CYCLES = 24
_FILLERS = ("kgather", "kappend")  # of the Keccak unit's buffer
_SETS = 8  # of its three shares
_RINGS = ("cyclic", "negacyclic")
_ACCESS_TRAPS = range(4, 8)
_NO_CSR = "an address with no CSR"
# The operands at which bit manipulation tends to go wrong: the instructions, and a test of rs1 and rs2.
_CORNERS: dict[str, tuple[tuple[str, ...], Callable[[int, int], bool]]] = {
    "of zero": (("clz", "ctz", "cpop", "orc.b"), lambda a, _: a == 0),
    "of unlike signs": (("min", "minu", "max", "maxu"), lambda a, b: (a >> 31) != (b >> 31)),
    "by a multiple of 32": (("rol", "ror", "bclr", "bset", "binv", "bext"), lambda _, b: b % 32 == 0),
}


@dataclass(frozen=True)
class _Use:
    row: Instruction
    operands: dict[str, int]
    reads: frozenset[int]  # vector registers
    writes: frozenset[int]

    @property
    def pipe(self) -> str:
        return self.row.definition.pipe

    @property
    def pairing(self) -> str:
        return _PAIRINGS[self.row.plain is not None]

    def disturbed(self, place: str) -> Iterator[str]:
        yield f"{self.pipe} {place}"
        if self.row.unit:
            yield f"the unit {self.row.unit} {place}"

    @property
    def access(self) -> str:
        return f"{'scalar' if self.pipe == 'scalar' else 'unit'} {self.row.definition.memory}"


@lru_cache(maxsize=1 << 16)
def _use(isa: Isa, word: int) -> _Use | None:
    if not (decoded := decode(isa, word)):
        return None
    row, values = decoded

    def vectors(access: str) -> frozenset[int]:
        chosen = [
            name for name, each in row.operands.items() if each.kind == "vector" and access in each.access
        ]
        return frozenset(values[name] for name in chosen)

    return _Use(row, dict(values), vectors("r"), vectors("w"))


def goals(soc: Soc) -> dict[str, list[str]]:
    """All that a run on `soc` should meet, by class."""
    pipes = dict.fromkeys(row.definition.pipe for row in soc.instructions)
    by_origin: dict[str, list[str]] = defaultdict(list)
    for row in soc.instructions:
        for origin in _origins(soc, row):
            by_origin[f"instructions of {origin}"].append(row.name)
    classes: dict[str, Iterable[str]] = {
        "instructions of RV32IM": [name for name in rv32im.INSTRUCTIONS if name != "fence.i"],
        **by_origin,
        "traps": _trap_goals(soc),
        "CSR accesses": [
            f"{access} {family}" for family in (*csr_families(soc), _NO_CSR) for access in ("read", "write")
        ],
        "flushes and interrupts": [f"{pipe} {place}" for pipe, place in product(pipes, _DISTURBANCES)],
        "Verilog units": [goal for unit in soc.units for goal in unit_goals(unit)],
        "memory order": _order_goals(soc),
        "bit manipulation": [
            f"{row.name} {corner}" for row in soc.instructions for corner in _corners(soc.isa, row)
        ],
        "vector hazards": _vector_goals(soc),
        "pairs": _pair_goals(soc),
        "Keccak hazards": _keccak_goals(soc),
        "sampling": _sampling_goals(soc),
        "gathering": _gathering_goals(soc),
        "shares": _sharing_goals(soc),
        "Toeplitz hazards": _toeplitz_goals(soc),
    }
    return {name: members for name, each in classes.items() if (members := list(each))}


def unit_goals(unit: str) -> list[str]:
    return [f"the unit {unit} {place}" for place in _DISTURBANCES]


def _origins(soc: Soc, row: Instruction) -> list[str]:
    """The SoC's ratified extensions that have the instruction, or else the folder that defines it."""
    isa = soc.isa
    ratified = [name for name in row.definition.groups if soc.has(name) and isa.groups[name].ratified]
    return [name.capitalize() for name in ratified] or [isa.origin(row).name]


def _corners(isa: Isa, row: Instruction) -> dict[str, Callable[[int, int], bool]]:
    corners = {corner: is_met for corner, (names, is_met) in _CORNERS.items() if row.name in names}
    return corners if corners and isa.is_ratified(row) else {}


def _has_unit(soc: Soc) -> bool:
    return any(row.definition.pipe != "scalar" for row in soc.instructions)


def _trap_goals(soc: Soc) -> Iterator[str]:
    yield "illegal instruction"
    yield from (f"scalar trap {cause}" for cause in _ACCESS_TRAPS)
    if _has_unit(soc):
        yield from (f"unit trap {cause}" for cause in _ACCESS_TRAPS)


def _order_goals(soc: Soc) -> Iterator[str]:
    if _has_unit(soc):
        for (older, younger), kinds in product(
            (("unit", "scalar"), ("scalar", "unit"), ("unit", "unit")),
            (("store", "load"), ("load", "store"), ("store", "store")),
        ):
            yield f"{older} {kinds[0]}, then {younger} {kinds[1]} of the same word"


def _vector_goals(soc: Soc) -> Iterator[str]:
    if soc.has("helium"):
        yield from (f"{a}, then {b}: {how}" for a, b, how in product(VECTOR_PIPES, VECTOR_PIPES, _RELATIONS))
        yield from (f"{pipe} writes its source" for pipe in ("add", "multiply"))
        yield from ("a fresh, mixed predicate", "a unit after a loop's end", "a unit after a loop's jump")


def _pair_goals(soc: Soc) -> Iterator[str]:
    """The scoreboard does not follow the twins, so each hazard must be met with and without them."""
    if soc.paired:
        for older, younger, how in product(_PAIRINGS, _PAIRINGS, _RELATIONS):
            yield f"{older}, then {younger}: {how}"
        yield from (f"a paired {pipe}, then a {kind} one" for pipe, kind in product(VECTOR_PIPES, _PAIRINGS))
        yield from (f"a paired {access} whose twins alone leave RAM" for access in ("load", "store"))
        yield "a fresh predicate that differs from the twins'"


def _keccak_goals(soc: Soc) -> Iterator[str]:
    if soc.has("keccak"):
        yield from (f"{row.name} waits for a permutation" for row in _rows_of(soc, "keccak"))
    if soc.has("keccak", "helium"):
        yield from (f"{pipe} during a permutation" for pipe in VECTOR_PIPES)


def _sampling_goals(soc: Soc) -> Iterator[str]:
    for row in (row for row in soc.instructions if row.stem == "ksample"):
        for bits in row.operands[_field_width_of(row)].values:
            yield f"{row.name} keeps some fields of {bits} bits"
        yield from (f"{row.name} keeps {share}" for share in ("nothing", "everything"))


def _gathering_goals(soc: Soc) -> Iterator[str]:
    fillers = [row for row in _rows_of(soc, "keccak") if row.stem in _FILLERS]
    for row in fillers:
        yield from (f"{row.name} {how}" for how in ("fills the buffer", "leaves room", "during a delivery"))
    if fillers:
        yield from (f"{pipe} during a gathering" for pipe in _pipes_of(soc) if pipe != "keccak")
        yield from (f"{what} waits for a gathering" for what in ("kdeliver", "a CSR access"))
        yield "a CSR access waits for a delivery"


def _sharing_goals(soc: Soc) -> Iterator[str]:
    if soc.has_ours(SHARES):
        for row in _rows_of(soc, "keccak"):
            yield f"{row.name} on three shares"
            if row.definition.group == SHARES:
                yield from (f"{row.name} names the set {shares}" for shares in range(_SETS))
                yield f"{row.name} reaches the guards"


def _shared(machine: Machine, use: _Use) -> Iterator[str]:
    if all(map(any, machine.keccak_masks)):
        yield f"{use.row.name} on three shares"
    if use.row.definition.group == SHARES:
        place = machine.x[use.operands["rs2"]]
        shares = (place >> SET_SHIFT) % _SETS
        yield f"{use.row.name} names the set {shares}"
        if shares > 1 and (KECCAK_LANES - place) % (1 << SET_SHIFT) < use.operands["count26"]:
            yield f"{use.row.name} reaches the guards"


def _pipes_of(soc: Soc) -> Iterable[str]:
    return dict.fromkeys(["scalar", *(row.definition.pipe for row in soc.instructions)])


def _toeplitz_goals(soc: Soc) -> Iterator[str]:
    rows = _rows_of(soc, "toeplitz")
    yield from (f"{row.name} waits for a product" for row in rows)
    if rows:
        yield from (f"{pipe} during a product" for pipe in _pipes_of(soc) if pipe != "toeplitz")
        yield from ("a store to the operand during its product", "a CSR access waits for a product")
        yield from (f"a {ring} product" for ring in _RINGS)


def _rows_of(soc: Soc, pipe: str) -> list[Instruction]:
    return [row for row in soc.instructions if row.definition.pipe == pipe]


def _field_width_of(row: Instruction) -> str:
    return next(name for name in row.operands if name.startswith("bits"))


class Coverage:
    """An observer for `Lockstep`. One may follow several programs."""

    def __init__(self, soc: Soc) -> None:
        self.soc, self._isa = soc, soc.isa
        self.hits: Counter[str] = Counter()
        self._recent: deque[tuple[_Use, int | None]] = deque(maxlen=_WINDOW)
        self._last_pc = 0
        self._permuting = range(0)
        self._gathering = self._delivering = range(0)
        self._multiplying = range(0)
        self._operand_words = range(0)  # of the last product
        self._csr_families = {
            address: family for family, addresses in csr_families(soc).items() for address in addresses
        }

    def missed(self) -> list[str]:
        return [goal for each in goals(self.soc).values() for goal in each if not self.hits[goal]]

    def __call__(self, machine: Machine, event: Event) -> None:
        use = _use(self._isa, _word_at(machine, event.a))
        self.hits.update(
            self._trapped(use, event) if event.kind == Kind.TRAP else self._retired(machine, use, event)
        )
        if use and "csr" in use.operands and (event.kind, event.b) != (Kind.TRAP, Cause.TIMER_INTERRUPT):
            self.hits[self._csr_access(use)] += 1

    def _csr_access(self, use: _Use) -> str:
        """What the instruction attempts, whether or not it traps."""
        _, address, source = use.operands.values()
        writes = use.row.name.startswith("csrrw") or source != 0
        return f"{'write' if writes else 'read'} {self._csr_families.get(address, _NO_CSR)}"

    def _trapped(self, use: _Use | None, event: Event) -> Iterator[str]:
        interrupted = event.b == Cause.TIMER_INTERRUPT
        if self._recent:
            yield from self._recent[-1][0].disturbed(f"before {'an interrupt' if interrupted else 'a trap'}")
        if event.b == Cause.ILLEGAL_INSTRUCTION:
            yield "illegal instruction"
        elif use and not interrupted:
            yield f"{use.access.split()[0]} trap {event.b}" if event.b in _ACCESS_TRAPS else use.row.name
            if use.row.plain and event.b in (Cause.LOAD_FAULT, Cause.STORE_FAULT):
                last_start = self.soc.ram_end - (use.row.definition.bytes or 0)
                if RAM_BASE <= event.c <= last_start:
                    yield f"a paired {use.row.definition.memory} whose twins alone leave RAM"
        self._recent.clear()

    def _retired(self, machine: Machine, use: _Use | None, event: Event) -> Iterator[str]:
        if use is None:
            return
        yield use.row.name
        for corner, is_met in _corners(self._isa, use.row).items():
            if is_met(machine.x[use.operands["rs1"]], machine.x[use.operands.get("rs2", 0)]):
                yield f"{use.row.name} {corner}"
        address = None
        if use.row.definition.memory:
            address = ((machine.x[use.operands["rs1"]] + use.operands.get("offset", 0)) & WORD) // 4
            for older, older_address in self._recent:
                if older_address == address:
                    yield f"{older.access}, then {use.access} of the same word"
        if self._recent:
            yield from self._after(machine, self._recent[-1][0], use, jumped=event.a != self._last_pc + 4)
        if use.reads & use.writes and use.row.definition.operands[0] == "vd":
            yield f"{use.pipe} writes its source"
        if event.cycle in self._permuting:
            yield f"{use.pipe} during a permutation"
        if use.pipe == "keccak" and event.cycle == self._permuting.stop:
            yield f"{use.row.name} waits for a permutation"
        if use.row.name == "kpermute":
            self._permuting = range(event.cycle, event.cycle + _PERMUTATION_CYCLES)
        if self._recent and self._recent[-1][0].row.stem == "ksample":
            yield _sampled(self._recent[-1][0], machine.csr["sampled"])
        if use.pipe == "keccak":
            yield from _shared(machine, use)
        yield from self._beside_the_buffer(machine, use, event.cycle)
        yield from self._beside_products(use, address, event.cycle)
        self._recent.append((use, address))
        self._last_pc = event.a

    def _beside_the_buffer(self, machine: Machine, use: _Use, cycle: int) -> Iterator[str]:
        if self._recent and (older := self._recent[-1][0]).pipe == "keccak" and older.row.stem in _FILLERS:
            is_full = machine.csr["gathered"] == BUFFER_BYTES
            yield f"{older.row.name} {'fills the buffer' if is_full else 'leaves room'}"
        if cycle in self._gathering:
            yield f"{use.pipe} during a gathering"
        if cycle in self._delivering:
            yield f"{use.row.name} during a delivery"
        for work, cycles in ("a gathering", self._gathering), ("a delivery", self._delivering):
            if cycle == cycles.stop:
                yield f"{'a CSR access' if 'csr' in use.operands else use.row.name} waits for {work}"
        if use.pipe == "keccak" and use.row.stem == "kgather":
            registers = dict.fromkeys(use.operands, ())
            demand = Demand.of(use.row, registers, use.operands["steps"], use.operands["blocks"])
            self._gathering = range(cycle, cycle + background_cycles(self.soc, demand))
        elif use.pipe == "keccak" and use.row.stem == "kdeliver":
            self._delivering = range(cycle, cycle + use.row.definition.hold + use.operands["rows"])

    def _beside_products(self, use: _Use, address: int | None, cycle: int) -> Iterator[str]:
        definition = use.row.definition
        if cycle in self._multiplying:
            yield f"{use.pipe} during a product"
            if definition.memory == "store" and address in self._operand_words:
                yield "a store to the operand during its product"
        if cycle == self._multiplying.stop:
            yield f"{'a CSR access' if 'csr' in use.operands else use.row.name} waits for a product"
        if definition.multiplies and address is not None:
            yield f"a {_RINGS[use.operands['negacyclic']]} product"
            demand = Demand.of(use.row, dict.fromkeys(use.operands, ()))
            self._multiplying = range(cycle, cycle + background_cycles(self.soc, demand))
            self._operand_words = range(address, address + (definition.bytes or 0) // 4)

    def _after(self, machine: Machine, older: _Use, use: _Use, *, jumped: bool) -> Iterator[str]:
        skipped = _use(self._isa, _word_at(machine, self._last_pc + 4)) if jumped else None
        if skipped and skipped.row.definition.group != rv32im.GROUP:
            yield from skipped.disturbed("in a branch shadow")
        if older.row.name == "loop" and use.pipe != "scalar":
            yield f"a unit after a loop's {'jump' if jumped else 'end'}"
        if older.pipe in VECTOR_PIPES and use.pipe in VECTOR_PIPES:
            shared = [older.writes & use.reads, older.reads & use.writes, older.writes & use.writes]
            for relation, holds in zip(_RELATIONS, [*shared, not any(shared)], strict=True):
                if holds:
                    yield f"{older.pipe}, then {use.pipe}: {relation}"
                    yield f"{older.pairing}, then {use.pairing}: {relation}"
            if older.pipe == use.pipe:
                yield f"a {older.pairing} {use.pipe}, then a {use.pairing} one"
        fresh = "predicate" in older.row.definition.writes and "predicate" in use.row.definition.reads
        if fresh and machine.csr["predicate"] not in (0, 0xFF):
            yield "a fresh, mixed predicate"
        if fresh and use.row.plain and machine.csr["predicate"] != machine.csr["twinpredicate"]:
            yield "a fresh predicate that differs from the twins'"


def _sampled(use: _Use, stored_bytes: int) -> str:
    if stored_bytes == 0:
        return f"{use.row.name} keeps nothing"
    if stored_bytes == 8 * use.operands["steps"]:
        return f"{use.row.name} keeps everything"
    return f"{use.row.name} keeps some fields of {use.operands[_field_width_of(use.row)]} bits"


def _word_at(machine: Machine, address: int) -> int:
    is_in_ram = RAM_BASE <= address < machine.soc.ram_end
    return int.from_bytes(machine.read(address, 4), "little") if is_in_ram else 0
