"""Which bits an instruction beyond RV32IM makes from which. rtl/sim/taint.h follows secrets by these flows.

By default all that an entry of isa.toml writes depends on all that it reads, lane by lane in the vector
unit. That is safe for any extension. Those of ours that only move bits, or keep state, have exact rules.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import IntEnum, IntFlag
from functools import cache
from typing import NamedTuple

from vexsaber.extensions import PROJECT
from vexsaber.isa import pairs
from vexsaber.isa.schema import SET_SHIFT, SHARES
from vexsaber.isa.table import Instruction, Isa


class Space(IntEnum):
    SCALARS, CSRS, UNITS, KECCAK = range(4)
    LANES = 4  # the Keccak state, from the lane that rs2 names
    MEMORY = 5  # from the instruction's address
    DECISIONS = 6  # a bit for each `Decision`


class Decision(IntEnum):
    """What no secret may decide."""

    BRANCH, ADDRESS, DIVISION = range(3)
    SELECTION = 3  # which values a compacting store or the sampler keeps
    CONTROL = 4  # a register that steers traps and interrupts
    UNIT = 5  # the time that a Verilog unit takes, or where it reaches into RAM


class How(IntFlag):
    COPIES = 0
    ADDS = 1  # what was secret in the destination stays so
    SPREADS = 2  # any bit of the source reaches every bit
    SIGNED = 4
    PERHAPS = 8  # a byte of memory, which the instruction may leave as it is
    SELECTS = 16  # void while the firmware marks selections as public


class Bits(NamedTuple):
    """A field of up to 32 bits. Each repeat of a flow moves it on by `stride`."""

    space: Space
    start: int
    width: int = 32
    stride: int = 32

    def fields(self, width: int, stride: int | None = None, skip: int = 0) -> "Bits":
        return Bits(self.space, self.start + skip, width, width if stride is None else stride)

    @property
    def fixed(self) -> "Bits":
        return self._replace(stride=0)


class Flow(NamedTuple):
    to: Bits
    source: Bits
    repeats: int = 1
    how: How = How.COPIES


class Rule(NamedTuple):
    flows: Sequence[Flow]  # in order
    base_register: int  # with `offset`, the address of its memory; 0 for none
    offset: int
    lane_register: int


_VECTOR_BITS, _WORDS, _KECCAK_WORDS = 128, 4, 50
_PUBLIC = Bits(Space.SCALARS, 0).fixed  # x0
_MEMORY, _KECCAK, _LANES = Bits(Space.MEMORY, 0), Bits(Space.KECCAK, 0), Bits(Space.LANES, 0)
# After the vector registers and twins. A result is gathered in _RESULT, as a destination may be a source too.
_RESULT = Bits(Space.UNITS, 32 * _VECTOR_BITS)
_ANY, _SMALL, _SUMS, _HIDDEN = (Bits(Space.UNITS, 33 * _VECTOR_BITS + 32 * n).fixed for n in range(4))
_BUFFER = _HIDDEN.fields(32, 0, skip=32)  # of the Keccak unit
_GUARDS = _HIDDEN.fields(32, 0, skip=64)  # likewise. Its shares are followed as one state, and these apart
_BEYOND_LANES = _KECCAK.fields(32, skip=32 * _KECCAK_WORDS)  # lanes 25 to 31
_OF_GROUPS = Bits(Space.UNITS, 48 * _VECTOR_BITS).fixed  # a Verilog unit's state: a word for each group's bit
LOADED = "its memory"  # among the names of an instruction's sources
_MIXES = How.ADDS | How.SPREADS

Flows = Iterator[Flow]
Source = tuple[Bits, int]  # and how many such fields


def _vector(number: int) -> Bits:
    return Bits(Space.UNITS, number * _VECTOR_BITS)


def _deciding(decision: Decision) -> Bits:
    return Bits(Space.DECISIONS, decision, 1, 0)


def _gathered(sources: Sequence[Source]) -> Flows:
    """Makes all of _ANY secret if any bit of these is."""
    yield Flow(_ANY, _PUBLIC)
    yield from (Flow(_ANY, bits, count, _MIXES) for bits, count in sources)


@cache
def _settings(isa: Isa, group: str) -> list[str]:
    """The registers of a group that no instruction writes, as the modulus. Entries need not name them."""
    written = {name for row in isa.instructions.values() for name in row.definition.writes}
    return [name for name, csr in isa.csrs.items() if group in csr.groups and name not in written]


class _Word:
    """One instruction with its operands, or one half of a paired one."""

    def __init__(self, isa: Isa, row: Instruction, half: pairs.Half) -> None:
        self.isa, self.row, self.values, self.entry = isa, row, half.operands, row.definition
        self.memory = _MEMORY.fields(32, skip=8 * half.displacement)
        self._csrs = half.csrs
        self.lane = row.lane_bits or 32
        self.lanes = _VECTOR_BITS // self.lane

    def __getitem__(self, name: str) -> Bits:
        """The first bits of a register operand."""
        if self.row.operands[name].kind == "vector":
            return _vector(self.values[name])
        return Bits(Space.SCALARS, 32 * self.values[name]).fixed

    def csr(self, name: str) -> Bits:
        csr = self.isa.csrs[self._csrs.get(name, name)]
        return Bits(Space.CSRS, 32 * csr.address, csr.width, 0)

    def registers(self, access: str, kind: str) -> list[Source]:
        """Those that it reads, or writes, each with its number of words."""
        found = []
        for name, operand in self.row.operands.items():
            if access in operand.access and operand.kind == kind == "vector":
                first = self.values[name] - self.values[name] % operand.span
                found.append((_vector(first), _WORDS * operand.span))
            elif access in operand.access and operand.kind == kind:
                found.append((self[name], 1))
        return found

    @property
    def hidden(self) -> Bits:
        """The state that no entry names. Plugins may share theirs, but a Verilog unit has its own."""
        unit = self.row.unit
        return _OF_GROUPS.fields(32, 0, skip=32 * self.isa.groups[unit].bit) if unit else _HIDDEN

    @property
    def read_csrs(self) -> list[Source]:
        settings = (name for group in self.entry.groups for name in _settings(self.isa, group))
        return [(self.csr(name), 1) for name in (*self.entry.reads, *settings)]

    @property
    def bytes(self) -> int:
        count = self.row.count_operand
        return (self.entry.bytes or 0) * (self.values[count] if count else 1)

    @property
    def immediate(self) -> int:
        """Its first."""
        return next(self.values[name] for name, each in self.row.operands.items() if each.kind == "immediate")


def rule(isa: Isa, row: Instruction, values: Mapping[str, int], deciders: Mapping[str, int] = {}) -> Rule:
    """`deciders` has the bits of each source that can decide a Verilog unit's time."""
    word = _Word(isa, row, pairs.Half(values))
    parts = [_Word(isa, row.plain, half) for half in pairs.halves(isa, row, values)] if row.plain else [word]
    if row.resets_unit:
        keeps_state = isa.groups[str(row.unit)].clear  # or it would not need that instruction
        return Rule([] if keeps_state else [Flow(word.hidden, _PUBLIC)], 0, 0, 0)
    exact = _EXACT.get(row.stem) if isa.origin(row) == PROJECT else None
    flows_of = exact or (_lanewise if _is_lanewise(parts[0]) else _from_all)
    flows = [*_timed(word, deciders), *(flow for part in parts for flow in flows_of(part))]
    if not row.definition.memory:
        return Rule(flows, 0, 0, 0)
    if exact and "rd" in values and row.definition.pipe == "load_store":  # the next address
        flows.append(Flow(word["rd"], word["rs1"], how=How.SPREADS))
        flows += [Flow(word["rd"], word.csr(name), how=_MIXES | How.SELECTS) for name in word.entry.reads]
    return Rule(flows, values.get("rs1", 0), values.get("offset", 0), values.get("rs2", 0))


