"""Derive from the SoC's Verilog one that simulates faster, with the same events in the same cycles."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import Any

from vexsaber.build import scala
from vexsaber.build.shortcuts import arrays, statements
from vexsaber.build.shortcuts.decoding import with_decoding_remembered
from vexsaber.build.shortcuts.guards import Rules, with_guards
from vexsaber.soc import Soc
from vexsaber.support.cache import cached, digest
from vexsaber.support.paths import RTL

TABLES = RTL / "sim" / "shortcuts.toml"

_MODULE = re.compile(r"^module (\w+) \(\n.*?^endmodule", re.MULTILINE | re.DOTALL)
_INSTANCE = re.compile(r"^  (?:\(\*.*\*\) )?(\w+) (\w+) \($", re.MULTILINE)

# A dump of the state must show what the real flip-flops hold, so with `+states` nothing is left out.
# Neither `reset` nor `bus_error` reaches logic directly, as Verilator would then compile that logic twice.
# The harness never changes `bus_error`.
_COMPUTES_ALL = "Soc.computes_all"
_TOP_LEVEL = """\
  reg computes_all = 1'b1, dumps_states, bus_fails;
  initial dumps_states = $test$plusargs("states=") != 0;
  always @(posedge clk) computes_all <= reset || dumps_states;
  always @(posedge clk) bus_fails <= bus_error;
"""


@dataclass(frozen=True)
class Table:
    """The head of shortcuts.toml explains the fields."""

    registers: Rules = field(default_factory=dict)
    wires: Rules = field(default_factory=dict)
    flags: Rules = field(default_factory=dict)
    word: str | None = None
    requires: str = "Soc"
    extended_by: list[str] = field(default_factory=list)
    exact: bool | Mapping[str, Rules] = False

    def keeping_state(self) -> "Table":
        if self.exact is True:
            return self
        rules = self.exact or {}
        return Table(rules.get("registers", {}), rules.get("wires", {}), rules.get("flags", {}), self.word)


def with_shortcuts(verilog: Path, soc: Soc, *, keeps_state: bool = False) -> Path:
    """`verilog` is the SoC's, as `elaborate` gives it.

    With `keeps_state`, every flip-flop that is synthesized and the RAM's ports keep their true values.
    """
    extended_by = set(_extensions_hardware(soc))

    def write(folder: Path) -> None:
        text = _rewritten(verilog.read_text(encoding="utf-8"), extended_by, keeps_state)
        (folder / verilog.name).write_text(text, encoding="utf-8")

    inputs = verilog, extended_by, keeps_state, TABLES, Path(__file__).parent
    return cached("verilog", inputs, write) / verilog.name


def are_valid() -> bool:
    """After an edit of the SpinalHDL a condition may be wrong, and would hide the edit without a sign."""
    return bool(_content()["tested_on"] == digest(scala.inputs()))


def tables() -> dict[str, Table]:
    """By the instance's path."""
    return {path: Table(**table) for path, table in _content().items() if path != "tested_on"}


def _content() -> dict[str, Any]:
    return tomllib.loads(TABLES.read_text(encoding="utf-8"))


def instances(verilog: str) -> dict[str, str]:
    """The text of each one's module, by its path. An extension's module may have taken the name of ours."""
    return dict(_below("Soc", "Soc", {module[1]: module[0] for module in _MODULE.finditer(verilog)}))


def _below(path: str, name: str, modules: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    yield path, modules[name]
    for module, instance in _INSTANCE.findall(modules[name]):
        if module in modules.keys() - {name}:
            yield from _below(f"{path}.{instance}", module, modules)


def _extensions_hardware(soc: Soc) -> Iterator[str]:
    if any(folder.plugins() for folder in soc.folders):
        yield "plugins"
    if any(
        "module" in row and row["pipe"] != "scalar" for row in soc.elaboration(trace=True)["instructions"]
    ):
        yield "datapaths"


def _rewritten(verilog: str, extended_by: Set[str], keeps_state: bool) -> str:
    modules = instances(verilog)
    for path, table in tables().items():
        if {path, table.requires} <= modules.keys() and extended_by.isdisjoint(table.extended_by):
            rules = table.keeping_state() if keeps_state else table
            verilog = verilog.replace(modules[path], _with_table(modules[path], rules), 1)
    top, ram = itemgetter("Soc", "Soc.ram_1")(instances(verilog))
    return verilog.replace(top, _with_switches(top), 1).replace(ram, arrays.with_lanes_as_words(ram), 1)


def _with_table(module: str, table: Table) -> str:
    if table.word:
        module = with_decoding_remembered(module, table.word)
    return with_guards(module, _COMPUTES_ALL, table.registers, table.wires, table.flags)


def _with_switches(top: str) -> str:
    return statements.appended(top.replace("? bus_error :", "? bus_fails :"), _TOP_LEVEL)
