"""`vexsaber/registers.h`: the custom registers and the Verilog units, for code that saves or clears them."""

from collections.abc import Iterator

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
    return "\n".join([*lines, *_resets(isa)]) + "\n"


def _resets(isa: Isa) -> Iterator[str]:
    for unit in isa.units:
        macro, words = f"VX_WITH_UNIT_{unit.upper()}(DO)", (f"DO({word:#x})" for word in isa.resetting(unit))
        yield from ("", f"#ifdef VX_HAS_{unit.upper()}", " ".join([f"#define {macro}", *words]))
        yield from ("#else", f"#define {macro}", "#endif")
    yield from ("", "/* DO(word) for each instruction that it takes to empty the SoC's Verilog units. */")
    yield " ".join(
        ["#define VX_EACH_UNIT_RESET(DO)", *(f"VX_WITH_UNIT_{unit.upper()}(DO)" for unit in isa.units)]
    )
