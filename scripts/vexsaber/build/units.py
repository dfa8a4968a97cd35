"""The ports of a Verilog unit's module. UnitPlugin.scala drives them, and docs/units.md explains them."""

from collections.abc import Mapping, Sequence

from vexsaber.build.netlists import Netlist, pins, widths
from vexsaber.isa.table import Instruction

FUNCTION = "cmd_payload_function_id"
SOURCES = {"rs1": "cmd_payload_inputs_0", "rs2": "cmd_payload_inputs_1", "rs3": "rs3"}
READ_DATA = "ram_rdata"
# The outputs that decide in which cycle anything happens, or where in RAM.
CONTROLS = ("cmd_ready", "rsp_valid", "busy", "ram_valid", "ram_busy", "ram_address", "ram_mask")

_RESULT = "rsp_payload_outputs_0"
_FUNCTION_BITS = 10
_RAM_WIDTHS = (32, 64, 96, 128)
# CFU-Playground's Amaranth gives every module the ports of a memory that only one of its boards has.
_FOREIGN_INPUTS = [f"port{bank}_din" for bank in range(4)]
_IGNORED_OUTPUTS = ["rsp_payload_response_ok", *(f"port{bank}_addr" for bank in range(4))]


def port_fault(netlist: Netlist, rows: Sequence[Instruction], of_entries: Mapping[str, int]) -> str | None:
    """`of_entries` has the inputs that the same instructions would offer to a datapath."""
    inputs, outputs = widths(netlist, "input"), widths(netlist, "output", "inout")
    ram_width = inputs.get(READ_DATA) or outputs.get("ram_wdata") or _RAM_WIDTHS[0]
    if ram_width not in _RAM_WIDTHS:
        return f"has {ram_width} bits of data in its RAM port, which takes one to four words"
    read = {bit for cell in netlist["cells"].values() for bit in pins(cell, "input")}
    read |= {bit for name in outputs for bit in netlist["ports"][name]["bits"]}
    for name in _FOREIGN_INPUTS:
        if inputs.pop(name, None) and not read.isdisjoint(netlist["ports"][name]["bits"]):
            return f"reads `{name}`, but the SoC has no such memory. A unit reaches RAM through `{READ_DATA}`"
    outputs = {name: width for name, width in outputs.items() if name not in _IGNORED_OUTPUTS}

    needed_inputs, needed_outputs = _needed(rows, ram_width)
    offered = {name: width for name, width in of_entries.items() if name not in ("rs1", "rs2")}
    offered |= {"reset": 1, "rst": 1, "rsp_ready": 1, SOURCES["rs1"]: 32, SOURCES["rs2"]: 32}
    offered[FUNCTION] = min(inputs.get(FUNCTION, _FUNCTION_BITS), _FUNCTION_BITS)
    taken = {"busy": 1, _RESULT: 32} | ({"ram_busy": 1} if "ram_valid" in needed_outputs else {})
    fault = _mismatch("input", inputs, needed_inputs, offered) or _mismatch(
        "output", outputs, needed_outputs, taken
    )
    unstated = [row.name for row in rows if not (row.states_function or row.resets_unit)]
    if not fault and FUNCTION in inputs and unstated:
        return f"reads `{FUNCTION}`, so the entry of {unstated[0]} must state its `function`"
    return fault


def _needed(rows: Sequence[Instruction], ram_width: int) -> tuple[dict[str, int], dict[str, int]]:
    """The inputs and the outputs without which these instructions cannot work."""
    inputs, outputs = {"cmd_valid": 1}, {"cmd_ready": 1, "rsp_valid": 1}
    for row in rows:
        if "rd" in row.operands:
            outputs[_RESULT] = 32
        if row.definition.memory:
            outputs |= {"ram_valid": 1, "ram_address": 32}
        if row.definition.memory == "load" or row.definition.in_place:
            inputs[READ_DATA] = ram_width
        if row.definition.memory == "store":
            outputs |= {"ram_wdata": ram_width, "ram_mask": ram_width // 8}
    return inputs, outputs


def _mismatch(
    direction: str, found: Mapping[str, int], needed: Mapping[str, int], optional: Mapping[str, int]
) -> str | None:
    allowed = {**needed, **optional}
    for name, width in found.items():
        if name not in allowed and name.startswith("ram_"):
            return (
                f"has an {direction} `{name}`, which no instruction needs. State their `memory` and `bytes`"
            )
        if name not in allowed:
            return f"has an {direction} `{name}`, but a unit can have only {', '.join(allowed)}"
        if width != allowed[name]:
            return f"has {width} bits in its {direction} `{name}`, which must have {allowed[name]}"
    lacking = [name for name in needed if name not in found]
    return f"lacks the {direction} `{lacking[0]}`, which its instructions need" if lacking else None
