"""The ratified extensions, against the GNU assembler, QEMU and the instruction model."""

import hashlib
import random
import struct
import subprocess
from itertools import product

import pytest
from support import BASE, SCALAR, SCHEMES, case, vexsaber

from vexsaber import extensions, results
from vexsaber.build.firmware import Sources, build_server
from vexsaber.fpga import selftest
from vexsaber.isa import table
from vexsaber.isa.encoding import decode, encode
from vexsaber.measure.sweep.jobs import ablation
from vexsaber.model.machine import Machine
from vexsaber.model.operations.keccak import keccak_f1600
from vexsaber.schemes.outside.building import COMPAT
from vexsaber.soc import NAMED_SOCS, RAM_BASE, Soc
from vexsaber.support.errors import InputError, ResultError
from vexsaber.support.paths import ROOT
from vexsaber.targets import InOut, Out
from vexsaber.targets.trace import Kind
from vexsaber.tools.toolchain import binutil, gcc
from vexsaber.verification import checks, programs
from vexsaber.verification.coverage import Coverage
from vexsaber.verification.stimulus import random_program

# The RV32 instructions of each extension, as the specification lists them.
SHARED = "andn orn xnor rol ror rori rev8"
EXTENSIONS = {
    "zba": "sh1add sh2add sh3add",
    "zbb": f"{SHARED} clz ctz cpop max maxu min minu sext.b sext.h zext.h orc.b",
    "zbkb": f"{SHARED} pack packh brev8 zip unzip",
    "zbs": "bclr bclri bext bexti binv binvi bset bseti",
    "zbc": "clmul clmulh clmulr",
    "zbkc": "clmul clmulh",
    "zknh": "sha256sig0 sha256sig1 sha256sum0 sha256sum1 "
    "sha512sig0h sha512sig0l sha512sig1h sha512sig1l sha512sum0r sha512sum1r",
}
ROWS = {name: BASE.isa.instructions[name] for names in EXTENSIONS.values() for name in names.split()}


def with_groups(*groups, soc=BASE):
    return soc.with_settings(f"{group}=on" for group in groups)


RATIFIED = with_groups(*EXTENSIONS)


def linked(folder, text, march):
    """A program for Linux, made with none of our headers."""
    (folder / "test.s").write_text(f".global _start\n_start:\n{text}\n")
    flags = f"-march={march}", "-mabi=ilp32", "-nostdlib", "-mno-relax"
    subprocess.run([gcc(), *flags, "test.s", "-o", "test"], cwd=folder, check=True)
    return folder / "test"


def test_they_are_off_on_every_rung_and_march_follows_them():
    assert {soc.march for soc in NAMED_SOCS.values()} == {"rv32im"}
    assert RATIFIED.march == "rv32im_zba_zbb_zbc_zbkb_zbkc_zbs_zknh"
    assert with_groups("zbkb", soc=SCALAR).description == "rv32im_zbkb logic modmul packed"
    assert Soc.from_features(RATIFIED.features, RATIFIED.path) == RATIFIED


@pytest.mark.parametrize("group", EXTENSIONS)
def test_a_group_has_the_assemblers_instructions_and_words(group, tmp_path):
    soc = with_groups(group)
    assert {row.name for row in soc.instructions} == set(EXTENSIONS[group].split())
    assert set(soc.instructions) < set(selftest.tested_instructions(soc))
    lines, words = [], []
    for row in soc.instructions:
        for values in product((0, 1, 2, 4, 8, 16), repeat=len(row.operands)):
            prefixes = ("" if name == "shamt" else "x" for name in row.operands)
            lines.append(f"{row.name} {', '.join(map('{}{}'.format, prefixes, values))}")
            words.append(row.encode(*values))
    program = linked(tmp_path, "\n".join(lines), soc.march)
    subprocess.run([binutil("objcopy"), "-Obinary", "-j.text", program], check=True)
    assert program.read_bytes() == struct.pack(f"<{len(words)}I", *words)


def operand_pairs():
    source = random.Random(0)
    edges = [0, 1, 31, 32, 33, 0x80, 0xFF00, 0x8000, 0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF]
    single_bits = [(1 << bit, bit) for bit in range(32)]
    every_amount = [(source.getrandbits(32), 32 * source.getrandbits(27) + n % 32) for n in range(128)]
    return [*product(edges, edges), *single_bits, *every_amount]


def uses(row):
    """With a4 and a5 for the sources, and every immediate."""
    if "shamt" in row.operands:
        return [f"{row.name} a3, a4, {amount}" for amount in range(32)]
    return [f"{row.name} a3, a4, a5" if "rs2" in row.operands else f"{row.name} a3, a4"]


