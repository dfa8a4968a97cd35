"""Test a board's memories and multipliers, which open FPGA flows have been known to configure wrongly."""

import random
import struct

from vexsaber import extensions
from vexsaber.fpga.loader import BAD_FETCH, Loader
from vexsaber.isa import rv32im
from vexsaber.isa.encoding import csr_addresses, encode
from vexsaber.isa.schema import SET_SHIFT, SHARES
from vexsaber.isa.table import Instruction
from vexsaber.model.machine import Machine
from vexsaber.model.state import BUFFER_BYTES, KECCAK_LANES
from vexsaber.soc import RAM_BASE, ROM_BASE, Soc
from vexsaber.support.errors import ResultError

# Each on a 4 KiB boundary, so that one lui gives its address.
_OPERANDS = RAM_BASE
_SIGNATURES = RAM_BASE + 0x1000
_SCRATCH = RAM_BASE + 0x2000
_CODE = RAM_BASE + 0x3000

# An instruction's operands for one round: four vectors, three scalars, a modulus and its inverse.
_ROUND = struct.Struct("<16I3I2I")
_ROUNDS = 16
_TWINS = 64  # bytes after their registers
_POLYNOMIAL_BYTES = 512
_EXTREMES = (0xFFFF_FFFF, 0x8000_8000, 0x7FFF_7FFF, 0x8000_0000, 0x7FFF_FFFF)

_ZERO, _RA, _T0, _LINK, _A0, _NEXT, _END, _SIGNATURE, _RESULTS, _SPILL = (
    rv32im.REGISTER_NAMES.index(name)
    for name in ["zero", "ra", "t0", "t2", "a0", "s0", "s1", "s2", "s3", "s4"]
)
_SCALARS = {"rd": _A0, "rs1": _A0 + 1, "rs2": _A0 + 2, "rs3": _A0 + 3}
_OF_KECCAK = {"gather": "kgather.w", SHARES: "ksqueeze.shares"}
_ADVICE = "The bitstream is faulty: build it with another flow or a slower --mhz"


def self_test(loader: Loader, soc: Soc) -> None:
    """Raise `ResultError` unless all is well. This overwrites RAM."""
    address, wrong_bits = loader.test_ram(RAM_BASE, soc.ram_bytes)
    if address == BAD_FETCH:
        raise ResultError(f"self-test failed: instructions are fetched wrongly from RAM. {_ADVICE}.")
    if address:
        raise ResultError(
            f"self-test failed: RAM at {address:#010x} has wrong bits {wrong_bits:#010x}. {_ADVICE}."
        )
    if wrong := wrong_instructions(loader, soc):
        raise ResultError(f"self-test failed: wrong results from {', '.join(wrong)}. {_ADVICE}, or --no-dsp.")


def tested_instructions(soc: Soc) -> list[Instruction]:
    """All that may use a multiplier, and the ratified groups, which the compiler uses unasked.

    `kgather.w` stands for the Keccak unit's buffer, and `ksqueeze.shares` for its shares. Random operands
    could make a user's own instruction trap.
    """
    isa = soc.isa
    ratified = soc.groups.intersection(isa.ratified_groups)

    def is_tested(row: Instruction) -> bool:
        definition = row.definition
        is_ours = isa.origin(row) == extensions.PROJECT and not definition.format.startswith("user")
        may_multiply = definition.pipe in ("scalar", "multiply") or definition.multiplies
        is_ratified = any(group in ratified for group in definition.groups)
        return is_ratified or (is_ours and may_multiply and definition.latency > 1)

    products = [rv32im.INSTRUCTIONS[name] for name in ("mul", "mulh", "mulhsu", "mulhu")]
    of_keccak = [isa.instructions[name] for group, name in _OF_KECCAK.items() if soc.has_ours(group)]
    return [*products, *filter(is_tested, soc.instructions), *of_keccak]


