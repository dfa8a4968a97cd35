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
_TRACES, _LEAST_TRACES_A_SECOND, _LEAST_POWER_RATIO = 126, 20, 0.5  # the batch of a test of 1,000 traces
_CLOCK = Sources(generated={"now.S": ".global now\nnow: rdcycle a0\nret\n"})
# In one call, since the plain simulator is faster in the idle cycles between two.
_DECAPSULATIONS = Sources(
    generated={
        "decapsulations.c": """
            #include "api.h"
            void decapsulations(const uint8_t *ct, const uint8_t *sk, int count) {
                _Alignas(16) uint8_t ss[CRYPTO_BYTES];
                while (count--) crypto_kem_dec(ss, ct, sk);
            }
        """
    }
)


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


def _power_rates() -> tuple[float, float, float]:
    """In a processor second of Saber's decapsulation: the plain simulator's cycles, the counting one's, and
    the traces. Those include Python's part, which makes the keys, checks the outputs and adds to the sums.
    """
    # Here, since --beside runs this file with the package of a checkout that may lack them.
    from vexsaber.build.toggles import build_counter
    from vexsaber.measure.point import Point
    from vexsaber.measure.power.batches import Batch, tally
    from vexsaber.measure.power.operation import OperationSubject
    from vexsaber.schemes.impls import NamedImpl

    saber, full = schemes.catalogue()["saber"], RUNGS["full"]
    subject = OperationSubject(Point(saber, full, NamedImpl(saber.implementation(full).name)), "decaps")
    counter, simulator = build_counter(full), Simulator(full)
    image, inputs = (
        build_server(saber.library(full) + _DECAPSULATIONS, full),
        saber.oracle.step(0, "decaps").inputs,
    )
    with simulator.start(image):  # so that no build is counted
        pass
    start = _childrens_seconds()
    with simulator.start(image) as session:
        cycles = session.call("decapsulations", inputs["ct"], inputs["sk"], _TRACES).cycles
    between, own = _childrens_seconds(), time.process_time()
    tally(subject, counter, Batch(seed=0, set_number=1, first=0, traces=_TRACES, order=1, aligns=False))
    counting, own = _childrens_seconds() - between, time.process_time() - own
    return cycles / (between - start), cycles / counting, _TRACES / (counting + own)


def _show_power() -> None:
    plain, counting, traces = map(max, zip(*(_power_rates() for _ in range(_ROUNDS)), strict=True))
    lines: list[list[Cell]] = [
        ["cycles of the plain simulator", round(plain), None],
        ["cycles of the counting simulator", round(counting), round(_LEAST_POWER_RATIO * plain)],
        ["traces", round(traces), _LEAST_TRACES_A_SECOND],
    ]
    headings = "Saber's decapsulation on full", "in a processor second", "at least"
    show(Sheet("Power traces", headings, lines, 1, f"The ratio of the simulators is {counting / plain:.2f}."))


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
    parser.add_argument("--power", action="store_true", help="time only the power traces")
    options = parser.parse_args()
    if options.rate:
        print(_rate(options.rate))
    elif options.power:
        _show_power()
    elif options.beside:
        if not (options.beside / "scripts" / "vexsaber").is_dir():
            parser.error(f"{options.beside} is no checkout of this project")
        _show_simulator(options.beside)
    else:
        with tempfile.TemporaryDirectory() as cache:
            os.environ["VEXSABER_CACHE"] = cache
            _show_commands()
            _show_simulator()
            _show_power()
