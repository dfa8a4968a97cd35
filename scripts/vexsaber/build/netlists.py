"""Have Yosys read an extension's Verilog, with the values of its parameters."""

import json
import re
import shutil
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vexsaber.extensions import Extension
from vexsaber.support.cache import cached
from vexsaber.support.files import read_text
from vexsaber.support.steps import StepError
from vexsaber.tools import toolchain

Netlist = Mapping[str, Any]  # one module of Yosys's JSON
Bit = int | str  # a wire's number, or the constant "0", "1" or "x"
Settings = Mapping[str, Mapping[str, int]]  # values for each module's parameters

_INCLUDE = re.compile(r'^\s*`include\s+"(?:\./)?([^"]+)"', re.MULTILINE)
# Attributes such as `keep` must reach synthesis, but those that name a file and line are only clutter.
_WITHOUT_PLACES = "attrmap -remove src; attrmap -modattr -remove src"
_FLATTEN = "setattr -unset keep_hierarchy; setattr -mod -unset keep_hierarchy; flatten"


@dataclass(frozen=True)
class Parsed:
    text: str  # plain Verilog that needs no other file
    netlists: Mapping[str, Netlist]  # of the modules that were asked for, flattened
    settings: Settings  # what an instance of each must still be given


def parse(folder: Extension, modules: Collection[str], values: Mapping[str, int], passes: str) -> Parsed:
    """A module gets each of `values` that it declares, in either case. `passes` shape the netlists."""
    settings = _settings(folder, modules, values) if values else {}
    changes = [
        f"chparam -set {name} 32'sd{value} {module}"
        for module, own in settings.items()
        for name, value in own.items()
    ]
    script = "; ".join([*changes, "hierarchy -check; proc; opt_clean", _WITHOUT_PLACES])
    script += f"; write_verilog ../modules.v; {_FLATTEN}; {passes}; write_json ../netlist.json"
    out = _read(folder, script)
    netlists = json.loads((out / "netlist.json").read_bytes())["modules"]
    # Every flow reads plain Verilog, so it can stay as written, and waveforms keep its names.
    is_plain = (out / "written.v").exists()
    return Parsed(
        (out / ("written.v" if is_plain else "modules.v")).read_text(encoding="utf-8"),
        {module: netlists[module] for module in modules if module in netlists},
        settings if is_plain else {},
    )


def _settings(folder: Extension, modules: Collection[str], values: Mapping[str, int]) -> Settings:
    out = _read(folder, "blackbox; write_json ../netlist.json")
    return {
        module: {
            name: values[name.lower()]
            for name in netlist.get("parameter_default_values", ())
            if name.lower() in values
        }
        for module, netlist in json.loads((out / "netlist.json").read_bytes())["modules"].items()
        if module in modules
    }


def _read(folder: Extension, script: str) -> Path:
    """A folder with what the script writes, and with written.v if the files are plain Verilog."""
    title = f"Reading the Verilog in {folder.root / 'rtl'}"

    def build(out: Path) -> None:
        work = shutil.copytree(folder.root / "rtl", out / "rtl", ignore=shutil.ignore_patterns(".*"))
        texts = {file.name: read_text(file) for file in folder.verilog()}
        for name, text in texts.items():  # neither tool takes a byte-order mark
            (work / name).write_text(text, encoding="utf-8")
        included = {name for text in texts.values() for name in _INCLUDE.findall(text)}
        paths = [f"./{name}" for name in texts if name not in included]

        def run_yosys(frontend: str) -> StepError | None:
            try:
                toolchain.run(title, "yosys", "-q", "-f", frontend, "-p", script, *paths, cwd=work)
            except StepError as error:
                return error
            return None

        has_system_verilog = any(name.lower().endswith(".sv") for name in texts)
        error = run_yosys("verilog -sv" if has_system_verilog else "verilog")
        if not (error or has_system_verilog):
            expand = "-E", "-P", "--pp-comments", "--no-std", "--quiet", "-DSYNTHESIS"
            text = toolchain.run(title, "verilator_bin", *expand, *paths, cwd=work)
            (out / "written.v").write_text(text, encoding="utf-8")
        # CFU-Playground reads a .v file as SystemVerilog too.
        elif error and (has_system_verilog or run_yosys("verilog -sv")):
            raise error
        shutil.rmtree(work)

    return cached("datapaths", (folder.rtl_digest, script, Path(__file__), toolchain.PINNED), build)


def widths(netlist: Netlist, *directions: str) -> dict[str, int]:
    ports = netlist["ports"]
    return {name: len(port["bits"]) for name, port in ports.items() if port["direction"] in directions}


def pins(cell: Mapping[str, Any], direction: str) -> list[Bit]:
    """The bits at all of a cell's ports of the direction "input" or "output"."""
    connections = cell["connections"].items()
    return [bit for pin, bits in connections if cell["port_directions"][pin] == direction for bit in bits]
