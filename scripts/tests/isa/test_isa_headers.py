"""The assembler macros, the intrinsics and the disassembler against the encoder and stock binutils."""

import random
import struct

import pytest

from vexsaber.build.includes import generated_includes
from vexsaber.isa import intrinsics
from vexsaber.isa.encoding import decode, disassemble, encode, instructions
from vexsaber.soc import RUNGS
from vexsaber.support.steps import StepError, run_step
from vexsaber.tools.toolchain import binutil, gcc

ISA = RUNGS["full"].isa

FLAGS = ["-march=rv32im", "-misa-spec=2.2", "-mabi=ilp32", "-ffreestanding", "-nostdlib", "-O2"]
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]


@pytest.fixture
def build(tmp_path):
    """Compile and link one file, and return the words of its code."""
    include = f"-I{generated_includes()}"

    def words(name, text):
        (tmp_path / name).write_text(text + "\n")
        link = ["-Wl,--entry=0,-Ttext=0x80000000", "-o", "out.elf"]
        run_step("Compiling", [gcc(), *FLAGS, *WARNINGS, include, name, *link], cwd=tmp_path)
        run_step("Extracting", [binutil("objcopy"), "-Obinary", "-j.text", "out.elf", "out"], cwd=tmp_path)
        return [word for (word,) in struct.iter_unpack("<I", (tmp_path / "out").read_bytes())]

    return words


@pytest.fixture
def assemble(build):
    return lambda text: build("test.S", f"#include <vexsaber/isa.inc>\n{text}")


def texts(words):
    return [disassemble(ISA, word) for word in words]


def samples(row):
    """Operand lists: all lowest, all highest, and some between."""
    rng = random.Random(row.name)
    picks = [lambda values: values[0], lambda values: values[-1], *[rng.choice] * 4]
    return [[pick(operand.values) for operand in row.operands.values()] for pick in picks]


def test_disassembly_assembles_to_the_encoders_words(assemble):
    rows = [row for row in instructions(ISA).values() if row.stem != "fence"]
    words = [row.encode(*values) for row in rows for values in samples(row)]
    ratified = ".option arch, +zba, +zbb, +zbc, +zbkb, +zbkc, +zbs, +zknh"
    assert assemble("\n".join([ratified, *texts(words)])) == words


def test_decoding_inverts_encoding():
    for row in instructions(ISA).values():
        for values in samples(row):
            if row.name != "pack" or values[-1] != 0:  # which is zext.h
                assert decode(ISA, row.encode(*values)) == (row, dict(zip(row.operands, values, strict=True)))


@pytest.mark.parametrize(
    ("word", "text"),
    [
        (0xFF412503, "lw a0, -12(sp)"),
        (0xFE051EE3, "bne a0, zero, 0x800000fc"),
        (0x0FF0000F, "fence"),
        (0x80051073, "csrrw zero, VX_CSR_MODULUS, a0"),
        (encode("vct.wx", 1, 15, 10), "vct.wx v1, v15, a0"),
        (encode("vldb.h", 0, 1, 1, 13) + (1 << 24), ".word 0x0e00c0db"),
        (encode("pack", 10, 11, 0), "zext.h a0, a1"),
        (0x61F5D513, "rori a0, a1, 31"),
        (0x6205D513, ".word 0x6205d513"),  # RV64's rori by 32
        (0, ".word 0x00000000"),
    ],
)
def test_disassembly(word, text):
    assert disassemble(ISA, word, 0x8000_0100) == text


def test_macros_take_expressions_and_every_register_name(assemble):
    text = '.set row, 3\n.include "vexsaber/isa.inc"\nvld v1, fp, 16 * row + 4\nvldp v2, x9, s1, -(8 + 8)'
    assert assemble(text) == [encode("vld", 1, 8, 52), encode("vldp", 2, 9, 9, -16)]


