"""Elaborate the SpinalHDL into Verilog."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from vexsaber import toolchain
from vexsaber.build import scala
from vexsaber.cache import cached
from vexsaber.steps import run_step


def elaborate(config: Mapping[str, object], top: str = "Soc") -> Path:
    """Return `<top>.v` for a configuration such as `soc.elaboration(trace=False)`."""
    text = json.dumps({**config, "top": top}, sort_keys=True)

    def generate(folder: Path) -> None:
        (folder / "config.json").write_text(text)
        java = [str(toolchain.tool("java")), *scala.QUICK_JVM, "-Xss16m", "-cp", scala.classpath()]
        run_step(f"Elaborating {top}", [*java, "vexsaber.Generate", "config.json", "."], cwd=folder)

    return cached("verilog", (scala.inputs(), text), generate) / f"{top}.v"


def with_preloading(verilog: Path) -> str:
    """The same design, whose RAM starts with lane_N.hex if VEXSABER_PRELOAD is defined.

    Lane N holds the bytes whose address is N modulo 16.
    """
    reads = "".join(f'  initial $readmemh("lane_{lane}.hex", lane_{lane});\n' for lane in range(16))
    ram = re.compile(r"^module Ram .*?^(?=endmodule)", re.MULTILINE | re.DOTALL)
    return ram.sub(lambda body: f"{body[0]}`ifdef VEXSABER_PRELOAD\n{reads}`endif\n", verilog.read_text())
