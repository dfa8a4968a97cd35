"""`vexsaber/registers.h`: the custom registers that hold state, for code that saves or clears them all."""

from vexsaber.isa.table import Isa

_READ_ONLY = 0b11  # in the top two bits of an address


def source(isa: Isa) -> str:
    writable = {name.upper(): csr for name, csr in isa.csrs.items() if csr.address >> 10 != _READ_ONLY}
    lines = ["/* Generated from isa.toml. */", "#pragma once", ""]
    for name, csr in writable.items():
        is_present = " || ".join(f"defined(VX_HAS_{group.upper()})" for group in csr.groups) or "1"
        lines += [
            f"#if {is_present}",
            f"#define VX_WITH_CSR_{name}(DO) DO({csr.address:#x})",
            "#else",
            f"#define VX_WITH_CSR_{name}(DO)",
            "#endif",
        ]
    lines += [
        "",
        "/* DO(address) for each writable custom register that the SoC has. */",
        " ".join(["#define VX_EACH_WRITABLE_CSR(DO)", *(f"VX_WITH_CSR_{name}(DO)" for name in writable)]),
    ]
    return "\n".join(lines) + "\n"