def _timed(word: _Word, deciders: Mapping[str, int]) -> Flows:
    decision = _deciding(Decision.UNIT)
    for name, mask in deciders.items():
        if name == LOADED:
            yield Flow(decision, word.memory.fields(8), word.bytes, _MIXES)
        else:
            source = word[name] if name in word.values else word.csr(name)
            bits = (source.fields(1, skip=place) for place in range(32) if mask >> place & 1)
            yield from (Flow(decision, bit, how=_MIXES) for bit in bits)


def _from_all(word: _Word) -> Flows:
    entry = word.entry
    units = {"keccak": [(_KECCAK, _KECCAK_WORDS), (_GUARDS, 1)], "toeplitz": [(_SMALL, 1), (_SUMS, 1)]}
    state = [*units.get(entry.pipe, []), *([(word.hidden, 1)] if word.row.may_hide_state else [])]
    if entry.pipe == "keccak" and "gathered" in entry.writes:
        state.append((_BUFFER, 1))
    loaded = [(word.memory.fields(8), word.bytes)] if entry.memory == "load" or entry.in_place else []
    operands = *word.registers("r", "scalar"), *word.registers("r", "vector")
    yield from _gathered([*operands, *word.read_csrs, *state, *loaded])
    for bits, count in (*word.registers("w", "scalar"), *word.registers("w", "vector"), *state):
        yield Flow(bits, _ANY, count, How.ADDS if entry.in_parts else How.COPIES)
    yield from (Flow(word.csr(name), _ANY) for name in entry.writes)
    if entry.memory == "store":
        yield Flow(word.memory.fields(8), _ANY, word.bytes, How.PERHAPS)
    if any(operand.kind == "label" for operand in word.row.operands.values()):
        yield Flow(_deciding(Decision.BRANCH), _ANY)


