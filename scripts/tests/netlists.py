"""What the tests of synthesis and of routing share."""

import shutil

import figures
from vexsaber import results
from vexsaber.build.includes import text_folder
from vexsaber.support.cache import cached
from vexsaber.tools import toolchain


def published(soc, *files):
    rows = (row for file in files for row in results.load(figures.FOLDER / f"{file}.json").results)
    return next(row for row in rows if row.soc == soc.name and isinstance(row, results.AreaRow))


def yosys(files, script):
    def build(folder):
        shutil.copytree(text_folder({**files, "run.ys": script}), folder, dirs_exist_ok=True)
        toolchain.run("Yosys", "yosys", "-q", "run.ys", cwd=folder)

    return cached("netlist-model", (files, script), build) / "out.v"
