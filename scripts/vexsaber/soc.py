"""SoC configurations: the rungs of the ladder, their overrides and the memory map."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from vexsaber.extensions import NO_EXTENSIONS, PROJECT, Extension, SearchPath, identifier
from vexsaber.isa import pipeline, rv32im, table
from vexsaber.isa.schema import PAIRED, SHARES, VECTOR_REGISTERS, Csr, Parameter, reset_of
from vexsaber.support.cache import digest
from vexsaber.support.errors import InputError

RAM_BASE = 0x8000_0000
RAM_BYTES = 192 * 1024  # unless `--set ram` says otherwise
RAM_GRAIN = 16 * 1024  # see Ram.scala
RAM_SIZES = range(RAM_GRAIN, 4096 * 1024 + 1, RAM_GRAIN)
ROM_BASE = 0x0001_0000
ROM_BYTES = 2 * 1024

MEMORY_MAP = {
    "RAM_BASE": RAM_BASE,
    "RAM_BYTES": RAM_BYTES,
    "ROM_BASE": ROM_BASE,
    "ROM_BYTES": ROM_BYTES,
    "UART_DATA": 0xF000_0000,
    "UART_READY": 0xF000_0004,
    "TIMER": 0xF000_0008,
    "PINS": 0xF000_000C,
    "PLATFORM": 0xF000_0010,
    "BUS_BASE": 0xF001_0000,
}

_BEATS_SHIFT = 24
_OVERLAP_SHIFT = 27
_TAPS_SHIFT = 28
# Three bits hold the taps over 8, so the largest number stands for 64.
_TAPS_CODES = {8: 1, 16: 2, 32: 4, 64: 7}
_PAIRED_BEATS = 4
# The settings that are numbers, with their choices.
_NUMBERS = {"beats": ("1", "2", "4"), "taps": tuple(map(str, _TAPS_CODES))}
# The keys of an instruction's entry that the RTL does not read.
_NOT_HARDWARE = {"summary", "in_parts", "groups", "case_of", "pairing"}


class Elaboration(dict[str, Any]):
    """What the Scala generator reads. `isa` leads to the extensions' RTL, and is no part of the value."""

    def __init__(self, config: Mapping[str, Any], isa: table.Isa) -> None:
        super().__init__(config)
        self.isa = isa