def wrong_instructions(loader: Loader, soc: Soc) -> list[str]:
    """Run one program on the board and on the instruction model, and compare their signatures."""
    rows = tested_instructions(soc)
    body = _program(soc, rows)
    # The board goes back to its ROM afterwards, or on a trap.
    start = [
        encode("lui", _T0, ROM_BASE >> 12),
        encode("csrrw", _ZERO, rv32im.CSRS["mtvec"], _T0),
        encode("addi", _RA, _T0, 0),
    ]
    size = 4 * len(rows)
    code = struct.pack(f"<{len(start) + len(body)}I", *start, *body)
    segments = [(_OPERANDS, _operands()), (_SIGNATURES, bytes(size)), (_CODE, code)]

    loader.run(segments, _CODE)
    model = Machine(soc)
    for address, data in segments:
        model.write(address, data)
    model.call(_CODE + 4 * len(start), stack=0)
    loader.wait_for_return()

    got, wanted = loader.read(_SIGNATURES, size), model.read(_SIGNATURES, size)
    return [row.name for n, row in enumerate(rows) if got[4 * n : 4 * n + 4] != wanted[4 * n : 4 * n + 4]]


def _operands() -> bytes:
    source = random.Random(0)
    rounds = []
    for number in range(_ROUNDS):
        words = [_EXTREMES[number] if number < len(_EXTREMES) else source.getrandbits(32) for _ in range(19)]
        modulus = source.getrandbits(32) | 1
        rounds.append(_ROUND.pack(*words, modulus, pow(modulus, -1, 1 << 32)))
    return b"".join(rounds) + source.randbytes(_POLYNOMIAL_BYTES)


def _program(soc: Soc, rows: list[Instruction]) -> list[int]:
    """A function that stores one signature for each row, of all its results in all rounds."""
    load = [*_load_operands(soc), encode("jalr", _ZERO, _LINK, 0)]
    fold = [*_fold_results(soc), encode("jalr", _ZERO, _LINK, 0)]
    code = [encode("jal", _ZERO, 4 * (1 + len(load) + len(fold))), *load, *fold]

    def call(index: int) -> None:
        code.append(encode("jal", _LINK, 4 * (index - len(code))))

    code += [
        encode("lui", _RESULTS, _SIGNATURES >> 12),
        encode("lui", _SPILL, _SCRATCH >> 12),
        encode("lui", _END, _OPERANDS >> 12),
        encode("addi", _END, _END, _ROUNDS * _ROUND.size),
    ]
    for number, row in enumerate(rows):
        code += [encode("lui", _NEXT, _OPERANDS >> 12), encode("addi", _SIGNATURE, _ZERO, 0)]
        loop = len(code)
        call(1)
        code += _exercise(soc, row)
        call(1 + len(load))
        code.append(encode("bne", _NEXT, _END, 4 * (loop - len(code))))
        code.append(encode("sw", _SIGNATURE, _RESULTS, 4 * number))
    return [*code, encode("jalr", _ZERO, _RA, 0)]


def _transfer(soc: Soc, stem: str, vector: int, base: int) -> int:
    """Of one of four vectors at `base`. Any twins come after the four."""
    if soc.paired:
        return soc.isa.instructions[f"{stem}.p"].encode(vector, base, 16 * vector, _TWINS)
    return encode(stem, vector, base, 16 * vector)


def _load_operands(soc: Soc) -> list[int]:
    vectors = range(4 if soc.has("helium") else 0)
    code = [_transfer(soc, "vld", vector, _NEXT) for vector in vectors]
    code += [encode("addi", _A0, _ZERO, 0), *(encode("lw", _A0 + 1 + n, _NEXT, 64 + 4 * n) for n in range(3))]
    for offset, name in ((76, "modulus"), (80, "modinv")):
        if csr := soc.csrs.get(name):
            code += [encode("lw", _T0, _NEXT, offset), encode("csrrw", _ZERO, csr.address, _T0)]
    return [*code, encode("addi", _NEXT, _NEXT, _ROUND.size)]