def _is_lanewise(word: _Word) -> bool:
    has_vectors_only = not word.entry.writes and not word.registers("w", "scalar")
    is_single = all(operand.span == 1 for operand in word.row.operands.values())
    return word.entry.pipe in ("add", "multiply") and has_vectors_only and is_single


def _lanewise(word: _Word, how: How = _MIXES) -> Flows:
    """An extension's datapath may mix the two lanes of a beat."""
    width = word.lane if word.isa.origin(word.row) == PROJECT else 32
    result, lanes = _RESULT.fields(width), _VECTOR_BITS // width
    yield Flow(_RESULT, _PUBLIC, _WORDS)
    for bits, _ in word.registers("r", "vector"):
        yield Flow(result, bits.fields(width), lanes, how)
    for bits, _ in word.registers("r", "scalar"):
        yield Flow(result, bits.fields(width, 0), lanes, how)
    for bits, _ in word.read_csrs:
        yield Flow(result, bits, lanes, _MIXES)
    for bits, _ in word.registers("w", "vector"):
        yield Flow(bits, _RESULT, _WORDS)


def _bitwise_lanes(word: _Word) -> Flows:
    return _lanewise(word, How.ADDS)


def _cancelling(otherwise: Callable[[_Word], Flows]) -> Callable[[_Word], Flows]:
    """A register with itself gives zero."""

    def flows(word: _Word) -> Flows:
        if word.values["va"] == word.values.get("vb"):
            yield Flow(word["vd"], _PUBLIC, _WORDS)
        else:
            yield from otherwise(word)

    return flows


def _shifted_lanes(word: _Word) -> Flows:
    amount, lane, stem = word.immediate, word.lane, word.row.stem
    kept = lane - amount
    yield Flow(_RESULT, _PUBLIC, _WORDS)
    if stem == "vsll":
        yield Flow(_RESULT.fields(kept, lane, amount), word["va"].fields(kept, lane), word.lanes)
    else:
        how = How.SIGNED if stem == "vsra" else How.COPIES
        yield Flow(_RESULT.fields(lane), word["va"].fields(kept, lane, amount), word.lanes, how)
    yield Flow(word["vd"], _RESULT, _WORDS)


def _moved_up(word: _Word) -> Flows:
    yield Flow(_RESULT.fields(16), word["rs1"] if "rs1" in word.values else word.csr("carry"))
    yield Flow(_RESULT.fields(16, skip=16), word["va"].fields(16), 7)
    yield Flow(word.csr("carry"), word["va"].fields(16, skip=7 * 16))
    yield Flow(word["vd"], _RESULT, _WORDS)


def _inserted(word: _Word) -> Flows:
    yield Flow(word["vd"], word["va"], _WORDS)
    yield Flow(word["vd"].fields(32, skip=32 * word.immediate), word["rs1"])


