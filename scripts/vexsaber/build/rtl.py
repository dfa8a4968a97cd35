"""Elaborate the SpinalHDL into Verilog."""

import json
import re
import shutil
from pathlib import Path

from vexsaber.build import datapaths, scala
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
    isa = config.isa
    folders = list(dict.fromkeys(isa.origins["groups", group] for group in config["groups"]))
    for folder in folders:
        folder.require_unedited(only_rtl=True)
    written = datapaths.read(isa, folders, [row["name"] for row in config["instructions"]])
    modules = {"modules": written.interfaces} if written.inputs else {}
    # SpinalHDL sees only a module's ports, so an edit inside one costs no elaboration.
    seen = {key: value for key, value in config.items() if key != "rtl"}
    text = json.dumps({**seen, **modules, "top": top}, sort_keys=True)

    def generate(folder: Path) -> None:
        (folder / "config.json").write_text(text)
        java = [str(toolchain.tool("java")), *maven.QUICK_JVM, "-Xss16m", "-cp", scala.classpath(folders)]
        try:
            run_step(f"Elaborating {top}", [*java, "vexsaber.Generate", "config.json", "."], cwd=folder)
        except StepError as error:
            if refusal := _REFUSAL.search(error.output):
                raise InputError(refusal[1]) from error
            raise

    plugins = sorted(folder.rtl_digest for folder in folders if folder.plugins())
    generated = cached("verilog", (scala.inputs(), text, plugins), generate)

    def join(folder: Path) -> None:
        shutil.copytree(generated, folder, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
        written.append_to(folder / f"{top}.v")

    return (
        cached("verilog", (generated.name, written.text), join) if written.text else generated
    ) / f"{top}.v"
