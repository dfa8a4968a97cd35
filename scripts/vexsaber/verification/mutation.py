"""`make mutate`: put faults into the RTL of a rung, and count how many the regression's checks catch."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Literal

import typer

from vexsaber import schemes
from vexsaber.build.includes import text_folder
from vexsaber.build.rtl import elaborate
from vexsaber.soc import NAMED_SOCS, Soc
from vexsaber.support.console import out
from vexsaber.support.errors import ResultError
from vexsaber.support.parallel import each_finished
from vexsaber.targets import Simulator
from vexsaber.verification import checks, directed, equivalence, mutants
from vexsaber.verification.stimulus import random_program

REQUIRED_SHARE = 0.95


def _checks(soc: Soc) -> Iterator[Callable[[Simulator], object]]:
    """The quickest first."""
    yield directed.check_devices
    yield partial(checks.check_program, image=random_program(soc, 0, 2_000))
    yield partial(checks.check_timing, seed=0)
    yield checks.check_shadows
    for image in directed.programs_for(soc).values():
        yield partial(checks.check_program, image=image)
    for seed in range(1, 5):
        yield partial(checks.check_program, image=random_program(soc, seed, 15_000))
    yield partial(checks.check_timing, seed=1, stretches=250)
    yield partial(checks.check_scheme, scheme=schemes.catalogue()["lightsaber"])


def main(
    count: int = 240, seed: int = 0, rung: Literal["full", "wide", "masked"] = "full", only: str = ""
) -> None:
    soc = NAMED_SOCS[rung]
    verilog = elaborate(soc.elaboration(trace=True)).read_text()
    chosen = mutants.choose(verilog, count, seed, only)
    if not chosen:
        raise typer.BadParameter(f"no statement of {rung} holds {only!r}", param_hint="--only")
    faulty = text_folder({"Soc.v": mutants.instrument(verilog, chosen)}) / "Soc.v"
    simulator = Simulator(soc, max_cycles=1_000_000, verilog=faulty)
    regression = list(_checks(soc))

    def run_checks(number: int) -> None:
        for state, check in enumerate(regression):
            check(replace(simulator, plusargs=(f"+mutant={number}",), random_state=state))

    run_checks(0)  # with no fault, or a kill would mean nothing
    outcomes = each_finished("Mutants", run_checks, range(1, len(chosen) + 1))
    survivors = sorted(number for number, outcome in outcomes if not isinstance(outcome, ResultError))
    for mutant in (chosen[number - 1] for number in survivors):
        is_same = equivalence.is_same_circuit(mutant.module, verilog, mutants.apply(verilog, mutant))
        out.print(f"survived, proved equivalent: {mutant}" if is_same else f"survived: {mutant}")
    killed = len(chosen) - len(survivors)
    out.print(f"{killed} of {len(chosen)} mutants killed, {killed / len(chosen):.1%}")
    sys.exit(killed < REQUIRED_SHARE * len(chosen))


if __name__ == "__main__":
    typer.run(main)
