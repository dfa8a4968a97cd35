"""The instruction table, with each form of an instruction as a row of its own."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from vexsaber.extensions import PROJECT, Extension
from vexsaber.isa.schema import Csr, Definition, Group, Operand, reset_of


@dataclass(frozen=True, eq=False)
class Instruction:
    name: str
    definition: Definition
    operands: Mapping[str, Operand]
    lane_bits: int | None
    match: int
    mask: int
    may_hide_state: bool = False  # its plugin may keep state that no entry names
    unit: str | None = None  # its group, if that is a Verilog unit
    states_function: bool = True  # or else the table chose it, and may choose another beside other extensions
    plain: "Instruction | None" = None  # if it is paired: the one whose work it does twice
    moved: Mapping[str, str] = field(default_factory=dict)  # operands that have the field of another

    @property
    def stem(self) -> str:
        """The mnemonic without its suffix."""
        return self.name.partition(".")[0]

    @property
    def resets_unit(self) -> bool:
        return self.unit is not None and self.name == reset_of(self.unit)

    @property
    def paired_name(self) -> str:
        """That of its paired form."""
        return f"{self.name}p" if "." in self.name else f"{self.name}.p"

    @property
    def fields(self) -> list[str]:
        """The entry in `[operands]` behind each of its operands."""
        return [self.moved.get(name, name) for name in self.operands]

    @property
    def count_operand(self) -> str | None:
        """The operand that says for how many cycles it moves data, if there is one. It multiplies `bytes`."""
        # These yield with their groups, so an extension may have operands of its own with their names.
        yielding = ("lanes", "rows", "count26") if self.definition.pipe == "keccak" else ()
        return next((name for name in ("count", "steps", *yielding) if name in self.operands), None)

    def encode(self, *values: int) -> int:
        """The word for these operands, given in assembly order."""
        word = self.match
        for (name, operand), value in zip(self.operands.items(), values, strict=True):
            if value not in operand.values:
                raise ValueError(f"{self.name}: {name} cannot be {value}")
            word |= operand.encode(value)
        return word

    def overlaps(self, other: "Instruction") -> bool:
        """Whether some word is both."""
        return ((self.match ^ other.match) & self.mask & other.mask) == 0

    def is_case_of(self, other: "Instruction") -> bool:
        """Whether its entry says so, and all its words are indeed the other's."""
        is_narrower = (self.mask & other.mask) == other.mask != self.mask
        return self.definition.case_of == other.name and is_narrower and self.overlaps(other)


@dataclass(frozen=True, eq=False)
class Isa:
    groups: Mapping[str, Group]
    csrs: Mapping[str, Csr]
    operands: Mapping[str, Operand]
    instructions: Mapping[str, Instruction]
    parameters: Mapping[str, int] = field(default_factory=dict)  # the value of each, by GROUP.NAME
    # The folder that defines each entry, by section and name. Instructions are there by row.
    origins: Mapping[tuple[str, str], Extension] = field(default_factory=dict)
    # Our groups that an extension has pushed out of the table, each with the reason. It may have their names.
    displaced: Mapping[str, str] = field(default_factory=dict)

    def origin(self, row: Instruction) -> Extension:
        return self.origins["instructions", row.name]

    def parameters_of(self, folder: Extension) -> dict[str, int]:
        """By their own names, as that folder's Verilog, models and generators ask for them."""
        return {
            name: self.parameters[f"{group}.{name}"]
            for group, entry in self.groups.items()
            for name in entry.parameters
            if self.origins["groups", group] == folder
        }

    @property
    def units(self) -> list[str]:
        """The groups that are Verilog units."""
        return [name for name, group in self.groups.items() if group.module]

    def resetting(self, unit: str) -> list[int]:
        """The words that empty a Verilog unit. They change no register of the core."""
        rows = [self.instructions[name] for name in (reset_of(unit), self.groups[unit].clear) if name]
        return [row.match for row in rows]

    def paired(self, row: Instruction) -> Instruction | None:
        """The paired form of a plain instruction, if it has one."""
        return self.instructions.get(row.paired_name) if row.definition.pairing else None

    @property
    def twin_csrs(self) -> dict[str, str]:
        """The twin of each register that has one."""
        return {csr.twin_of: name for name, csr in self.csrs.items() if csr.twin_of}

    @property
    def extension_groups(self) -> list[str]:
        return [name for name in self.groups if self.origins["groups", name] != PROJECT]

    @property
    def ratified_groups(self) -> list[str]:
        return [name for name, group in self.groups.items() if group.ratified]

    def operands_only_of(self, groups: Collection[str]) -> set[str]:
        """Those that no instruction of another group has."""
        rows = self.instructions.values()
        others = (row for row in rows if not all(name in groups for name in row.definition.groups))
        return {name for row in rows for name in row.fields} - {name for row in others for name in row.fields}

    def is_ratified(self, row: Instruction) -> bool:
        """Whether it belongs to ratified groups only, and so is left to the assembler."""
        return all(self.groups[name].ratified for name in row.definition.groups)

    def needed(self, group: str) -> frozenset[str]:
        """`group`, and all that it needs, directly or not."""
        chain = [group]
        while (further := self.groups[chain[-1]].needs) and further not in chain:
            chain.append(further)
        return frozenset(chain)
