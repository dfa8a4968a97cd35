"""What the entries of `isa.toml` must obey, apart from their encodings."""

from collections.abc import Sequence

from vexsaber.extensions import PROJECT
from vexsaber.isa import rv32im
from vexsaber.isa.entries import Entries
from vexsaber.isa.rows import Instruction, Isa
from vexsaber.isa.schema import VECTOR_PIPES

# `--set` takes other settings as well as the names of groups.
RESERVED_GROUPS = ("beats", "overlap", "taps", "ram", rv32im.GROUP)
# The core's register file and hazard logic know the scalar operands by name.
_SCALAR_OPERANDS = ("rd", "rs1", "rs2", "rs3")
_MODULE_PIPES = ("scalar", "add", "multiply")
_MOST_SCALAR_LATENCY = 3  # execute, memory and write-back
_MOST_MODULE_LATENCY = 16
_MOST_UNIT_BYTES = 8192  # the test programs have that much data above their pointers
# Models and generators ask for these by name, as they do for a parameter.
_RESERVED_PARAMETERS = ("m", "n", "pc", "state", "unit")


def check_references(entries: Entries) -> None:
    """Every name that an entry mentions is defined."""
    document = entries.document
    for name, group in document.groups.items():
        if name in RESERVED_GROUPS:
            entries.refuse("groups", name, "that name is taken")
        if group.ratified and entries.origins["groups", name] != PROJECT:
            entries.refuse("groups", name, "an extension's group cannot be `ratified`")
        if group.yields and entries.origins["groups", name] != PROJECT:
            entries.refuse("groups", name, "only the project's groups have `yields`")
        entries.require_known("groups", name, "groups", group.needs or name)
        _check_parameters(entries, name)
        if group.clear:
            _check_clear(entries, name, group.clear)
    for name, csr in document.csrs.items():
        if name in rv32im.CSRS or csr.address in rv32im.CSRS.values():
            entries.refuse("csrs", name, "a standard register has that name or address")
        _check_groups(entries, "csrs", name, csr.groups)
        if csr.twin_of and entries.origins["csrs", name] != PROJECT:
            entries.refuse("csrs", name, "an extension's register cannot be a twin")
    for name in document.pairings:
        if entries.origins["pairings", name] != PROJECT:
            entries.refuse("pairings", name, 'an extension cannot define one; use pairing = "lanes"')
    for name, definition in document.instructions.items():
        _check_groups(entries, "instructions", name, definition.groups)
        mentioned = {
            "formats": [definition.format],
            "forms": definition.forms,
            "pairings": [definition.pairing] if definition.pairing else [],
            "operands": definition.operands,
            "csrs": definition.reads + definition.writes,
        }
        for section, names in mentioned.items():
            for each in names:
                entries.require_known("instructions", name, section, each)
    for name, form in document.forms.items():
        for operand in (*form.replace, *form.replace.values()):
            entries.require_known("forms", name, "operands", operand)


def _check_parameters(entries: Entries, group: str) -> None:
    document, folder = entries.document, entries.origins["groups", group]
    siblings = [
        name for name in document.groups if name != group and entries.origins["groups", name] == folder
    ]
    taken = {name for sibling in siblings for name in document.groups[sibling].parameters}
    for name in document.groups[group].parameters:
        if name in (*_RESERVED_PARAMETERS, *taken, group, *siblings, *document.csrs):
            entries.refuse("groups", group, f"the name of its parameter {name} is taken")


def _check_clear(entries: Entries, group: str, name: str) -> None:
    document = entries.document
    entry = document.instructions.get(name)
    if not (document.groups[group].module and entry and entry.groups == (group,)):
        entries.refuse("groups", group, "`clear` must name an instruction of the group's `module`")
    if entry.memory or entry.forms:
        entries.refuse(
            "groups", group, f"`clear` runs with operands of zero, so {name} can have no memory or forms"
        )


def _check_groups(entries: Entries, section: str, name: str, groups: Sequence[str]) -> None:
    """An extension changes no SoC until one of its groups is switched on."""
    folder = entries.origins[section, name]
    for group in groups:
        entries.require_known(section, name, "groups", group)
    owners = {entries.origins["groups", group] for group in groups}
    if folder != PROJECT and owners != {folder}:
        entries.refuse(section, name, "it must belong to a group that this file defines, and to no other")


