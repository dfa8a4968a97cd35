"""Verilator's line and toggle counts, summed over simulations, for our RTL and an extension's."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from vexsaber.support import files
from vexsaber.tools import toolchain
from vexsaber.verification.mutants import OUR_PLUGINS

# A record is `C 'FIELDS' COUNT`. Each field is \1, its key, \2 and its value.
_RECORD = re.compile(r"^C '(.*)' (\d+)$", re.MULTILINE)
_FIELD = re.compile("\x01([^\x02]+)\x02([^\x01]*)")
_FILE, _LINE, _PAGE, _INSTANCE = "f", "l", "page", "h"

_CORE = "VexRiscv"
_SPINAL_LIBRARY = re.compile(r"(StreamFifo\w*|UartCtrl(Rx|Tx)?|BufferCC)(_\d+)?")

_Fields = tuple[tuple[str, str], ...]  # of a record, which name a point


@dataclass
class Tally:
    hit: int = 0
    total: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.hit + other.hit, self.total + other.total)


class RtlCoverage:
    """A point of a module counts as hit if any instance hit it, in any simulation."""

    def __init__(self) -> None:
        self._counts: Counter[_Fields] = Counter()
        self._sources: dict[str, list[str]] = {}  # the lines of each Verilog file

    def add(self, counts: Path, verilog: Path) -> None:
        if verilog.name not in self._sources:
            self._sources[verilog.name] = verilog.read_text(encoding="utf-8").split("\n")
        for text, count in _RECORD.findall(counts.read_text(encoding="utf-8")):
            fields = dict(_FIELD.findall(text))
            if part := self._part(fields):
                self._counts[tuple((fields | {_INSTANCE: part}).items())] += int(count)

    def _part(self, fields: dict[str, str]) -> str | None:
        """The module of a point, or None if it is not ours. In the core, that is what our plugins named."""
        module = fields[_PAGE].partition("/")[2]
        if module == _CORE:
            line = self._sources[fields[_FILE]][int(fields[_LINE]) - 1]
            return f"{_CORE}_our_plugins" if OUR_PLUGINS.search(line) else None
        return None if _SPINAL_LIBRARY.fullmatch(module) else module

    def by_module(self) -> dict[str, dict[str, Tally]]:
        """For each module, its tallies of `line` and `toggle`. The arms of a branch are line points."""
        modules: dict[str, dict[str, Tally]] = defaultdict(lambda: {"line": Tally(), "toggle": Tally()})
        for point, count in self._counts.items():
            fields = dict(point)
            tally = modules[fields[_INSTANCE]]["toggle" if "toggle" in fields[_PAGE] else "line"]
            tally.hit += count > 0
            tally.total += 1
        return dict(sorted(modules.items()))

    def write(self, folder: Path) -> None:
        """Leave the counts in Verilator's format, the Verilog, and a copy with the counts in its margin."""
        records = ["# SystemC::Coverage-3"]
        for point, count in self._counts.items():
            text = "".join(f"\x01{key}\x02{value}" for key, value in point)
            records.append(f"C '{text}' {count}")
        files.write_atomically(folder / "coverage.dat", "\n".join(records) + "\n")
        for name, lines in self._sources.items():
            files.write_atomically(folder / name, "\n".join(lines))
        options = ["--annotate", "annotated", "--annotate-all", "--annotate-min", "1", "coverage.dat"]
        toolchain.run("Annotating the Verilog", "verilator_coverage_bin_dbg", *options, cwd=folder)