def _exercise_product(row: Instruction) -> list[int]:
    """The polynomials are whatever lies from the round's operands on. a0 gathers the sums."""
    pointer = _SCALARS["rs1"]
    return [
        encode("addi", pointer, _NEXT, -_ROUND.size),
        *(
            encode("tsmall", pointer),
            encode("tload", pointer),
            row.encode(pointer, 1),
            encode("tstore", _SPILL),
        ),
        *_fold_spilled(_POLYNOMIAL_BYTES),
    ]


def _exercise_buffer(row: Instruction) -> list[int]:
    """The round's operands are the seed. Under the largest bound, six blocks of 22 lanes fill the buffer."""
    pointer, bound = _SCALARS["rs1"], _SCALARS["rs2"]
    return [
        encode("addi", pointer, _NEXT, -_ROUND.size),
        encode("addi", bound, _ZERO, -1),
        encode("kclear"),
        encode("kabsorb", pointer, _ZERO, _ROUND.size // 8),
        row.encode(bound, 32, 22, 6),
        encode("kdeliver", _A0, _SPILL, BUFFER_BYTES // 16),
        *_fold_spilled(BUFFER_BYTES),
    ]


def _exercise_shares(soc: Soc, row: Instruction) -> list[int]:
    """Each share by itself after a permutation. A fault in the masking would leave their XOR right."""
    pointer, place, lanes = _SCALARS["rs1"], _SCALARS["rs2"], KECCAK_LANES + 1
    choices = [encode("addi", place, _ZERO, 1 << (SET_SHIFT + share)) for share in range(3)]
    code = [encode("kclear")]
    for share, choice in enumerate(choices):
        absorb = soc.isa.instructions["kabsorb.shares"].encode(pointer, place, lanes)
        code += [encode("addi", pointer, _NEXT, 4 * share - _ROUND.size), choice, absorb]
    code.append(encode("kpermute"))
    for choice in choices:
        code += [choice, row.encode(_SPILL, place, lanes), *_fold_spilled(8 * lanes)]
    return [*code, encode("kclear")]  # or later firmware would find shares 1 and 2 in use


def _fold_spilled(size: int) -> list[int]:
    """Into a0."""
    pointer, word = _SCALARS["rs1"], _SCALARS["rs2"]
    return [
        encode("addi", pointer, _SPILL, size),
        encode("addi", pointer, pointer, -4),
        encode("lw", word, pointer, 0),
        *_rotated(_A0, _A0),
        encode("add", _A0, _A0, word),
        encode("bne", pointer, _SPILL, -24),
    ]


def _rotated(result: int, source: int) -> list[int]:
    return [
        encode("srli", _T0, source, 25),
        encode("slli", result, source, 7),
        encode("or", result, result, _T0),
    ]


def _exercise(soc: Soc, row: Instruction) -> list[int]:
    if row.definition.multiplies:
        return _exercise_product(row)
    if row.definition.pipe == "keccak":
        return _exercise_shares(soc, row) if row.definition.group == SHARES else _exercise_buffer(row)
    vectors = iter(range(4))
    values = [
        next(vectors) if operand.kind == "vector" else _SCALARS.get(name, operand.values[-1])
        for name, operand in row.operands.items()
    ]
    csrs = csr_addresses(soc.isa)
    code = [*(encode("csrrw", _ZERO, csrs[name], _A0 + 1) for name in row.definition.reads)]
    code.append(row.encode(*values))
    for name in row.definition.writes:
        code += [encode("csrrs", _T0, csrs[name], _ZERO), encode("add", _A0, _A0, _T0)]
    return code


def _fold_results(soc: Soc) -> list[int]:
    """Fold a0 and the first two vectors into the signature, with no multiplier."""
    step = [encode("add", _A0, _A0, _SIGNATURE), *_rotated(_SIGNATURE, _A0)]
    if not soc.has("helium"):
        return step
    code = [*step, *(_transfer(soc, "vst", vector, _SPILL) for vector in range(2))]
    for first in (0, _TWINS) if soc.paired else (0,):
        for word in range(8):
            code += [encode("lw", _A0, _SPILL, first + 4 * word), *step]
    return code
