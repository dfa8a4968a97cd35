"""`make benchmark`: speed and memory of the tools, from an empty cache. Use an idle machine."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from vexsaber import schemes
from vexsaber.build.firmware import Sources, build_server
from vexsaber.report.sheet import Cell, Sheet, show
from vexsaber.soc import RUNGS
from vexsaber.targets import Simulator

# Each with its limit in seconds.
_COMMANDS = {"cold bench": ("bench", 900), "warm bench": ("bench", 60), "synth of full": ("synth", 300)}
_MOST_MEGABYTES = 4000
# The hardware, the rung that the firmware is for, its scheme, and the least cycles a second.
_LOADS = {
    "base": ("base", "base", "ml-kem-768", 2_000_000),
    "full, units idle": ("full", "base", "ml-kem-768", 500_000),
    "full, ML-DSA": ("full", "full", "ml-dsa-65", 500_000),
}
_SIMULATED_CYCLES = 2_000_000
_ROUNDS = 5
_CLOCK = Sources(generated={"now.S": ".global now\nnow: rdcycle a0\nret\n"})


def _timed_commands() -> Iterator[list[Cell]]:
    for name, (command, limit) in _COMMANDS.items():
        start = time.monotonic()
        with subprocess.Popen([Path(sys.executable).parent / "vexsaber", command]) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{name} failed")
        yield [name, time.monotonic() - start, limit, usage.ru_maxrss // 1024, _MOST_MEGABYTES]


def _rate(load: str) -> float:
    """Cycles in a second of the simulator's processor time. Those that carry keys to the host count too."""
    hardware, firmware, name, _ = _LOADS[load]
    scheme, simulator = schemes.catalogue()[name], Simulator(RUNGS[hardware])
    image = build_server([scheme.library(RUNGS[firmware]), _CLOCK], RUNGS[firmware])
    with simulator.start(image):  # so that no build is counted
        pass
    cycles, before = 0, _childrens_seconds()
    with simulator.start(image) as session:
        while cycles < _SIMULATED_CYCLES:
            scheme.exercise(session, 1)
            cycles = session.call("now").value
    return cycles / (_childrens_seconds() - before)


def _childrens_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _rate_of_checkout(checkout: Path, load: str) -> float:
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve() / "scripts")}
    command = [sys.executable, "-P", __file__, "--rate", load]
    return float(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def _simulation_rates(checkouts: Sequence[Path]) -> Iterator[list[Cell]]:
    """The best of some runs. The checkouts take turns, so that a busy machine slows them alike."""
    for load, (*_, least) in _LOADS.items():
        rounds = [[_rate_of_checkout(checkout, load) for checkout in checkouts] for _ in range(_ROUNDS)]
        ours, *others = (max(rates) for rates in zip(*rounds, strict=True))
        yield [load, round(ours), least, *(cell for other in others for cell in (round(other), ours / other))]


def _show_commands() -> None:
    headings = "command", "seconds", "at most", "MB of the largest process", "at most"
    show(Sheet("Commands", headings, [*_timed_commands()], 1))


def _show_simulator(*others: Path) -> None:
    headings = "load", "cycles a processor second", "at least", *(("beside", "ratio") if others else ())
    show(Sheet("The simulator", headings, [*_simulation_rates([Path(__file__).parents[1], *others])], 1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=Path, help="time only the simulator, beside that of this checkout")
    parser.add_argument("--rate", choices=_LOADS, help="print the simulator's rate in one run of this load")
    options = parser.parse_args()
    if options.rate:
        print(_rate(options.rate))
    elif options.beside:
        if not (options.beside / "scripts" / "vexsaber").is_dir():
            parser.error(f"{options.beside} is no checkout of this project")
        _show_simulator(options.beside)
    else:
        with tempfile.TemporaryDirectory() as cache:
            os.environ["VEXSABER_CACHE"] = cache
            _show_commands()
            _show_simulator()