def fault_of(row: Instruction, isa: Isa) -> str | None:
    """Why no RTL could build `row`, if that is so."""
    definition = row.definition
    kinds = {name: operand.kind for name, operand in row.operands.items()}
    is_vector = definition.pipe in VECTOR_PIPES
    if row.name in rv32im.INSTRUCTIONS:
        return "RV32IM has an instruction of that name"
    if unknown := [name for name in definition.whole if name not in (*row.operands, *definition.reads)]:
        return f"`whole` names {unknown[0]!r}, which is none of its operands or `reads`"
    if odd := [name for name, kind in kinds.items() if kind == "scalar" and name not in _SCALAR_OPERANDS]:
        return f"a scalar operand is one of {', '.join(_SCALAR_OPERANDS)}, and not {odd[0]}"
    if "vector" in kinds.values() and not is_vector:
        return f"vector operands need one of the pipes {', '.join(VECTOR_PIPES)}"
    for group in definition.groups:
        if is_vector and "helium" not in isa.needed(group):
            return f'it runs in the vector unit, so its group {group} must have needs = "helium"'
    is_lanewise = definition.pipe in ("add", "multiply") and definition.pairing == "lanes"
    if row.plain and isa.origin(row) != PROJECT and not is_lanewise:
        return 'an extension can pair only the instructions of the add and multiply pipes, as "lanes"'
    if definition.case_of and not any(map(row.is_case_of, isa.instructions.values())):
        return f"`case_of` names {definition.case_of!r}, whose encoding does not include this one"
    if definition.memory and "rs1" not in row.operands:
        return "an access to memory needs its address in rs1"
    if definition.pipe == "scalar" and definition.latency > _MOST_SCALAR_LATENCY:
        return f"the latency of a scalar instruction is at most {_MOST_SCALAR_LATENCY}"
    has_half_suffix = row.name.removeprefix(row.stem).startswith(".h")
    if definition.pipe in ("add", "multiply") and has_half_suffix != (row.lane_bits == 16):
        return 'the suffix of an instruction starts with h if its lanes have 16 bits: use forms = ["h"]'
    if definition.in_place and not (row.unit and definition.memory == "store"):
        return '`in_place` is for an instruction of a Verilog unit that has memory = "store"'
    if row.unit:
        return _unit_fault(row)
    return _module_fault(row, isa) if definition.module else None


def _unit_fault(row: Instruction) -> str | None:
    definition = row.definition
    if len(definition.groups) > 1 or definition.module:
        return f"the module of {row.unit} builds it, so it can have no other group or `module`"
    if (definition.pipe, definition.latency, definition.hold) != ("scalar", 1, 0):
        return "a unit's handshake gives its time, so leave out pipe, latency and hold"
    if definition.writes or any(operand.kind == "label" for operand in row.operands.values()):
        return "a Verilog unit cannot write a CSR or branch; give the value in rd"
    if definition.memory and not 1 <= (definition.bytes or 0) <= _MOST_UNIT_BYTES:
        return f"`bytes` must say how many it accesses from rs1, up to {_MOST_UNIT_BYTES}"
    if definition.memory and (scaling := row.count_operand or ("offset" in row.operands and "offset")):
        return f"a Verilog unit accesses `bytes` from rs1, whatever its operands, so it cannot have {scaling}"
    return None


def _module_fault(row: Instruction, isa: Isa) -> str | None:
    definition = row.definition
    if definition.pipe not in _MODULE_PIPES:
        return f"a Verilog module can be on the pipes {', '.join(_MODULE_PIPES)}"
    is_branch = any(operand.kind == "label" for operand in row.operands.values())
    if definition.memory or definition.writes or definition.hold or is_branch:
        return "an instruction's module only computes a result; a group's can do more: see docs/units.md"
    if definition.pipe == "scalar" and "rd" not in row.operands:
        return "a Verilog module needs rd for its result"
    if definition.pipe != "scalar" and not 2 <= definition.latency <= _MOST_MODULE_LATENCY:
        return f"the latency of a Verilog module on a vector pipe is 2 to {_MOST_MODULE_LATENCY}"
    if narrow := [name for name in definition.reads if isa.csrs[name].width != 32]:
        return f"a Verilog module can read only registers of 32 bits, unlike {narrow[0]}"
    for other in isa.instructions.values():
        timing = other.definition.pipe, other.definition.latency
        if other.definition.module == definition.module and timing != (definition.pipe, definition.latency):
            return f"{other.name} shares its module, so the two must have the same pipe and latency"
    return None
