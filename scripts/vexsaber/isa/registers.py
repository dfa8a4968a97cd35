"""`vexsaber/registers.h`: the custom registers that hold state, for the code that saves them all."""

from vexsaber.isa.table import Isa


def source(isa: Isa) -> str:
    writable = {name.upper(): csr for name, csr in isa.csrs.items() if csr.is_writable}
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
