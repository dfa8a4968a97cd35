"""Zba, Zbb, Zbc, Zbkb, Zbkc and Zbs, as the RISC-V specification has them. `pack` is in scalar.py."""

# `min`, `max` and `zip` here are instructions, and hide Python's functions of those names.

from vexsaber.model.notation import carryless, halves, join, signed, split, unsigned


def sh1add(rs1: int, rs2: int) -> int:
    return 2 * rs1 + rs2


def sh2add(rs1: int, rs2: int) -> int:
    return 4 * rs1 + rs2


def sh3add(rs1: int, rs2: int) -> int:
    return 8 * rs1 + rs2


def andn(rs1: int, rs2: int) -> int:
    return rs1 & ~rs2


def orn(rs1: int, rs2: int) -> int:
    return rs1 | ~rs2


def xnor(rs1: int, rs2: int) -> int:
    return ~(rs1 ^ rs2)


def rol(rs1: int, rs2: int) -> int:
    return (rs1 << (rs2 % 32)) | (rs1 >> (32 - rs2 % 32))


def ror(rs1: int, rs2: int) -> int:
    return (rs1 >> (rs2 % 32)) | (rs1 << (32 - rs2 % 32))


def rori(rs1: int, shamt: int) -> int:
    return (rs1 >> shamt) | (rs1 << (32 - shamt))


def rev8(rs1: int) -> int:
    return int.from_bytes(rs1.to_bytes(4, "little"), "big")


def clz(rs1: int) -> int:
    return 32 - rs1.bit_length()


def ctz(rs1: int) -> int:
    return next((bit for bit in range(32) if (rs1 >> bit) & 1), 32)


def cpop(rs1: int) -> int:
    return rs1.bit_count()


def min(rs1: int, rs2: int) -> int:
    return rs1 if signed(rs1, 32) < signed(rs2, 32) else rs2


def minu(rs1: int, rs2: int) -> int:
    return rs1 if rs1 < rs2 else rs2


def max(rs1: int, rs2: int) -> int:
    return rs1 if signed(rs1, 32) > signed(rs2, 32) else rs2


def maxu(rs1: int, rs2: int) -> int:
    return rs1 if rs1 > rs2 else rs2


def sext_b(rs1: int) -> int:
    return signed(rs1, 8)


def sext_h(rs1: int) -> int:
    return signed(rs1, 16)


def zext_h(rs1: int) -> int:
    return unsigned(rs1, 16)


def orc_b(rs1: int) -> int:
    return join((0xFF if byte else 0 for byte in split(rs1, 8, 4)), 8)


def packh(rs1: int, rs2: int) -> int:
    return join([rs1, rs2], 8)


def brev8(rs1: int) -> int:
    return join((int(f"{byte:08b}"[::-1], 2) for byte in split(rs1, 8, 4)), 8)


def zip(rs1: int) -> int:
    return join((rs1 >> (bit // 2 + 16 * (bit % 2)) for bit in range(32)), 1)


def unzip(rs1: int) -> int:
    pairs = split(rs1, 2, 16)
    return halves(join(pairs, 1), join(pairs >> 1, 1))


def bclr(rs1: int, rs2: int) -> int:
    return rs1 & ~(1 << (rs2 % 32))


def bclri(rs1: int, shamt: int) -> int:
    return rs1 & ~(1 << shamt)


def bset(rs1: int, rs2: int) -> int:
    return rs1 | (1 << (rs2 % 32))


def bseti(rs1: int, shamt: int) -> int:
    return rs1 | (1 << shamt)


def binv(rs1: int, rs2: int) -> int:
    return rs1 ^ (1 << (rs2 % 32))


def binvi(rs1: int, shamt: int) -> int:
    return rs1 ^ (1 << shamt)


def bext(rs1: int, rs2: int) -> int:
    return (rs1 >> (rs2 % 32)) & 1


def bexti(rs1: int, shamt: int) -> int:
    return (rs1 >> shamt) & 1


def clmul(rs1: int, rs2: int) -> int:
    return carryless(rs1, rs2)


def clmulh(rs1: int, rs2: int) -> int:
    return carryless(rs1, rs2) >> 32


def clmulr(rs1: int, rs2: int) -> int:
    return carryless(rs1, rs2) >> 31
