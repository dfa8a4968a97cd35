"""`vexsaber/isa.h`: a C function for each custom instruction and register, built on `.insn`."""

from vexsaber.isa import fields
from vexsaber.isa.encoding import csr_symbol
from vexsaber.isa.schema import Csr
from vexsaber.isa.table import Instruction, Isa
from vexsaber.support.errors import InputError

_PREAMBLE = """\
/* Generated from isa.toml. The manual is docs/instructions.md. */
#ifndef VEXSABER_ISA_H
#define VEXSABER_ISA_H

#include <stdint.h>

#define VX_INTRINSIC static __inline__ __attribute__((always_inline))

void vx_bad_operand(void) __attribute__((
    error("vector registers and immediates must be constants within range, compiled at -O1 or above")));
"""

# The register fields of `.insn r4`, by their lowest bit. One without a register takes constant bits.
_REGISTER_FIELDS = (7, 15, 20, 27)


def source(isa: Isa) -> str:
    parts = [
        _PREAMBLE,
        *(f"#define VX_FEATURE_{name.upper()} (1u << {group.bit})" for name, group in isa.groups.items()),
        *(_accessors(name, csr) for name, csr in isa.csrs.items()),
        *(_intrinsic(isa, row) for row in isa.instructions.values() if prototype(row)),
        "\n#endif\n",
    ]
    return "\n".join(parts)


def prototype(row: Instruction) -> str | None:
    """The declaration of an instruction's intrinsic. A branch has none: C cannot name its target."""
    if any(operand.kind == "label" for operand in row.operands.values()):
        return None
    memory = row.definition.memory
    result, parameters = "void ", []
    for name, operand in row.operands.items():
        if operand.kind != "scalar":
            parameters.append(f"int {name}")
        elif operand.access == "w":
            result = _result_type(row)
        elif memory and name == "rs1":
            parameters.append(f"const void *{name}" if memory == "load" else f"void *{name}")
        else:
            parameters.append(f"uint32_t {name}")
    return f"{result}vx_{row.name.replace('.', '_')}({', '.join(parameters) or 'void'})"


def _result_type(row: Instruction) -> str:
    """An access gives its next address, except in the Keccak unit or a Verilog one."""
    is_address = row.definition.memory and row.definition.pipe != "keccak" and not row.unit
    return "void *" if is_address else "uint32_t "


def _is_pure(isa: Isa, row: Instruction) -> bool:
    """Whether the compiler may move, merge or drop it: it can reach no state but its operands."""
    definition = row.definition
    has_registers = any(group in csr.groups for group in definition.groups for csr in isa.csrs.values())
    has_state = has_registers or definition.memory or definition.reads or definition.writes
    return definition.pipe == "scalar" and "rd" in row.operands and not (has_state or row.may_hide_state)


def _intrinsic(isa: Isa, row: Instruction) -> str:
    checks, terms, outputs, inputs = [], [f"{row.match:#010x}U"], [], []
    registers: dict[int, str] = {}
    for name, operand in row.operands.items():
        if operand.kind != "scalar":
            checks.append(f"    if ({fields.out_of_range(operand, name)})\n        vx_bad_operand();\n")
            terms.append(fields.placed(operand, name, "(uint32_t)"))
        elif operand.bits[0] not in _REGISTER_FIELDS or operand.access not in ("r", "w"):
            raise InputError(f"{row.name}: a scalar operand must be like rd, rs1, rs2 or rs3, unlike {name}")
        elif operand.access == "w":
            registers[operand.bits[0]] = f"%[{name}]"
            outputs.append(f'[{name}] "=r"(result)')
        else:
            registers[operand.bits[0]] = f"%z[{name}]"
            inputs.append(f'[{name}] "rJ"({name})')
    word = terms[0]
    if checks:
        checks.append(f"    const uint32_t word = {' | '.join(terms)};\n")
        word = "word"
    inputs += [f'[funct3] "n"({word} >> 12 & 7)', f'[funct2] "n"({word} >> 25 & 3)']
    inputs += [f'[at{low}] "n"({word} >> {low} & 31)' for low in _REGISTER_FIELDS if low not in registers]
    slots = ", ".join(registers.get(low, f"x%[at{low}]") for low in _REGISTER_FIELDS)
    sections = [
        f'".insn r4 {row.match & 0x7F:#04x}, %[funct3], %[funct2], {slots}"',
        "".join(outputs),
        ",\n          ".join(inputs),
        *(['"memory"'] if row.definition.memory else []),
    ]
    statement = f"    __asm__{'' if _is_pure(isa, row) else ' __volatile__'}(" + "\n        : ".join(sections)
    body = f"{''.join(checks)}{statement});\n"
    if row.resets_unit:  # which its `clear` must follow, or a secret would stay
        _, *clearing = isa.resetting(str(row.unit))
        body += "".join(f'    __asm__ __volatile__(".insn 4, {each:#x}");\n' for each in clearing)
    if outputs:
        body = f"    {_result_type(row)}result;\n{body}    return result;\n"
    return f"\n{_comment(row.definition.summary)}\nVX_INTRINSIC {prototype(row)} {{\n{body}}}"


def _accessors(name: str, csr: Csr) -> str:
    text = f"""
{_comment(csr.summary)}
#define {csr_symbol(name)} {csr.address:#x}
VX_INTRINSIC uint32_t vx_read_{name}(void) {{
    uint32_t value;
    __asm__ __volatile__("csrr %0, {csr.address:#x}" : "=r"(value));
    return value;
}}"""
    if csr.is_writable:
        text += f"""
VX_INTRINSIC void vx_write_{name}(uint32_t value) {{
    __asm__ __volatile__("csrw {csr.address:#x}, %z0" : : "rJ"(value));
}}"""
    return text


def _comment(text: str) -> str:
    return f"/* {text.replace('*/', '* /').replace('/*', '/ *')} */"
