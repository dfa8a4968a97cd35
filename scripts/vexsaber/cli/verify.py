"""The `verify` command."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from vexsaber.cli import options
from vexsaber.fpga import design
from vexsaber.report.sheet import Cell, Sheet, show
from vexsaber.results.outputs.guard import Output, guarding, optional
from vexsaber.support import files
from vexsaber.support.console import out, printable
from vexsaber.verification import coverage as functional
from vexsaber.verification import regression
from vexsaber.verification.discovery import Test
from vexsaber.verification.junit import junit_xml
from vexsaber.verification.regression import Finished, Summary
from vexsaber.verification.rtl_coverage import Tally
from vexsaber.verification.simulation import Status

commands = typer.Typer()

_EXPLAINED_FAILURES = 3  # of one test's cases
_MOST_CHARACTERS = 500  # of the goals that were not met

Seed = Annotated[int, Option(min=0, metavar="N", help="Decides all stimulus and the power-up state.")]
Tests = Annotated[options.Names, Option("--test", metavar="TEXT", help="Only tests with this in their name.")]
Listing = Annotated[bool, Option("--list", help="Name the tests, and run none.")]
Junit = Annotated[Path | None, Option(metavar="FILE", help="Write JUnit XML.")]
Waves = Annotated[bool, Option("--waves", help="Write a VCD file for each test, into OUT/waves.")]
Covered = Annotated[bool, Option("--coverage", help="Show coverage, and write its files into OUT/coverage.")]
Out = Annotated[Path, Option("--out", metavar="OUT", help="The folder for waveforms and coverage.")]


@commands.command()
def verify(
    soc: options.OneSoc = "full",
    settings: options.Settings = None,
    seed: Seed = 0,
    patterns: Tests = None,
    listing: Listing = False,
    junit: Junit = None,
    waves: Waves = False,
    coverage: Covered = False,
    folder: Out = Path("build"),
) -> None:
    """Run the cocotb regression: ours, and an extension's own tests. Extensions' groups start on.

    \b
    Examples:
      vexsaber verify --junit junit.xml
      vexsaber verify --with mine --set beats=4 --seed 7
      vexsaber verify --test keccak_unit --waves
    """
    chosen = regression.soc_to_verify(options.chosen_soc(soc, None), options.split(settings))
    tests = regression.choose(chosen, patterns or [])
    if listing:
        out.print(printable("\n".join(f"{test.suite}.{case}" for test in tests for case in test.cases)))
        return
    waves_folder = folder / "waves" if waves else None
    outputs = [
        *optional("--junit", junit),
        *(_waves_outputs(tests, waves_folder) if waves_folder else ()),
        *(_coverage_outputs(folder / "coverage") if coverage else ()),
    ]
    with guarding(outputs):
        out.print(f"Verifying {chosen.label} with seed {seed}")
        report = regression.run(
            chosen, tests, seed=seed, waves=waves_folder, coverage=coverage, on_finished=_show_line
        )
        if junit:
            files.write_atomically(junit, junit_xml(report))
        if coverage:
            _show_functional_coverage(report)
        if report.rtl.by_module():
            _show_rtl_coverage(report, folder / "coverage")
    for finished in report.finished:
        _explain_failures(report, finished)
    out.print("\n" + ", ".join(f"{len(report.names(status))} {status}" for status in Status))
    report.require_success()


def _waves_outputs(tests: list[Test], folder: Path) -> list[Output]:
    names = dict.fromkeys(regression.waves_name(test) for test in tests if not test.left_out)
    return [Output("--waves", folder / name) for name in names]


def _coverage_outputs(folder: Path) -> list[Output]:
    verilog = [place / f"{top}.v" for place in (folder, folder / "annotated") for top in ("Soc", design.TOP)]
    return [Output("--coverage", file) for file in (folder / "coverage.dat", *verilog)]


def _show_line(finished: Finished) -> None:
    test, outcomes = finished.test, finished.outcomes
    notes = [f"{len(outcomes)} cases"] if len(outcomes) > 1 else []
    if failures := finished.having(Status.FAILED):
        status = "FAILED"
        notes = [f"{len(failures)} of {note}" for note in notes]
    else:
        status = Status.PASSED if finished.having(Status.PASSED) else Status.SKIPPED
    notes.append(test.left_out or f"{sum(outcome.seconds for outcome in outcomes):.1f} s")
    if finished.waves:
        notes.append(str(finished.waves))
    out.print(printable(f"{status:8}{test.name} ({', '.join(notes)})"))


def _explain_failures(report: Summary, finished: Finished) -> None:
    for failure in finished.having(Status.FAILED)[:_EXPLAINED_FAILURES]:
        name = f"{finished.test.suite}.{failure.case}"
        explanation = f"{failure.message}\n{failure.place}".strip() + f"\nReplay: {report.replay(name)}"
        out.print(printable(f"\n{name}\n{textwrap.indent(explanation, '  ')}"))


def _show_functional_coverage(report: Summary) -> None:
    classes = functional.goals(report.soc)
    rows: list[list[Cell]] = []
    for name, goals in classes.items():
        met = sum(report.hits[goal] > 0 for goal in goals)
        rows.append([name, *_cells(Tally(met, len(goals)))])
    out.print()
    show(Sheet("", ["functional class", "met", "of", "%"], rows, labels=1))
    if missed := [goal for goals in classes.values() for goal in goals if not report.hits[goal]]:
        out.print(textwrap.shorten(f"Not met: {'; '.join(missed)}", _MOST_CHARACTERS))


def _show_rtl_coverage(report: Summary, folder: Path) -> None:
    modules = report.rtl.by_module()
    modules["total"] = {
        kind: sum((each[kind] for each in modules.values()), Tally()) for kind in ("line", "toggle")
    }
    rows = [[name, *_cells(each["line"]), *_cells(each["toggle"])] for name, each in modules.items()]
    out.print()
    show(Sheet("", ["module", "lines", "of", "%", "toggles", "of", "%"], rows, labels=1))
    report.rtl.write(folder)
    out.print(printable(f"The Verilog with its counts is in {folder / 'annotated'}."))


def _cells(tally: Tally) -> list[Cell]:
    """The share is rounded down, so that 100 means all."""
    return [tally.hit, tally.total, 1000 * tally.hit // tally.total / 10 if tally.total else None]
