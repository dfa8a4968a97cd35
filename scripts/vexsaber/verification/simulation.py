"""Build the simulator of a test's top level, and run one test in it."""

import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from xml.etree import ElementTree

from vexsaber.build.rtl import elaborate
from vexsaber.build.simulator import verilate_for_cocotb
from vexsaber.fpga.virtual import virtual_design
from vexsaber.soc import RUNGS, Soc
from vexsaber.support.errors import InputError
from vexsaber.verification.discovery import Test, python_environment

# What a simulation leaves in its working folder, if it was built to.
WAVES_FILE = "dump.vcd"
COUNTS_FILE = "coverage.dat"

_LOG_LINES = 20


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Outcome:
    case: str
    status: Status
    seconds: float = 0.0
    message: str = ""
    traceback: str = ""

    @property
    def place(self) -> str:
        """The last line of a test module that a failure passed through."""
        places = re.findall(r'File "([^"]*/cocotb_tests/[^"]*)", line (\d+)', self.traceback)
        return "At {}:{}".format(*places[-1]) if places else ""


@dataclass(frozen=True)
class Model:
    program: Path
    verilog: Path
    waves: bool
    counts: bool  # whether it counts lines and toggles


def build_model(soc: Soc, top: str, *, waves: bool, coverage: bool) -> Model:
    """A unit is taken from the Verilog that it is a part of, so the bench sees what is built."""
    if top == "SerialLink":  # it is the same for every SoC
        verilog = virtual_design(RUNGS["base"]).verilog()
    elif top == "VectorUnitAlone":
        verilog = elaborate(soc.elaboration(trace=False), top)
        coverage = False  # these modules are copies of the SoC's, whose counts are the ones reported
    else:
        verilog = elaborate(soc.elaboration(trace=True))
    if not re.search(rf"\bmodule\s+{re.escape(top)}\b", verilog.read_text(encoding="utf-8")):
        raise InputError(f"a test has TOPLEVEL = {top!r}, but {soc.label} has no Verilog module of that name")
    return Model(verilate_for_cocotb(verilog, top, waves=waves, coverage=coverage), verilog, waves, coverage)


def simulate(test: Test, model: Model, soc: Soc, seed: int, work: Path) -> tuple[list[Outcome], str]:
    """The outcome of each case, and the log.

    cocotb's runner is not used: it takes its search path and settings from this process, which runs
    the tests of several folders at once, and it ends this process if a simulator crashes.
    """
    command = [str(model.program), "+verilator+rand+reset+2", f"+verilator+seed+{seed % (2**31 - 1) + 1}"]
    if model.waves:
        command.append("--trace")
    environment = python_environment(test.folder, soc) | _cocotb_settings(test, seed)
    with subprocess.Popen(
        command,
        cwd=work,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        log = process.communicate()[0].decode(errors="replace")

    reported = {outcome.case: outcome for outcome in _read_results(work / "results.xml")}
    if process.returncode == 0 and reported.keys() >= set(test.cases):
        return [reported[case] for case in test.cases], log
    # A crash, a failed assertion in the Verilog, or a case that never ran must not count as a pass.
    ending = "\n".join(log.splitlines()[-_LOG_LINES:])
    message = f"the simulation ended badly, with status {process.returncode}:\n{ending}"
    return [Outcome(case, Status.FAILED, message=message) for case in test.cases], log


def _cocotb_settings(test: Test, seed: int) -> dict[str, str]:
    import find_libpython
    from cocotb_tools.config import pygpi_entry_point

    if not (libpython := find_libpython.find_libpython()):
        raise InputError("cocotb needs Python as a shared library. On Debian, install libpython3-dev.")
    return {
        "GPI_USERS": f"{libpython};{pygpi_entry_point()}",
        "PYGPI_PYTHON_BIN": sys.executable,
        "TOPLEVEL_LANG": "verilog",
        "COCOTB_TOPLEVEL": test.top,
        "COCOTB_TEST_MODULES": test.module,
        "COCOTB_TEST_FILTER": rf"^{re.escape(test.module)}\.({'|'.join(map(re.escape, test.cases))})$",
        "COCOTB_RANDOM_SEED": str(seed),
        # As cocotb's own runner sets it for Verilator. The `gpi` clock of the benches relies on it.
        "COCOTB_TRUST_INERTIAL_WRITES": "1",
        "COCOTB_ANSI_OUTPUT": "0",
        # By default cocotb rewrites the assertions of every module that is imported, which takes seconds.
        "COCOTB_REWRITE_ASSERTION_FILES": "*/cocotb_tests/*.py",
    }


def _read_results(file: Path) -> Iterator[Outcome]:
    if not file.exists():
        return
    for case in ElementTree.parse(file).iter("testcase"):
        name, seconds = case.attrib["name"], float(case.attrib["time"])
        if faults := [*case.iter("failure"), *case.iter("error")]:
            traceback = faults[0].text or ""
            kind, message = faults[0].get("type", ""), faults[0].get("message", "")
            if kind != "ResultError":  # whose message says it all
                message = ": ".join(filter(None, [kind, message]))
            yield Outcome(name, Status.FAILED, seconds, message, traceback)
        elif (skip := case.find("skipped")) is not None:
            yield Outcome(name, Status.SKIPPED, seconds, skip.get("message", ""))
        else:
            yield Outcome(name, Status.PASSED, seconds)