def _extracted(word: _Word) -> Flows:
    yield Flow(word["rd"], word["va"].fields(32, skip=32 * word.immediate))


def _transfer(word: _Word) -> Flows:
    """The lanes of one register, from or to fields that lie side by side."""
    stem, is_load = word.row.stem, word.entry.memory == "load"
    width = word.immediate if stem in ("vldb", "vldbs", "vstb") else 16 if stem in ("vldw", "vstn") else 32
    lanes = word["vl" if is_load else "va"].fields(word.lane)
    fields = word.memory.fields(width, skip=word.values.get("skip", 0))
    how = How.SIGNED if stem in ("vldw", "vldbs") else How.COPIES
    yield Flow(lanes, fields, word.lanes, how) if is_load else Flow(fields, lanes, word.lanes)


def _interleaved(word: _Word) -> Flows:
    name, operand = next(iter(word.row.operands.items()))
    for beat, flip in enumerate((0, 1, 1, 0) if operand.span == 2 else range(4)):
        register = word.values[name] ^ flip
        lane = _vector(register).fields(32, skip=32 * beat)
        place = word.memory.fields(32, skip=32 * (operand.span * beat + register % operand.span))
        yield Flow(lane, place) if word.entry.memory == "load" else Flow(place, lane)


def _compacted(word: _Word) -> Flows:
    predicate = word.csr("predicate")
    yield Flow(_deciding(Decision.SELECTION), predicate, how=How.SPREADS | How.SELECTS)
    yield from _gathered([(word["va"], _WORDS)])
    yield Flow(_ANY, predicate, how=_MIXES | How.SELECTS)
    yield Flow(_MEMORY.fields(8), _ANY, word.bytes, How.PERHAPS)


def _keccak(word: _Word) -> Flows:
    stem = word.row.stem
    if stem == "kclear":
        yield Flow(_KECCAK, _PUBLIC, _KECCAK_WORDS)
        yield Flow(_GUARDS, _PUBLIC)
        yield Flow(word.csr("sampled"), _PUBLIC)
    elif stem == "kpermute":
        yield from _from_all(word)
    elif stem == "ksample":
        yield from _gathered([(_KECCAK, _KECCAK_WORDS), (word["rs2"], 1)])
        yield Flow(_MEMORY.fields(8), _ANY, word.bytes, How.PERHAPS)
        yield Flow(word.csr("sampled"), _PUBLIC)
        yield Flow(word.csr("sampled"), _ANY, how=How.SELECTS)
        yield Flow(_deciding(Decision.SELECTION), _ANY, how=How.SELECTS)
    else:
        yield from _moved_lanes(word)


