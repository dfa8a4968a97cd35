"""SoC configurations: the rungs of the ladder, their overrides and the memory map."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from vexsaber.errors import InputError
from vexsaber.isa import table

RAM_BASE = 0x8000_0000
RAM_BYTES = 192 * 1024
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


@dataclass(frozen=True)
class Soc:
    """A set of instruction groups; `beats` and `overlap` matter only with a vector unit."""

    name: str
    groups: frozenset[str]
    beats: int = 2
    overlap: bool = True

    def has(self, *groups: str) -> bool:
        return self.groups.issuperset(groups)

    @property
    def settings(self) -> str:
        """The overrides that lead from the rung to this SoC."""
        rung = RUNGS.get(self.name, RUNGS["base"])
        changes = [
            f"{group}={'on' if self.has(group) else 'off'}" for group in sorted(self.groups ^ rung.groups)
        ]
        if self.has("helium"):
            changes += [f"beats={self.beats}"] * (self.beats != rung.beats) + ["overlap=off"] * (
                not self.overlap
            )
        return ",".join(changes)

    @property
    def label(self) -> str:
        return f"{self.name} ({self.settings})" if self.settings else self.name

    @property
    def description(self) -> str:
        unit = [f"beats={self.beats}", f"overlap={'on' if self.overlap else 'off'}"] * self.has("helium")
        return " ".join(["rv32im", *sorted(self.groups), *unit])

    @property
    def vector_unit(self) -> "Soc":
        """Only what a vector kernel depends on, so that SoCs with equal units share their kernels."""
        groups = table.load().groups
        kept = frozenset(name for name in self.groups if "helium" in (name, groups[name].needs))
        return Soc("vector", kept, self.beats, self.overlap) if kept else Soc("vector", kept)

    @property
    def features(self) -> int:
        """The value of the `features` register."""
        word = sum(1 << table.load().groups[group].bit for group in self.groups)
        if self.has("helium"):
            word |= self.beats << _BEATS_SHIFT | self.overlap << _OVERLAP_SHIFT
        return word

    @classmethod
    def from_features(cls, word: int) -> "Soc":
        """The SoC that reports `word`, named after the nearest rung."""
        groups = table.load().groups
        present = frozenset(name for name in groups if word >> groups[name].bit & 1)
        nearest = min(RUNGS.values(), key=lambda rung: len(rung.groups ^ present))
        if "helium" not in present:
            return cls(nearest.name, present)
        return cls(nearest.name, present, word >> _BEATS_SHIFT & 7, bool(word >> _OVERLAP_SHIFT & 1))

    def with_settings(self, settings: Iterable[str]) -> "Soc":
        """Apply `--set` overrides, in order."""
        soc = self
        for setting in settings:
            key, _, value = (part.strip().lower() for part in setting.partition("="))
            soc = soc._with_setting(key, value)
        return soc

    def _with_setting(self, key: str, value: str) -> "Soc":
        groups = table.load().groups
        if key not in ("beats", "overlap", *groups):
            raise InputError(f"unknown setting {key!r}; choose from beats, overlap, {', '.join(groups)}")
        choices = ("1", "2", "4") if key == "beats" else ("on", "off")
        if value not in choices:
            raise InputError(f"{key} cannot be {value!r}; write {key}={'|'.join(choices)}")
        if key == "beats":
            return replace(self, beats=int(value))
        if key == "overlap":
            return replace(self, overlap=value == "on")
        # A group brings in the one it needs, and takes out those that need it.
        if value == "on":
            return replace(self, groups=self.groups | {key, groups[key].needs or key})
        kept = frozenset(name for name in self.groups if key not in (name, groups[name].needs))
        return replace(self, groups=kept)

    def elaboration(self, *, trace: bool) -> dict[str, Any]:
        """What the Scala generator reads. Equal hardware gives an equal value."""
        isa = table.load()
        vector = self.has("helium")
        return {
            "groups": sorted(self.groups),
            "beats": self.beats if vector else 0,
            "overlap": self.overlap and vector,
            "trace": trace,
            "features": self.features,
            "map": MEMORY_MAP,
            "csrs": {
                name: csr.address
                for name, csr in isa.csrs.items()
                if not csr.groups or self.groups.intersection(csr.groups)
            },
            "operands": {
                name: operand.model_dump(mode="json", exclude_none=True)
                for name, operand in isa.operands.items()
            },
            "instructions": [
                {
                    **row.definition.model_dump(mode="json", exclude={"summary"}, exclude_none=True),
                    "name": row.name,
                    "operands": list(row.operands),
                    "match": row.match,
                    "mask": row.mask,
                }
                for row in isa.instructions.values()
                if self.has(row.definition.group)
            ],
        }


_SCALAR = frozenset({"logic", "packed", "modmul"})
_VECTOR = _SCALAR | {"helium", "butterfly", "bitfield", "binomial", "compact"}

RUNGS = {
    soc.name: soc
    for soc in (
        Soc("base", frozenset()),
        Soc("scalar", _SCALAR),
        Soc("vector", _VECTOR),
        Soc("full", _VECTOR | {"keccak"}),
    )
}