@dataclass(frozen=True)
class Soc:
    """A set of instruction groups, and the search path that defines them.

    `beats` and `overlap` matter only with a vector unit, and `taps` only with a Toeplitz unit.
    """

    name: str
    groups: frozenset[str]
    beats: int = 2
    overlap: bool = True
    taps: int = 16
    ram_bytes: int = RAM_BYTES
    path: SearchPath = NO_EXTENSIONS  # also where its models, headers and implementations are found
    choices: table.Choices = frozenset()  # the parameters of its groups that do not have their defaults

    @property
    def isa(self) -> table.Isa:
        """The table of its path, which also has the groups that are off."""
        return table.load(self.path, self.choices)

    def has(self, *groups: str) -> bool:
        return self.groups.issuperset(groups)

    def has_ours(self, group: str) -> bool:
        """`has`, for a group that yields: an extension's group of that name does not count."""
        return group in self.groups and group not in self.isa.displaced

    @property
    def paired(self) -> bool:
        """Whether its vector registers have twins."""
        return self.has_ours(PAIRED)

    @property
    def vector_registers(self) -> int:
        """With the twins."""
        return VECTOR_REGISTERS * (2 if self.paired else 1)

    @property
    def units(self) -> list[str]:
        """Its groups that are Verilog units."""
        return [name for name in self.isa.units if name in self.groups]

    @property
    def parameters(self) -> dict[str, int]:
        """The value of each parameter of its groups, by GROUP.NAME."""
        return {key: value for key, value in self.isa.parameters.items() if self.has(_group_of(key))}

    def variants(self) -> Iterator["Soc"]:
        """It, with each combination of values for its parameters."""
        axes = [[f"{key}={value}" for value in self._parameter(key).values] for key in self.parameters]
        return map(self.with_settings, product(*axes))

    def _parameter(self, key: str) -> Parameter:
        group, _, name = key.partition(".")
        return self.isa.groups[group].parameters[name]

    def implements(self, row: table.Instruction) -> bool:
        if row.plain and not self.paired:
            return False
        has_group = not self.groups.isdisjoint(row.definition.groups)
        return row.definition.group == rv32im.GROUP or has_group or self._covers(row)

    def _covers(self, row: table.Instruction) -> bool:
        """Whether it has an instruction of which `row` is only a case."""
        general = row.definition.case_of
        return general is not None and self.implements(self.isa.instructions[general])

    @property
    def instructions(self) -> list[table.Instruction]:
        """Those that it has beyond RV32IM. No word is two of them."""
        rows = self.isa.instructions.values()
        return [row for row in rows if self.implements(row) and not self._covers(row)]

    @property
    def csrs(self) -> dict[str, Csr]:
        """Its custom registers: those of its groups, and any that one of its instructions reads."""
        read = {name for row in self.instructions for name in row.definition.reads}
        return {
            name: csr
            for name, csr in self.isa.csrs.items()
            if not csr.groups or self.groups.intersection(csr.groups) or name in read
        }

    @property
    def folders(self) -> list[Extension]:
        """Those of its path whose hardware it has: the project, and each with a group that is on."""
        used = {PROJECT, *(self.isa.origins["groups", group] for group in self.groups)}
        return [folder for folder in self.path.folders if folder in used]

    @property
    def groups_digest(self) -> str:
        """Names the hardware that its groups stand for. Two extensions may give theirs one name."""
        return digest(Soc("", self.groups, path=self.path).elaboration(trace=False))

    @property
    def settings(self) -> str:
        """The overrides that lead from the rung to this SoC, and every parameter, as a default may change."""
        rung = NAMED_SOCS.get(self.name, RUNGS["base"]).on(self.path)
        changes = [
            f"{group}={'on' if self.has(group) else 'off'}" for group in sorted(self.groups ^ rung.groups)
        ]
        if self.has("helium") and self.beats != rung.beats:
            changes.append(f"beats={self.beats}")
        if self.has("helium") and not self.overlap:
            changes.append("overlap=off")
        if self.has("toeplitz") and self.taps != rung.taps:
            changes.append(f"taps={self.taps}")
        if self.ram_bytes != rung.ram_bytes:
            changes.append(f"ram={self.ram_kib}")
        return ",".join([*changes, *(f"{key}={value}" for key, value in sorted(self.parameters.items()))])

    @property
    def label(self) -> str:
        return f"{self.name} ({self.settings})" if self.settings else self.name

    @property
    def description(self) -> str:
        words = [self.march, *sorted(self.groups.difference(self.isa.ratified_groups))]
        if self.has("helium"):
            words += [f"beats={self.beats}", f"overlap={'on' if self.overlap else 'off'}"]
        if self.has("toeplitz"):
            words.append(f"taps={self.taps}")
        if self.ram_bytes != RAM_BYTES:
            words.append(f"ram={self.ram_kib}")
        return " ".join([*words, *(f"{key}={value}" for key, value in self.parameters.items())])

    @property
    def march(self) -> str:
        """What the compiler may use by itself."""
        return "_".join(["rv32im", *sorted(self.groups.intersection(self.isa.ratified_groups))])

    @property
    def defines(self) -> list[str]:
        """The macros that describe it to firmware, beyond those of vexsaber/soc.h."""
        features = [f"VX_HAS_{group.upper()}" for group in sorted(self.groups)]
        # An extension may have the name of a group that yields, so the library asks for these instead.
        features += [f"VX_OWN_{name.upper()}" for name in sorted(self.groups) if self.isa.groups[name].yields]
        features += [
            f"VX_PARAMETER_{identifier(key).upper()}={value}" for key, value in self.parameters.items()
        ]
        return features if self.ram_bytes == RAM_BYTES else [*features, f"VX_RAM_BYTES={self.ram_bytes:#x}"]

    @property
    def ram_kib(self) -> int:
        return self.ram_bytes // 1024

    @property
    def ram_end(self) -> int:
        """The first address beyond RAM."""
        return RAM_BASE + self.ram_bytes

    @property
    def memory_map(self) -> dict[str, int]:
        return MEMORY_MAP | {"RAM_BYTES": self.ram_bytes}

    @property
    def vector_unit(self) -> "Soc":
        """Only what a vector kernel depends on, so that SoCs with equal units share their kernels."""
        kept = frozenset(name for name in self.groups if "helium" in self.isa.needed(name))
        unit = Soc("vector", kept, path=self.path, choices=self._choices_of(kept))
        return replace(unit, beats=self.beats, overlap=self.overlap) if kept else unit

    def vector_unit_with(self, folder: Extension) -> "Soc":
        """`vector_unit`, and all that the SoC has of this extension."""
        unit = self.vector_unit
        groups = unit.groups | {name for name in self.groups if self.isa.origins["groups", name] == folder}
        return replace(unit, groups=groups, choices=self._choices_of(groups))

    def _choices_of(self, groups: Iterable[str]) -> table.Choices:
        return frozenset(choice for choice in self.choices if _group_of(choice[0]) in groups)

    @property
    def features(self) -> int:
        """The value of the `features` register."""
        word = sum(1 << self.isa.groups[group].bit for group in self.groups)
        if self.has("helium"):
            word |= (self.beats << _BEATS_SHIFT) | (self.overlap << _OVERLAP_SHIFT)
        if self.has("toeplitz"):
            word |= _TAPS_CODES[self.taps] << _TAPS_SHIFT
        return word

    @classmethod
    def from_features(cls, word: int, path: SearchPath) -> "Soc":
        """The SoC that reports `word`, named after the nearest rung. The word leaves out the RAM's size."""
        groups = table.load(path).groups
        present = frozenset(name for name in groups if (word >> groups[name].bit) & 1)
        soc = cls("", present, path=path)
        if soc.has("helium"):
            soc = replace(soc, beats=(word >> _BEATS_SHIFT) & 7, overlap=bool((word >> _OVERLAP_SHIFT) & 1))
        if soc.has("toeplitz"):
            taps = {code: taps for taps, code in _TAPS_CODES.items()}
            soc = replace(soc, taps=taps.get((word >> _TAPS_SHIFT) & 7, 0))
        names = [replace(soc, name=name) for name in NAMED_SOCS]
        return min(names, key=lambda named: named.settings.count("="))

    def with_settings(self, settings: Iterable[str]) -> "Soc":
        """Apply `--set` overrides, in order."""
        soc, keys = self, []
        for setting in settings:
            key, _, value = (part.strip().lower() for part in setting.partition("="))
            keys.append(identifier(key))
            soc = soc._with_setting(keys[-1], value)
        for key in soc.isa.parameters:
            # A sweep may cross a parameter with its group's `off`.
            if identifier(key) in keys and not soc.has(group := _group_of(key)) and group not in keys:
                raise InputError(f"{key} is a parameter of a group that is off; add {group}=on")
        if len(soc.units) > pipeline.MOST_UNITS:
            raise InputError(f"a SoC has room for {pipeline.MOST_UNITS} of the units {', '.join(soc.units)}")
        if soc.paired and soc.beats != _PAIRED_BEATS:
            raise InputError(f"{PAIRED} needs beats={_PAIRED_BEATS}; add that setting, or start from wide")
        return replace(soc, choices=soc._choices_of(soc.groups))

    def on(self, path: SearchPath) -> "Soc":
        """The same hardware, with the software of `path`. A rung loses the groups that yield to it."""
        moved = replace(self, path=path)
        if path == self.path or self.groups <= _VECTOR:  # none of those yields, so no table need be read
            return moved
        if self.groups <= _MASKED and self.groups.isdisjoint(self.isa.displaced):
            return replace(moved, groups=self.groups.difference(moved.isa.displaced))
        if not self.groups.issubset(moved.isa.groups) or moved.groups_digest != self.groups_digest:
            raise InputError(
                f"`{self.label}` was chosen with other extensions, or before one was edited, and those in "
                "use do not have its hardware. Choose it again with choose_soc."
            )
        return moved

    def _with_setting(self, key: str, value: str) -> "Soc":
        if key == "ram":
            return replace(self, ram_bytes=_ram_size(value))
        isa = self.isa
        if key in isa.displaced and key not in isa.groups:
            raise InputError(f"{key} cannot go with this extension: {isa.displaced[key]}")
        if key not in (*_NUMBERS, "overlap", *isa.groups):
            if parameter := next((each for each in isa.parameters if identifier(each) == key), None):
                return self._with_parameter(parameter, value)
            others = ", ".join([*isa.groups, *isa.parameters])
            raise InputError(
                f"unknown setting {key!r}; choose from beats, overlap, taps, ram, {others}. "
                "An extension's groups need --with DIR."
            )
        choices = _NUMBERS.get(key, ("on", "off"))
        if value not in choices:
            raise InputError(f"{key} cannot be {value!r}; write {key}={'|'.join(choices)}")
        if key == "beats":
            loses_twins = self.paired and int(value) != _PAIRED_BEATS
            return replace(self._with_setting(PAIRED, "off") if loses_twins else self, beats=int(value))
        if key == "taps":
            return replace(self, taps=int(value))
        if key == "overlap":
            return replace(self, overlap=value == "on")
        # A group brings in those that it needs, and takes out those that need it.
        if value == "on":
            return replace(self, groups=self.groups | isa.needed(key))
        kept = frozenset(name for name in self.groups if key not in isa.needed(name))
        return replace(self, groups=kept)

    def _with_parameter(self, key: str, value: str) -> "Soc":
        parameter = self._parameter(key)
        if value not in map(str, parameter.values):
            raise InputError(f"{key} cannot be {value!r}; write {key}={'|'.join(map(str, parameter.values))}")
        others = frozenset(choice for choice in self.choices if choice[0] != key)
        return replace(
            self, choices=others if int(value) == parameter.default else others | {(key, int(value))}
        )

    def elaboration(self, *, trace: bool) -> Elaboration:
        """Equal hardware gives an equal value."""
        isa, folders, rows = self.isa, self.folders, self.instructions
        vector = self.has("helium")
        used = {name for row in rows for name in row.fields}
        # A unit may ask for any operand of its folder, used or not. None asks for those of the
        # ratified groups or of `shares`, which would change the stamp of every SoC.
        offered = {name for name in isa.operands if isa.origins["operands", name] in folders}
        unasked = {*isa.ratified_groups, SHARES}.difference(isa.displaced)
        operands = used | (offered - isa.operands_only_of(unasked))
        config: dict[str, Any] = {
            "groups": sorted(self.groups),
            "beats": self.beats if vector else 0,
            "overlap": self.overlap and vector,
            "taps": self.taps if self.has("toeplitz") else 0,
            "trace": trace,
            "features": self.features,
            "map": self.memory_map,
            "csrs": {name: csr.address for name, csr in self.csrs.items()},
            "operands": {
                name: operand.model_dump(mode="json", exclude_none=True)
                for name, operand in isa.operands.items()
                if name in operands
            },
            "instructions": [self._elaborated(row) for row in rows],
        }
        if namesakes := sorted(self.groups.intersection(isa.displaced)):
            config["namesakes"] = namesakes
        if trace:
            config["stalls"] = {stall.name: code for code, stall in pipeline.stalls(self.units).items()}
        if self.units:
            config["units"] = [
                {"name": name, "module": isa.groups[name].module, "reset": reset_of(name)}
                for name in self.units
            ]
        if self.parameters:
            config["parameters"] = self.parameters
        # No folder's name: this value gives the stamp, which is part of the design and so moves its area.
        if own_rtl := sorted(each.rtl_digest for each in folders if each.rtl_digest):
            config["rtl"] = own_rtl
        return Elaboration(config, isa)

    def _elaborated(self, row: table.Instruction) -> dict[str, Any]:
        """The first of its groups that is on builds it."""
        group = next(name for name in row.definition.groups if self.has(name))
        return {
            "group": group,
            **row.definition.model_dump(mode="json", exclude=_NOT_HARDWARE, exclude_none=True),
            "name": row.name,
            "operands": row.fields,
            "match": row.match,
            "mask": row.mask,
            **({"ratified": True} if self.isa.groups[group].ratified else {}),
            **({"paired": True} if row.plain else {}),
        }


