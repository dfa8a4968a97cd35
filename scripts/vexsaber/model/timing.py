"""The beat-overlap model: the cycle in which each instruction issues, and why not sooner.

An instruction issues when it leaves the execute stage. The pipes never stall after that, so each
rule is a lower bound on one cycle number. Pipes, latencies and holds come from `isa.toml`.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from vexsaber.isa import rv32im
from vexsaber.isa.encoding import decode
from vexsaber.isa.pipeline import Stall, UnitStall
from vexsaber.isa.schema import BACKGROUND_PIPES
from vexsaber.isa.table import VECTOR_PIPES, Instruction, Isa
from vexsaber.model.state import BEATS
from vexsaber.soc import Soc
from vexsaber.support.errors import InputError

# Cycles from a branch to its successor. A predicted jump leaves from decode, any other from memory.
_PREDICTED_JUMP = 2
_LATE_JUMP = 4
# A CSR access waits until its predecessor has passed the memory and write-back stages.
_SCALAR_DRAIN = 3
_DIVIDER = 34
_KECCAK_ROUNDS = 24
_PRODUCT_TERMS = 256 * 256
_TERMS_PER_TAP = 8
_DIVISIONS = ("div", "divu", "rem", "remu")


@dataclass(frozen=True, slots=True)
class Demand:
    """What an instruction asks of the pipeline. Any hashable value may stand for a register."""

    pipe: str
    latency: int
    hold: int
    transfers: bool
    claims_port: bool  # as a unit does, from the cycle after it issues
    lanes: int
    scalar_reads: tuple[Hashable, ...]
    scalar_writes: tuple[Hashable, ...]
    scalar_latency: int
    reads: tuple[Hashable, ...]
    whole_reads: tuple[Hashable, ...]
    writes: tuple[Hashable, ...]
    unit_writes: tuple[str, ...]
    drains: bool
    divides: bool
    multiplies: bool = False  # in the Toeplitz unit
    passes: int = 1  # how often `lanes` adds to the latency
    permutations: int = 0
    paired: bool = False

    @classmethod
    def of(
        cls, row: Instruction, registers: Mapping[str, Sequence[Hashable]], lanes: int = 0, blocks: int = 0
    ) -> "Demand":
        """`registers` gives those behind each register operand, and `lanes` its `count_operand`."""
        definition = row.definition

        def named(kind: str, access: str, among: Iterable[str] = row.operands) -> tuple[Hashable, ...]:
            return tuple(
                register
                for name in among
                if row.operands[name].kind == kind and access in row.operands[name].access
                for register in registers[name]
            )

        whole_operands = [name for name in definition.whole if name in row.operands]
        whole_units = [name for name in definition.whole if name not in row.operands]
        return cls(
            pipe=definition.pipe,
            latency=definition.latency,
            hold=definition.hold,
            transfers=definition.memory is not None,
            claims_port=definition.memory is not None and definition.group != rv32im.GROUP,
            lanes=lanes,
            scalar_reads=named("scalar", "r"),
            scalar_writes=named("scalar", "w"),
            # The new address of a vector access is ready long before its data.
            scalar_latency=1 if definition.pipe == "load_store" else definition.latency,
            reads=named("vector", "r"),
            whole_reads=(*named("vector", "r", whole_operands), *whole_units),
            writes=named("vector", "w"),
            unit_writes=definition.writes,
            drains="csr" in row.operands,
            divides=row.name in _DIVISIONS,
            multiplies=definition.multiplies,
            passes=0 if row.count_operand == "rows" else blocks or 1,
            permutations=blocks,
            paired=row.plain is not None,
        )


def beat_cycles(soc: Soc, demand: Demand) -> int:
    """For how long a vector instruction starts beats. A twin's come right behind those of its register."""
    return BEATS // soc.beats * (2 if demand.paired else 1)


def background_cycles(soc: Soc, demand: Demand) -> int:
    """How long an instruction occupies the Keccak or the Toeplitz unit."""
    cycles = demand.latency + demand.passes * demand.lanes + demand.permutations * _KECCAK_ROUNDS
    if demand.multiplies:
        filling_and_emptying = soc.taps // 4
        cycles += _PRODUCT_TERMS // (_TERMS_PER_TAP * soc.taps) + filling_and_emptying
    return cycles