@pytest.mark.parametrize("group", EXTENSIONS)
def test_the_rtl_computes_what_qemu_does(simulator, group, tmp_path):
    lines = [line for name in EXTENSIONS[group].split() for line in uses(ROWS[name])]
    pairs = operand_pairs()
    operands = struct.pack(f"<{2 * len(pairs)}I", *(word for pair in pairs for word in pair))
    size = 4 * len(lines) * len(pairs)
    body = "\n".join(f"{line}\nsw a3, 0(a0)\naddi a0, a0, 4" for line in lines)
    function = f"""
        .global results
        .type results, @function
        results:  # (out, operands)
            li a2, {len(pairs)}
        1:  lw a4, 0(a1)
            lw a5, 4(a1)
            {body}
            addi a1, a1, 8
            addi a2, a2, -1
            bnez a2, 1b
            ret
    """
    write_and_exit = f"""
        la a0, out; la a1, operands; jal results
        li a0, 1; la a1, out; li a2, {size}; li a7, 64; ecall
        li a0, 0; li a7, 93; ecall
        .data
        operands: .byte {", ".join(map(str, operands))}
        out: .zero {size}
        .text
    """
    soc = with_groups(group)
    program = linked(tmp_path, write_and_exit + function, soc.march)
    qemu = "qemu-riscv32", "-cpu", f"rv32,{group}=true", program
    wanted = subprocess.run(qemu, capture_output=True, check=True).stdout

    with simulator(RATIFIED).start(build_server(Sources(generated={"results.S": function}), soc)) as session:
        (got,) = session.call("results", Out(size), operands).outputs
    outcomes = zip(
        product(pairs, lines), struct.iter_unpack("<I", got), struct.iter_unpack("<I", wanted), strict=True
    )
    assert [(use, ours, theirs) for use, ours, theirs in outcomes if ours != theirs][:5] == []


# Alone, Zbb builds zext.h itself. With `packed`, another plugin builds both that and Zbkb's pack.
@pytest.mark.parametrize(
    "soc",
    [
        case(RATIFIED),
        case(with_groups("zbb"), slow=True),
        case(with_groups("zbb", "zbkb", soc=SCALAR), slow=True),
    ],
)
def test_random_programs_match_the_model_in_results_and_cycles(simulator, soc, seed, replay):
    coverage = Coverage(soc)
    for number in range(seed, seed + 12):
        image = random_program(soc, number, 10_000)
        checks.check_program(simulator(soc, random_state=number + 1), image, replay, coverage)
        if not coverage.missed():
            break
    assert coverage.missed() == []
    assert checks.check_timing(simulator(soc), seed, stretches=10) > 500


@pytest.mark.parametrize(("soc", "legal"), [case(BASE, 0), case(RATIFIED, len(ROWS))])
def test_the_neighbours_of_each_encoding_trap_as_the_model_does(simulator, soc, legal, replay):
    """The function bits of each, as they are and with each one inverted."""
    words = [row.encode(*range(1, len(row.operands) + 1)) for row in ROWS.values()]
    near = [word ^ (1 << bit) for word in words for bit in (*range(12, 15), *range(20, 32))]
    retired = set()

    def observe(_, event):
        if event.kind == Kind.RETIRE:
            retired.add(event.b)

    checks.check_program(simulator(soc, random_state=1), programs.program(soc, words + near), replay, observe)
    assert len(retired.intersection(words)) == legal


def test_misa_has_b_with_all_of_zba_zbb_and_zbs(simulator):
    read = programs.csr("csrrs", 10, "misa", programs.ZERO)
    assert checks.retirements(simulator(RATIFIED), [read])[1].c == 0x4000_1102
    model = Machine(with_groups("zba", "zbb", "zbkb"))
    model.write(RAM_BASE, struct.pack("<2I", read, encode("jalr", 0, 1, 0)))
    assert model.call(RAM_BASE, stack=0) == 0x4000_1100


@pytest.mark.parametrize(
    ("groups", "backend", "budget"),
    [
        ("zbb zbkb", "tuned", 9000),
        ("zbb zbkb", "compact", 9700),
        ("zbb", "tuned", 10_500),
        ("zbb", "compact", 10_800),
    ],
)
def test_keccak(simulator, groups, backend, budget):
    soc = with_groups(*groups.split())
    kernel = SCHEMES["ml-kem-512"].hashing(soc, backend).generated
    state = random.Random(0).randbytes(200)
    with simulator(RATIFIED).start(build_server(Sources(generated=kernel), soc)) as session:
        call = session.call("keccak_f1600", InOut(state))
    assert call.outputs == [struct.pack("<25Q", *keccak_f1600(list(struct.unpack("<25Q", state))))]
    assert call.cycles <= budget