def _moved_lanes(word: _Word) -> Flows:
    """The guards are lane 25 only while a transfer of shares runs."""
    names_shares, guard_lane = word.entry.group == SHARES, _BEYOND_LANES.fields(2)
    place = word["rs2"].fields(SET_SHIFT + 3 if names_shares else SET_SHIFT)
    yield Flow(_deciding(Decision.ADDRESS), place, how=How.SPREADS)
    if names_shares:
        yield Flow(guard_lane, _GUARDS)
    if word.row.stem == "ksqueeze":
        yield Flow(_MEMORY, _LANES, word.bytes // 4)
    else:
        yield Flow(_LANES, _MEMORY, word.bytes // 4, How.ADDS)
    if names_shares:
        yield Flow(_GUARDS, guard_lane)
    yield Flow(_BEYOND_LANES, _PUBLIC, 14)


def _gathering(word: _Word) -> Flows:
    """Where the data lands in the buffer is not known here, so a secret stays there for the whole call."""
    stem, gathered = word.row.stem, word.csr("gathered")
    if stem == "kdeliver":
        yield Flow(_MEMORY, _BUFFER, word.bytes // 4)
        yield Flow(word["rd"], gathered)
        yield Flow(gathered, _PUBLIC)
    elif stem == "kappend":
        yield from _gathered([(_KECCAK, _KECCAK_WORDS), (gathered, 1)])
        yield Flow(_BUFFER, _ANY, how=How.ADDS)
        yield Flow(gathered, gathered, how=How.SPREADS)
    else:
        yield from _gathered([(_KECCAK, _KECCAK_WORDS), (_GUARDS, 1), (word["rs2"], 1)])
        yield Flow(_KECCAK, _ANY, _KECCAK_WORDS)
        yield Flow(_GUARDS, _ANY)
        yield Flow(_BUFFER, _ANY, how=How.ADDS)
        yield Flow(gathered, _PUBLIC)
        yield Flow(gathered, _ANY, how=How.SELECTS)
        yield Flow(_deciding(Decision.SELECTION), _ANY, how=How.SELECTS)


def _toeplitz(word: _Word) -> Flows:
    stem, words = word.row.stem, word.bytes // 4
    if stem == "tclear":
        yield from (Flow(_SMALL, _PUBLIC), Flow(_SUMS, _PUBLIC))
    elif stem == "tstore":
        yield Flow(_MEMORY, _SUMS, words)
    else:
        others = {"tmul": [(_SMALL, 1)], "tmac": [(_SMALL, 1), (_SUMS, 1)]}.get(stem, [])
        yield from _gathered([(_MEMORY, words), *others])
        yield Flow(_SMALL if stem == "tsmall" else _SUMS, _ANY)


def _bitwise(word: _Word) -> Flows:
    yield Flow(_RESULT, _PUBLIC)
    yield from (Flow(_RESULT, bits, how=How.ADDS) for bits, _ in word.registers("r", "scalar"))
    yield Flow(word["rd"], _RESULT)


Piece = tuple[str, int, int]  # a source, its first bit, and a width


def _joined(pieces: Callable[[_Word], Sequence[Piece]], how: How = How.COPIES) -> Callable[[_Word], Flows]:
    """rd is these pieces from bit 0 up. The last is extended."""

    def flows(word: _Word) -> Flows:
        place = 0
        for name, first, width in pieces(word):
            if width:
                yield Flow(
                    _RESULT.fields(32 - place, skip=place), word[name].fields(width, skip=first), 1, how
                )
            place += width
        yield Flow(word["rd"], _RESULT)

    return flows


def _funnel(high: str) -> Callable[[_Word], Flows]:
    return _joined(lambda word: [("rs1", word.immediate, 32 - word.immediate), (high, 0, word.immediate)])


_EXACT: dict[str, Callable[[_Word], Flows]] = {
    **dict.fromkeys(("xor3", "xandn", "andn", "orn", "xnor", "bclri", "bseti", "binvi"), _bitwise),
    "fsri": _funnel("rs2"),
    "rori": _funnel("rs1"),
    "pack": _joined(lambda _: [("rs1", 0, 16), ("rs2", 0, 16)]),
    "packhi": _joined(lambda _: [("rs1", 16, 16), ("rs2", 16, 16)]),
    "packh": _joined(lambda _: [("rs1", 0, 8), ("rs2", 0, 8)]),
    "rev8": _joined(lambda _: [("rs1", first, 8) for first in (24, 16, 8, 0)]),
    "zext": _joined(lambda _: [("rs1", 0, 16)]),
    "sext": _joined(lambda word: [("rs1", 0, 8 if word.row.name == "sext.b" else 16)], How.SIGNED),
    "bexti": _joined(lambda word: [("rs1", word.immediate, 1)]),
    **dict.fromkeys(("vand", "vor", "vdup"), _bitwise_lanes),
    "vxor": _cancelling(_bitwise_lanes),
    "vsub": _cancelling(_lanewise),
    **dict.fromkeys(("vsll", "vsrl", "vsra"), _shifted_lanes),
    **dict.fromkeys(("vshlc", "vshlx"), _moved_up),
    "vins": _inserted,
    "vext": _extracted,
    **dict.fromkeys(("vld", "vldw", "vldp", "vldb", "vldbs", "vst", "vstn", "vstp", "vstb"), _transfer),
    **dict.fromkeys(("vld2", "vld4", "vst2", "vst4"), _interleaved),
    "vstc": _compacted,
    **dict.fromkeys(("kclear", "kpermute", "kabsorb", "ksqueeze", "ksample"), _keccak),
    **dict.fromkeys(("kgather", "kappend", "kdeliver"), _gathering),
    **dict.fromkeys(("tclear", "tsmall", "tload", "tstore", "tmul", "tmac"), _toeplitz),
}