def test_loop_reaches_its_label_across_branches_and_calls(assemble):
    words = assemble("1: beqz a0, 2f\ncall 2f\n2: loop a1, a1, 1b")
    assert words[-1] == encode("loop", 11, 11, -4 * (len(words) - 1))


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("vadd.h v16, v0, v0", "vadd.h: vd must be v0 to v15, not v16"),
        ("vadd.h v0, v0, a0", "vb must be v0 to v15, not a0"),
        ("vadd.hx v0, v0, v1", "rs1 must be x0 to x31, not v1"),
        ("vadd.h v0, v0", "Missing value"),
        ("vld v0, a0, 2", "offset must be -4096 to 4092 in steps of 4, not 2"),
        ("vld v0, a0, 4096", "offset must be"),
        ("vld.p v0, a0, 0, 24", "stride must be a power of two from 8 to 1024, not 24"),
        ("vst.p v0, a0, 8, 16", "offset must be -4096 to 4080 in steps of 16, not 8"),
        ("kabsorb a0, a1, 0", "count must be 1 to 25"),
        ("loop a0, a0, 1f\n1:", "too large"),
        ("1: .zero 16384\nloop a0, a0, 1b", "too large"),
    ],
)
def test_bad_operands_do_not_assemble(assemble, line, complaint):
    with pytest.raises(StepError, match=complaint):
        assemble(line)


def test_intrinsics_give_the_encoders_words(build):
    """Each is wrapped in a function, so the calling convention fixes its scalar registers."""
    functions, expected = [], []
    for row in ISA.instructions.values():
        if not (prototype := intrinsics.prototype(row)):
            continue
        result, _, rest = prototype.partition("vx_")
        name, _, declared = rest.rstrip(")").partition("(")
        parameters = [each for each in declared.split(", ") if not each.startswith("int ")]
        for values in samples(row)[:3]:
            operands = dict(zip(row.operands, values, strict=True))
            sources = [key for key in operands if key.startswith("rs")]
            arguments = ", ".join(
                key if key in sources else str(operands[key]) for key in operands if key != "rd"
            )
            call = f"{'return ' if 'rd' in operands else ''}vx_{name}({arguments});"
            signature = f"{result}f{len(functions)}({', '.join(parameters) or 'void'})"
            functions.append(f"__attribute__((no_reorder, noipa)) {signature} {{ {call} }}")
            operands |= {key: 10 + index for index, key in enumerate(sources)}
            operands |= {"rd": 10} if "rd" in operands else {}
            expected += [row.encode(*operands.values()), encode("jalr", 0, 1, 0)]
    words = build("test.c", "\n".join(["#include <vexsaber/isa.h>", *functions]))
    assert texts(words) == texts(expected)


def test_a_product_stays_between_the_writes_of_its_modulus(build):
    body = "vx_write_modulus(q); q = vx_mulmod(q, q, 0); vx_write_modulus(0); return q;"
    words = build("test.c", f"#include <vexsaber/isa.h>\nuint32_t f(uint32_t q) {{ {body} }}")
    assert words[:3] == [
        encode("csrrw", 0, 0x800, 10),
        encode("mulmod", 10, 10, 10, 0),
        encode("csrrw", 0, 0x800, 0),
    ]


def test_registers_may_be_computed_in_an_unrolled_loop(build):
    body = '_Pragma("GCC unroll 3") for (int i = 0; i < 3; i++) vx_vld(4 + i, p, 16 * i);'
    words = build("test.c", f"#include <vexsaber/isa.h>\nvoid f(const int *p) {{ {body} }}")
    assert words[:3] == [encode("vld", 4 + i, 10, 16 * i) for i in range(3)]


@pytest.mark.parametrize(
    "call", ["vx_vadd_h(16, 0, 0)", "vx_vld(0, &n, 6)", "vx_vsll_h(0, 0, -1)", "vx_vor_w(n, 0, 0)"]
)
def test_bad_operands_do_not_compile(build, call):
    with pytest.raises(StepError, match="must be constants within range"):
        build("test.c", f"#include <vexsaber/isa.h>\nvoid f(int n) {{ (void)n; {call}; }}")
