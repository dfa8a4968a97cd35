"""`make benchmark`: wall-clock speed and memory of the tools, from an empty cache. Use an idle machine."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from vexsaber import schemes
from vexsaber.build.firmware import Sources, build_server
from vexsaber.report.sheet import Cell, Sheet, show
from vexsaber.soc import RUNGS
from vexsaber.targets import Simulator

# Each with its limit in seconds.
_COMMANDS = {"cold bench": ("bench", 900), "warm bench": ("bench", 60), "synth of full": ("synth", 300)}
_MOST_MEGABYTES = 4000
_LEAST_RATES = {"base": 2_000_000, "full": 500_000}
_SIMULATED_CYCLES = 5_000_000
_CLOCK = Sources(generated={"now.S": ".global now\nnow: rdcycle a0\nret\n"})


def _timed_commands() -> Iterator[list[Cell]]:
    for name, (command, limit) in _COMMANDS.items():
        start = time.monotonic()
        with subprocess.Popen([Path(sys.executable).parent / "vexsaber", command]) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{name} failed")
        yield [name, time.monotonic() - start, limit, usage.ru_maxrss // 1024, _MOST_MEGABYTES]


def _simulation_rates() -> Iterator[list[Cell]]:
    """Every simulated cycle counts, those that carry keys to and from the host too."""
    scheme = schemes.catalogue()["saber"]
    for soc in RUNGS.values():
        with Simulator(soc).start(build_server([scheme.library(soc), _CLOCK], soc)) as session:
            scheme.exercise(session, 1)  # so that the reference's own time is not counted
            cycles, first, start = 0, session.call("now").value, time.monotonic()
            while cycles < _SIMULATED_CYCLES:
                scheme.exercise(session, 1)
                cycles = session.call("now").value - first
            yield [soc.name, round(cycles / (time.monotonic() - start)), _LEAST_RATES.get(soc.name)]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["VEXSABER_CACHE"] = cache
        commands, rates = [*_timed_commands()], [*_simulation_rates()]
    show(
        Sheet(
            "Commands", ("command", "seconds", "at most", "MB of the largest process", "at most"), commands, 1
        )
    )
    show(Sheet("The C++ harness, running Saber", ("soc", "cycles a second", "at least"), rates, 1))