@pytest.mark.parametrize(("name", "size", "budget"), [("sha256", 64, 2150), ("sha512", 128, 7150)])
def test_the_sha2_helpers_use_zknh_and_take_the_manuals_cycles(simulator, name, size, budget):
    wrapper = f'#include "sha2.h"\nvoid digest(void *out, void *in, int n) {{ {name}(out, in, n); }}'
    sources = Sources(files=[COMPAT / f"{name}.c"], includes=[COMPAT], generated={"digest.c": wrapper})
    messages = [random.Random(0).randbytes(5 + blocks * size) for blocks in (1, 2)]
    cycles = []
    for soc in (BASE, with_groups("zbb", "zbkb"), with_groups("zknh")):
        with simulator(RATIFIED).start(build_server(sources, soc)) as session:
            calls = [session.call("digest", Out(size // 2), each, len(each)) for each in messages]
        assert [call.outputs for call in calls] == [[hashlib.new(name, each).digest()] for each in messages]
        cycles.append(calls[1].cycles - calls[0].cycles)
    assert cycles[-1] <= budget
    line = f"| SHA-{name[3:]} | {' | '.join(f'{count:,}' for count in cycles)} |"
    assert line in (ROOT / "docs" / "architecture.md").read_text().splitlines()


def test_the_compiler_uses_them_and_a_trap_names_their_groups(simulator):
    source = Sources(generated={"f.c": "unsigned f(unsigned x) { return (x >> 3) | (x << 29); }"})
    image = build_server(source, with_groups("zbb"))
    assert decode(image.soc.isa, image.word_at(image.address("f"))).instruction.name == "rori"
    advice = r"lacks rori, of the group `zbb` or `zbkb`\. Add --set zbb=on"
    with pytest.raises(ResultError, match=advice), simulator(BASE).start(image) as session:
        session.call("f", 1)


def test_the_ablation_has_the_standard_baseline_beside_scalar():
    assert [soc.label for soc in ablation()][-3:] == ["base", "base (zbb=on,zbkb=on)", "scalar"]


def test_results_record_each_march():
    for socs, march in (([RATIFIED], RATIFIED.march), ([BASE, with_groups("zbb")], "{rv32im,rv32im_zbb}")):
        assert results.provenance(socs, "simulation")["flags"].startswith(f"-march={march} ")


def test_the_manual_lists_a_shared_instruction_under_each_group():
    assert "group packed or zbkb" in vexsaber("manual", "pack")
    assert "`pack rd, rs1, rs2`" in vexsaber("manual", "zbkb")


def extension(tmp_path, group="", name="mine_op", **keys):
    entry = {"group": '"mine"', "format": '"mine"', "operands": '["rd", "rs1", "rs2"]'} | keys
    lines = [
        f'[groups.mine]\nsummary = "Mine"\n{group}',
        '[formats.mine]\nopcode = 0x7B\nfunction = "14:12"',
        f'[instructions.{name}]\npipe = "scalar"\nlatency = 1\nsummary = "Mine"',
        *(f"{key} = {value}" for key, value in entry.items()),
    ]
    (folder := tmp_path / "mine").mkdir()
    (folder / "isa.toml").write_text("\n".join(lines))
    return extensions.using(folder)


@pytest.mark.parametrize(
    ("clash", "displaced"),
    [
        ({"group": "bit = 12"}, "zbb"),
        ({"group": "bit = 19"}, "zknh"),
        ({"name": "rol"}, "zbb zbkb"),
        ({"name": "clmul"}, "zbc zbkc"),
        ({"format": '"ratified"', "function": ROWS["clmulr"].definition.function}, "zbc"),
        ({"name": "clmulr", "group": "bit = 11"}, "zba zbc"),
    ],
    ids=str,
)
def test_only_those_in_its_way_give_way_to_an_extension(tmp_path, clash, displaced):
    hardware = SCALAR.elaboration(trace=False)
    with extension(tmp_path, **clash) as path:
        base, others = BASE.on(path), EXTENSIONS.keys() - displaced.split()
        assert [row.name for row in with_groups("mine", soc=base).instructions] == [
            clash.get("name", "mine_op")
        ]
        assert SCALAR.on(path).elaboration(trace=False) == hardware
        assert with_groups("mine", *others, soc=base).march == with_groups(*others).march
        for group in displaced.split():
            with pytest.raises(InputError, match=rf"{group} cannot go with this extension: .*mine.isa\.toml"):
                with_groups(group, soc=base)


def test_a_fault_beside_a_clash_is_the_one_that_is_named(tmp_path):
    with (
        pytest.raises(InputError, match="unknown format"),
        extension(tmp_path, "", "clmul", format='"x"') as path,
    ):
        table.load(path)


def test_users_have_13_bits_and_take_them_from_the_ratified_groups_first(tmp_path):
    def displaced_by(count):
        (folder := tmp_path / str(count)).mkdir()
        more = "".join(f'[groups.more{number}]\nsummary = "More"\n' for number in range(count - 1))
        with extension(folder, more) as path:
            return set(table.load(path).displaced)

    assert [displaced_by(count) for count in (3, 4, 10)] == [set(), {"zknh"}, set(EXTENSIONS)]
    assert displaced_by(13) == {*EXTENSIONS, "gather", "paired", "shares"}
    with pytest.raises(InputError, match="all 24 bits"):
        displaced_by(14)


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        ({"group": "ratified = true"}, "cannot be `ratified`"),
        ({"case_of": '"pack"'}, "`case_of` names 'pack'"),
        ({"groups": '["mine"]'}, "groups: unknown key"),
    ],
)
def test_a_wrong_entry(tmp_path, fault, complaint):
    with pytest.raises(InputError, match=complaint), extension(tmp_path, **fault) as path:
        table.load(path)