class Pipeline:
    """The state of the issue rules. It starts drained, and its first instruction issues in cycle 0."""

    def __init__(self, soc: Soc) -> None:
        self._soc = soc
        self.beat_cycles = BEATS // soc.beats  # of one register
        self.overlap = soc.overlap
        self.cycle = -1  # of the last issue
        self._entered = -1  # when that instruction entered execute
        self._scalar_ready: dict[Hashable, int] = {}
        self._first_beat_ready: dict[Hashable, int] = {}
        self._pipe_free = dict.fromkeys(VECTOR_PIPES, 0)
        # A pipe's short and long instructions share a write port, so their results leave in order.
        self._sums_done = self._products_done = 0
        self._port_held_until = -1
        self._keccak_free = self._toeplitz_free = 0
        self._divider_free = 0
        self._fetched = 0
        self._drained = 0

    def fork(self) -> "Pipeline":
        twin = copy(self)
        twin._scalar_ready = dict(self._scalar_ready)
        twin._first_beat_ready = dict(self._first_beat_ready)
        twin._pipe_free = dict(self._pipe_free)
        return twin

    def bounds(self, demand: Demand) -> tuple[int, ...]:
        """The first cycle that each kind of `Stall` allows, in their order."""
        scalar = self._divider_free  # the loops avoid `max`, since the kernel compiler spends its time here
        for register in demand.scalar_reads:
            if (cycle := self._scalar_ready.get(register, 0)) > scalar:
                scalar = cycle

        pipe = self._pipe_free.get(demand.pipe, 0)
        if demand.pipe == "multiply":
            pipe = max(pipe, self._products_done - demand.latency)
        elif demand.pipe == "add":
            pipe = max(pipe, self._sums_done - demand.latency)

        ready = self._first_beat_ready
        operand = 0
        for register in demand.reads:
            if (cycle := ready.get(register, 0)) > operand:
                operand = cycle
        for register in demand.writes:
            if (cycle := ready.get(register, 0) - demand.latency + 1) > operand:
                operand = cycle
        for register in demand.whole_reads:
            if register in ready:
                operand = max(operand, ready[register] + self.beat_cycles - 1)

        # A unit's first access comes a cycle after its issue, and a scalar one in the same cycle.
        port = self._port_held_until + (not demand.claims_port) if demand.transfers else 0
        keccak = self._keccak_free if demand.pipe == "keccak" else 0
        toeplitz = self._toeplitz_free if demand.pipe == "toeplitz" else 0
        drain = max(self._drained, self._keccak_free, self._toeplitz_free) if demand.drains else 0
        return scalar, pipe, operand, port, keccak, drain, self._fetched, toeplitz

    def earliest(self, demand: Demand) -> int:
        return max(self.cycle + 1, *self.bounds(demand))

    def issue(self, demand: Demand) -> int:
        """Issue as early as the rules allow, and return the cycle."""
        bounds = self.bounds(demand)
        self._entered = max(self.cycle + 1, bounds[Stall.SCALAR_OPERAND - 1], self._fetched)
        self.cycle = cycle = max(self._entered, *bounds)
        self._drained = max(self._drained, cycle + _SCALAR_DRAIN)
        for register in demand.scalar_writes:  # a reader waits for an older, slower writer too
            self._scalar_ready[register] = max(
                self._scalar_ready.get(register, 0), cycle + demand.scalar_latency
            )
        if demand.divides:
            self._hold_divider(demand)
        elif demand.pipe in BACKGROUND_PIPES:
            self._start_in_background(demand)
        elif demand.pipe != "scalar":
            self._start_beats(demand)
        elif demand.claims_port:
            self._port_held_until = cycle + 1 + demand.hold
        return cycle

    def branch(self, *, predicted: bool, taken: bool) -> None:
        """Account for the refetch after the last instruction. An indirect jump is taken, unpredicted."""
        if predicted != taken:
            self._fetched = self.cycle + _LATE_JUMP
        elif taken:
            self._fetched = self._entered + _PREDICTED_JUMP

    def _hold_divider(self, demand: Demand) -> None:
        self._divider_free = self.cycle + _DIVIDER
        self._drained = max(self._drained, self._divider_free + _SCALAR_DRAIN - 1)
        for register in demand.scalar_writes:
            self._scalar_ready[register] = self._divider_free + 1

    def _start_in_background(self, demand: Demand) -> None:
        free = self.cycle + background_cycles(self._soc, demand)
        if demand.pipe == "keccak":
            self._keccak_free = free
        else:
            self._toeplitz_free = free
        if demand.transfers:
            self._port_held_until = self.cycle + demand.lanes + demand.hold
            self._drained = max(self._drained, self._port_held_until)

    def _start_beats(self, demand: Demand) -> None:
        last_beat = self.cycle + beat_cycles(self._soc, demand) - 1
        if not self.overlap:
            for pipe, free in self._pipe_free.items():
                self._pipe_free[pipe] = max(free, last_beat + 1)
        self._pipe_free[demand.pipe] = last_beat + 1 + demand.hold
        if demand.transfers:
            self._port_held_until = last_beat + 1 + demand.hold
        if demand.pipe == "multiply":
            self._products_done = last_beat + 1 + demand.latency
        elif demand.pipe == "add":
            self._sums_done = last_beat + 1 + demand.latency
        for register in (*demand.writes, *demand.unit_writes):
            self._first_beat_ready[register] = self.cycle + demand.latency
        self._drained = max(self._drained, last_beat + demand.latency)


