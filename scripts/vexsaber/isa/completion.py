"""Fill in what an `isa.toml` leaves to us: the values of its parameters, and what its Verilog units imply."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vexsaber.isa.schema import Document, Group, reset_of
from vexsaber.support.errors import InputError
from vexsaber.support.files import read_text

_PARAMETRIC_KEYS = ("latency", "hold", "bytes")  # whose value may be the name of a parameter
# To the core and the compilers, a Verilog unit's instruction is a scalar one that may wait before it issues.
_IN_A_UNIT = {"pipe": "scalar", "latency": 1}

# The parameters that do not have their defaults, each as GROUP.NAME with its value.
Choices = frozenset[tuple[str, int]]


def parameter_values(groups: Mapping[str, Group], choices: Choices) -> dict[str, int]:
    """The value of each, by GROUP.NAME."""
    defaults = {
        f"{group}.{name}": parameter.default
        for group, entry in groups.items()
        for name, parameter in entry.parameters.items()
    }
    return defaults | {key: value for key, value in choices if key in defaults}


def completed(file: Path, choices: Choices) -> dict[str, Any]:
    """The file's content, for `Document` to validate."""
    written = tomllib.loads(read_text(file))
    groups = Document.model_validate({"groups": written.get("groups", {})}).groups
    values = {key.partition(".")[2]: value for key, value in parameter_values(groups, choices).items()}
    units = [name for name, group in groups.items() if group.module]
    if not isinstance(instructions := written.get("instructions", {}), dict):
        return written

    def filled(entry: dict[str, Any]) -> dict[str, Any]:
        named = [key for key in _PARAMETRIC_KEYS if isinstance(entry.get(key), str) and entry[key] in values]
        is_in_unit = any(entry.get("group") in (unit, [unit]) for unit in units)
        return (_IN_A_UNIT if is_in_unit else {}) | entry | {key: values[entry[key]] for key in named}

    for unit in units:
        summary = "Resets the unit, once it has left the RAM's port."
        reset = {"group": unit, "format": "user", "operands": [], "summary": summary}
        if instructions.setdefault(reset_of(unit), reset) is not reset:
            raise InputError(f"{file}: instructions.{reset_of(unit)}: the unit {unit} has that one by itself")
    entries = {name: filled(each) if isinstance(each, dict) else each for name, each in instructions.items()}
    return written | {"instructions": entries}
