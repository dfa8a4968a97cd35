"""On the RTL, every bit that a secret changes is one that `leaks` holds to be secret."""

import random
from pathlib import Path

import pytest
from support import BASE, FIRMWARE, FULL, MASKED, WIDE, case

from vexsaber import choose_soc, extensions, scaffold
from vexsaber.build.firmware import Sources, build_server
from vexsaber.isa import flows, pairs
from vexsaber.isa.encoding import instructions
from vexsaber.isa.flows import Decision
from vexsaber.measure.leaks import MARKING
from vexsaber.targets import Simulator, taint
from vexsaber.targets.taint import Secret, follow

VARIED = Path(__file__).parents[1] / "isa" / "extensions" / "varied"
SCALARS = {"rs1": 11, "rs2": 12, "rs3": 13, "rd": 14}  # a1 to a4, which are the state's first four words
VECTORS = 4


class Probe:
    """A function that runs one instruction on the state at a0, which has only what that may use."""

    def __init__(self, soc, row, source):
        self.before, self.after, self.last, self.words = [], [], [], 0
        entry, csrs = row.definition, [each for name, each in soc.isa.csrs.items() if name in soc.csrs]
        for register in SCALARS.values():
            self.add(1, f"lw x{register}, 0(t0)", f"sw x{register}, 0(t0)")
        uses_vectors = any(operand.kind == "vector" for operand in row.operands.values())
        for register in range(VECTORS if uses_vectors else 0):
            if row.plain:
                self.add(8, f"vld.p v{register}, t0, 0, 16", f"vst.p v{register}, t0, 0, 16")
            else:
                self.add(4, f"vld v{register}, t0, 0", f"vst v{register}, t0, 0")
        if "gathered" in entry.writes:  # last, since a delivery zeroes that register
            self.last.append(f"addi t0, a0, {4 * self.words}; kdeliver zero, t0, 4")
            self.add(16, "csrw VX_CSR_GATHERED, zero; kclear; kabsorb t0, zero, 8; kappend 8", "")
        if entry.pipe == "keccak":
            self.add(50, "kclear; kabsorb t0, zero, 25", "ksqueeze t0, zero, 25")
        if entry.pipe == "keccak" and soc.has("shares"):
            for place in (0x40, 0x80):
                self.add(
                    52, *(f"li t1, {place}; {stem}.shares t0, t1, 26" for stem in ("kabsorb", "ksqueeze"))
                )
        if entry.pipe == "toeplitz":  # a product shows the small polynomial
            self.add(128, "tload t0", "tstore t0")
            self.add(128, "tsmall t0", "tmul t0, 0; tstore t0")
        for csr in csrs:
            if entry.reads or entry.writes or entry.group in ("modmul", "butterfly"):
                written = f"lw t1, 0(t0); csrw {csr.address}, t1" if csr.is_writable else ""
                self.add(1, written, f"csrr t1, {csr.address}; sw t1, 0(t0)")
        values = {name: self.operand(name, each, source) for name, each in row.operands.items()}
        if "rows" in row.operands:
            self.words += -self.words % 4
        if entry.memory:
            size = pairs.extent(row, values) + 3 if row.plain else entry.bytes
            place = 0xC0 + 22 if entry.group == "shares" else 29  # through the guards, or round to lane 0
            self.add(max(size // 4, 16 if row.count_operand else 4), f"mv a1, t0; li a2, {place}", "")
            self.last.append("sw zero, 0(a0)")  # the two states are at different addresses
            if "rd" in row.operands and entry.pipe == "load_store":
                self.last.append("sub a4, a4, a0; sw a4, 12(a0)")
        self.word = row.encode(*values.values())

    def add(self, words, before, after):
        self.before.append(f"addi t0, a0, {4 * self.words}; {before}")
        self.after.append(f"addi t0, a0, {4 * self.words}; {after}")
        self.words += words

    def operand(self, name, operand, source):
        if operand.kind == "vector":
            return source.randrange(VECTORS)
        fixed = SCALARS | {"offset": 0, "rows": 4, "blocks": 1}
        fixed |= dict.fromkeys(("count", "count26", "steps", "lanes"), 8)
        return (
            fixed[name]
            if name in fixed
            else source.choice(operand.values[:4] if name == "stride" else operand.values)
        )

    def text(self):
        return "\n".join([*self.before, f".word {self.word}", *self.after, *self.last, "ret"])


def computes(row):
    steers = any(operand.kind == "label" for operand in row.operands.values()) or "csr" in row.operands
    is_system = row.name in ("jalr", "fence", "fence.i", "ecall", "ebreak", "mret", "wfi")
    return not steers and not is_system


def unsound(soc, rows, rounds):
    """The names of those that change a bit which is not followed."""
    source = random.Random(0)
    probes = [Probe(soc, row, source) for row in rows]
    lines = ["#include <vexsaber/isa.inc>", *(f"probe{n}:\n{each.text()}" for n, each in enumerate(probes))]
    lines += [".section .rodata", ".balign 4", ".global probes", "probes:"]
    lines += [f".word probe{n}, {each.words}, {rounds}" for n, each in enumerate(probes)]
    sources = Sources(files=[FIRMWARE / "flows.c"], generated={"probes.S": "\n".join(lines) + "\n"})
    image = build_server(sources + MARKING, soc)

    def is_sound(chosen):
        ones, flags = b"\xff" * 16, bytes(row in chosen for row in rows)
        followed = follow(
            Simulator(soc),
            image,
            lambda session: session.call("branch_on_differences", ones, flags, len(rows)),
            [Secret.whole(ones)],
        )
        found = sum(times for (kind, _), times in followed.decisions.items() if kind == Decision.BRANCH)
        assert followed.call.value > 0 or len(chosen) == 1
        return found == followed.call.value

    return [] if is_sound(rows) else [row.name for row in rows if not is_sound([row])] or ["some"]


def rows_of(soc, groups):
    rows = filter(soc.implements, instructions(soc.isa).values())
    return [row for row in rows if computes(row) and set(row.definition.groups) & set(groups)]


@pytest.mark.parametrize(
    ("soc", "rounds"),
    [
        case(BASE, 40),
        case(FULL, 2),
        case(FULL, 24, slow=True),
        case(BASE.with_settings([f"{group}=on" for group in BASE.isa.ratified_groups]), 40, slow=True),
    ],
)
def test_no_instruction_hides_a_secret(soc, rounds):
    assert unsound(soc, rows_of(soc, soc.groups or ["rv32im"]), rounds) == []


@pytest.mark.slow
def test_no_paired_instruction_hides_a_secret():
    assert unsound(WIDE, [row for row in WIDE.instructions if row.plain], 12) == []
    # Few of the secret bits reach a predicate.
    assert unsound(WIDE, [WIDE.isa.instructions[name] for name in ("vcmplt.hp", "vaddp.hp")], 600) == []


@pytest.mark.slow
def test_no_share_and_no_guard_hides_a_secret():
    assert unsound(MASKED, [row for row in MASKED.instructions if row.definition.pipe == "keccak"], 24) == []


@pytest.fixture
def exact_rules(monkeypatch):
    """To be changed. The simulator's form of each rule is then made anew."""
    monkeypatch.setattr(taint, "_rule", taint._rule.__wrapped__)
    monkeypatch.setattr(flows, "_EXACT", {**flows._EXACT})
    return flows._EXACT


def test_a_wrong_rule_is_noticed(exact_rules):
    exact_rules["vadd"] = exact_rules["vxor"]
    rows = [FULL.isa.instructions[name] for name in ("vadd.w", "vsub.w")]
    assert unsound(FULL, rows, 40) == ["vadd.w"]


@pytest.mark.slow
def test_the_default_rule_is_safe_for_memory_and_units_too(exact_rules):
    """It is all that an extension gets."""
    exact_rules.clear()
    assert unsound(FULL, [row for row in rows_of(FULL, FULL.groups) if row.definition.memory], 12) == []


@pytest.mark.slow
def test_no_instruction_of_an_extension_hides_a_secret(tmp_path):
    scaffold.write(tmp_path / "mine")
    with extensions.using(tmp_path / "mine", VARIED):
        soc = choose_soc("base", mine=True, spinal=True)
        assert unsound(soc, rows_of(soc, ["mine", "varied", "spinal"]), 24) == []
