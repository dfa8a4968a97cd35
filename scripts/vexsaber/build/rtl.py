"""Elaborate the SpinalHDL into Verilog."""

import json
import re
from pathlib import Path

from vexsaber.build import datapaths, scala
from vexsaber.isa import table
from vexsaber.soc import Elaboration
from vexsaber.support.cache import cached
from vexsaber.support.errors import InputError
from vexsaber.support.steps import StepError, run_step
from vexsaber.tools import maven, toolchain

# How Generate.scala reports an entry of isa.toml that the RTL cannot build.
_REFUSAL = re.compile(r"^error: (.*)", re.MULTILINE)


def elaborate(config: Elaboration, top: str = "Soc") -> Path:
    """Return `<top>.v` for a configuration such as `soc.elaboration(trace=False)`.

    The one file holds the whole design, with any modules that were written in Verilog at its end.
    """
    isa = table.load(config.path)
    folders = list(dict.fromkeys(isa.origins["groups", group] for group in config["groups"]))
    for folder in folders:
        folder.require_unedited(only_rtl=True)
    written = datapaths.read(isa, folders, [row["name"] for row in config["instructions"] if "module" in row])
    modules = {"modules": written.inputs} if written.inputs else {}
    text = json.dumps({**config, **modules, "top": top}, sort_keys=True)

    def generate(folder: Path) -> None:
        (folder / "config.json").write_text(text)
        java = [str(toolchain.tool("java")), *maven.QUICK_JVM, "-Xss16m", "-cp", scala.classpath(folders)]
        try:
            run_step(f"Elaborating {top}", [*java, "vexsaber.Generate", "config.json", "."], cwd=folder)
        except StepError as error:
            if refusal := _REFUSAL.search(error.output):
                raise InputError(refusal[1]) from error
            raise
        written.append_to(folder / f"{top}.v")

    return cached("verilog", (scala.inputs(), text, written.text), generate) / f"{top}.v"