class Issue(NamedTuple):
    """One executed instruction. `stalls` has the reason for each cycle lost just before it."""

    pc: int
    word: int
    demand: Demand
    cycle: int
    stalls: tuple[Stall | UnitStall, ...]


def predict(soc: Soc, executed: Sequence[tuple[int, int]]) -> list[Issue]:
    """Time a run without traps, given as the address and the word of each instruction in turn."""
    pipeline, isa = Pipeline(soc), soc.isa
    issues = []
    for index, (pc, word) in enumerate(executed):
        demand, predicted = _analysed(isa, word)
        bounds = pipeline.bounds(demand)
        lost = range(pipeline.cycle + 1, pipeline.issue(demand))
        issues.append(Issue(pc, word, demand, pipeline.cycle, tuple(_reason(bounds, at) for at in lost)))
        if index + 1 < len(executed):
            successor = executed[index + 1][0]
            jumps = successor != pc + 4 or _always_jumps(isa, word)
            pipeline.branch(predicted=predicted, taken=jumps)
    return issues


def straight_line(words: Iterable[int]) -> list[tuple[int, int]]:
    """Consecutive words as a run for `predict`."""
    return [(4 * index, word) for index, word in enumerate(words)]


def _reason(bounds: Sequence[int], cycle: int) -> Stall:
    # An instruction that is still being fetched cannot wait for anything else.
    return next(stall for stall in (Stall.FETCH, *Stall) if bounds[stall - 1] > cycle)


@lru_cache(maxsize=1 << 16)
def _always_jumps(isa: Isa, word: int) -> bool:
    decoded = decode(isa, word)
    return decoded is not None and decoded.instruction.name in ("jal", "jalr")


@lru_cache(maxsize=1 << 16)
def _analysed(isa: Isa, word: int) -> tuple[Demand, bool]:
    """The word's demand, and whether the core predicts that it jumps."""
    decoded = decode(isa, word)
    if decoded is None:
        raise InputError(f"{word:#010x} is not an instruction")
    row, values = decoded
    registers: dict[str, Sequence[Hashable]] = {}
    for name, operand in row.operands.items():
        first = values[name] - values[name] % operand.span
        is_zero = operand.kind == "scalar" and first == 0
        registers[name] = () if is_zero else range(first, first + operand.span)
    predicted = row.name == "jal" or values.get("target", 0) < 0 or row.name == "loop"
    count = values[row.count_operand] if row.count_operand else 0
    return Demand.of(row, registers, count, values.get("blocks", 0)), predicted