def _group_of(parameter: str) -> str:
    return parameter.partition(".")[0]


def _ram_size(kib: str) -> int:
    """In bytes."""
    sizes = {str(size // 1024): size for size in RAM_SIZES}
    if kib not in sizes:
        least, *_, most = sizes
        raise InputError(
            f"ram cannot be {kib!r}; write a number of KiB that is a multiple of {least}, up to {most}, "
            "such as ram=512"
        )
    return sizes[kib]


_SCALAR = frozenset({"logic", "packed", "modmul"})
_VECTOR = _SCALAR | {"helium", "butterfly", "bitfield", "binomial", "compact"}
_FULL = _VECTOR | {"keccak", "sample", "gather", "toeplitz"}
_WIDE = _FULL | {PAIRED}
_MASKED = _WIDE | {SHARES}

# The ladder, which `all` stands for. These know no extension until they are put `on` a path.
RUNGS = {
    soc.name: soc
    for soc in (
        Soc("base", frozenset()),
        Soc("scalar", _SCALAR),
        Soc("vector", _VECTOR),
        Soc("full", _FULL),
    )
}
NAMED_SOCS = {
    **RUNGS,
    "wide": Soc("wide", _WIDE, beats=4, taps=64),
    "masked": Soc("masked", _MASKED, beats=4, taps=64),
}
