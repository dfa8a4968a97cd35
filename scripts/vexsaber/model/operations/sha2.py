"""Zknh, as the RISC-V specification has it for RV32."""


def sha256sum0(rs1: int) -> int:
    return (rs1 >> 2 | rs1 << 30) ^ (rs1 >> 13 | rs1 << 19) ^ (rs1 >> 22 | rs1 << 10)


def sha256sum1(rs1: int) -> int:
    return (rs1 >> 6 | rs1 << 26) ^ (rs1 >> 11 | rs1 << 21) ^ (rs1 >> 25 | rs1 << 7)


def sha256sig0(rs1: int) -> int:
    return (rs1 >> 7 | rs1 << 25) ^ (rs1 >> 18 | rs1 << 14) ^ (rs1 >> 3)


def sha256sig1(rs1: int) -> int:
    return (rs1 >> 17 | rs1 << 15) ^ (rs1 >> 19 | rs1 << 13) ^ (rs1 >> 10)


def sha512sum0r(rs1: int, rs2: int) -> int:
    return (rs1 << 25) ^ (rs1 << 30) ^ (rs1 >> 28) ^ (rs2 >> 7) ^ (rs2 >> 2) ^ (rs2 << 4)


def sha512sum1r(rs1: int, rs2: int) -> int:
    return (rs1 << 23) ^ (rs1 >> 14) ^ (rs1 >> 18) ^ (rs2 >> 9) ^ (rs2 << 18) ^ (rs2 << 14)


def sha512sig0l(rs1: int, rs2: int) -> int:
    return (rs1 >> 1) ^ (rs1 >> 7) ^ (rs1 >> 8) ^ (rs2 << 31) ^ (rs2 << 25) ^ (rs2 << 24)


def sha512sig0h(rs1: int, rs2: int) -> int:
    return (rs1 >> 1) ^ (rs1 >> 7) ^ (rs1 >> 8) ^ (rs2 << 31) ^ (rs2 << 24)


def sha512sig1l(rs1: int, rs2: int) -> int:
    return (rs1 << 3) ^ (rs1 >> 6) ^ (rs1 >> 19) ^ (rs2 >> 29) ^ (rs2 << 26) ^ (rs2 << 13)


def sha512sig1h(rs1: int, rs2: int) -> int:
    return (rs1 << 3) ^ (rs1 >> 6) ^ (rs1 >> 19) ^ (rs2 >> 29) ^ (rs2 << 13)
