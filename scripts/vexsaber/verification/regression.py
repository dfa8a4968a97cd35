"""The cocotb regression: choose the tests, run them on all cores, and judge the whole."""

import importlib.util
import json
import re
import shlex
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from vexsaber.soc import NAMED_SOCS, Soc
from vexsaber.support import files
from vexsaber.support.errors import InputError, ResultError, VexSaberError
from vexsaber.support.parallel import each_finished, outcomes
from vexsaber.verification import simulation
from vexsaber.verification.discovery import Test, discover
from vexsaber.verification.programs import require_room
from vexsaber.verification.rtl_coverage import RtlCoverage
from vexsaber.verification.settings import HITS_FILE
from vexsaber.verification.simulation import Model, Outcome, Status

_NAMED_FAILURES = 12


@dataclass(frozen=True)
class Finished:
    test: Test
    outcomes: Sequence[Outcome]
    log: str = ""
    waves: Path | None = None

    def having(self, status: Status) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.status == status]


@dataclass
class Summary:
    soc: Soc
    seed: int
    finished: list[Finished] = field(default_factory=list)
    hits: Counter[str] = field(default_factory=Counter)  # of the functional goals
    rtl: RtlCoverage = field(default_factory=RtlCoverage)

    def names(self, status: Status) -> list[str]:
        return [
            f"{each.test.suite}.{outcome.case}" for each in self.finished for outcome in each.having(status)
        ]

    def replay(self, case: str) -> str:
        """The command that runs one case again, on the same stimulus."""
        words = ["vexsaber", "verify", "--soc", self.soc.name]
        for root in self.soc.path.roots:
            words += ["--with", root]
        if settings := _settings_from_default(self.soc):
            words += ["--set", settings]
        return shlex.join([*words, "--seed", str(self.seed), "--test", case, "--waves"])

    def require_success(self) -> None:
        if failed := self.names(Status.FAILED):
            listed = failed if len(failed) <= _NAMED_FAILURES else [*failed[:_NAMED_FAILURES], "..."]
            raise ResultError("\n  ".join([f"{len(failed)} failed:", *listed]))
        if not self.names(Status.PASSED):
            raise ResultError(f"no test ran on {self.soc.label}")


def soc_to_verify(rung: Soc, settings: Sequence[str] = ()) -> Soc:
    """Every extension's groups are on, unless `settings` turn them off."""
    return rung.with_settings([*(f"{group}=on" for group in rung.isa.extension_groups), *settings])


def _settings_from_default(soc: Soc) -> str:
    """What --set must say for `soc`, given that the extensions' groups start on."""
    default = NAMED_SOCS[soc.name].on(soc.path).groups.union(*map(soc.isa.needed, soc.isa.extension_groups))
    changed = sorted(soc.groups ^ default)
    switches = [f"{group}={'on' if soc.has(group) else 'off'}" for group in changed]
    others = [each for each in soc.settings.split(",") if each.partition("=")[0] not in soc.isa.groups]
    return ",".join(filter(None, [*switches, *others]))


def choose(soc: Soc, patterns: Sequence[str] = ()) -> list[Test]:
    """The cases whose names contain one of `patterns`, or all. A whole name stands for that case only."""
    if not importlib.util.find_spec("cocotb"):
        raise InputError("the regression needs cocotb. Install the extra: pip install 'vexsaber[verify]'")
    require_room(soc)
    tests = discover(soc)
    if not patterns:
        return tests
    names = {f"{test.suite}.{case}" for test in tests for case in test.cases}
    chosen: set[str] = set()
    for pattern in (pattern.strip() for pattern in patterns):
        matches = {pattern} & names or {name for name in names if pattern.lower() in name.lower()}
        if not matches:
            suites = ", ".join(dict.fromkeys(test.suite for test in tests))
            raise InputError(f"no test has {pattern!r} in its name. The modules are {suites}.")
        chosen |= matches
    narrowed = (
        replace(test, cases=tuple(case for case in test.cases if f"{test.suite}.{case}" in chosen))
        for test in tests
    )
    return [test for test in narrowed if test.cases]


def run(
    soc: Soc,
    tests: Sequence[Test],
    *,
    seed: int = 0,
    waves: Path | None = None,
    coverage: bool = False,
    on_finished: Callable[[Finished], None] = lambda _: None,
) -> Summary:
    """`waves` is a folder, which gets a file for each test. `coverage` counts lines and toggles."""
    report = Summary(soc, seed)
    tops = list(dict.fromkeys(test.top for test in tests if not test.left_out))
    models = _build_models(soc, tops, waves=waves is not None, coverage=coverage)
    # Waveforms can outgrow the temporary folder, so they are written where they will stay.
    if waves:
        with files.writing(waves):
            waves.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory(prefix=".running-", dir=waves, ignore_cleanup_errors=True) as scratch:
        folders = {test: Path(tempfile.mkdtemp(dir=scratch)).absolute() for test in tests}

        def run_one(test: Test) -> Finished:
            if test.left_out:
                skips = [Outcome(case, Status.SKIPPED, message=test.left_out) for case in test.cases]
                return Finished(test, skips)
            results, log = simulation.simulate(test, models[test.top], soc, seed, folders[test])
            return Finished(test, results, log, waves and _keep_waves(test, folders[test], waves))

        for test, finished in each_finished("Tests", run_one, tests):
            if isinstance(finished, VexSaberError):
                raise finished
            report.finished.append(finished)
            if not test.left_out:
                _collect_coverage(report, models[test.top], folders[test])
            on_finished(finished)
    report.finished.sort(key=lambda finished: tests.index(finished.test))
    return report


def _build_models(soc: Soc, tops: Sequence[str], *, waves: bool, coverage: bool) -> dict[str, Model]:
    def build(top: str) -> Model:
        return simulation.build_model(soc, top, waves=waves, coverage=coverage)

    models = {}
    for top, model in list(outcomes(build, tops)):  # every build ends before an error is raised
        if isinstance(model, VexSaberError):
            raise model
        models[top] = model
    return models


def waves_name(test: Test) -> str:
    name = f"{test.suite}.{test.cases[0]}" if len(test.cases) == 1 else test.name
    return re.sub(r"[^\w.=-]", "-", name)[:200] + ".vcd"


def _keep_waves(test: Test, work: Path, folder: Path) -> Path | None:
    if not (work / simulation.WAVES_FILE).exists():
        return None
    kept = folder / waves_name(test)
    with files.writing(kept):
        shutil.move(work / simulation.WAVES_FILE, kept)
    return kept


def _collect_coverage(report: Summary, model: Model, work: Path) -> None:
    if (work / HITS_FILE).exists():
        for line in (work / HITS_FILE).read_text().splitlines():
            report.hits.update(json.loads(line))
    if model.counts and (work / simulation.COUNTS_FILE).exists():
        report.rtl.add(work / simulation.COUNTS_FILE, model.verilog)
