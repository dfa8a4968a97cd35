"""Check an image on many seeds, forgeries and edge cases, within a fixed budget. Nothing here is measured.

The emulator runs them, unless the code has so many custom instructions that the hardware is the faster.
It only ever passes a case: one that fails there is run again on the hardware, which has the last word.
"""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from pathlib import Path

from vexsaber.build.image import Image, MissingSymbol
from vexsaber.measure.sharing import Share, share_runs, with_progress
from vexsaber.results import rtl_digest
from vexsaber.schemes.base import Scheme
from vexsaber.schemes.cases import Case, Untested
from vexsaber.support.cache import cached
from vexsaber.support.console import counting
from vexsaber.support.errors import InputError, VexSaberError, blamed_on
from vexsaber.support.paths import PACKAGE
from vexsaber.targets import Call, Emulator, Session, Simulator, Target
from vexsaber.targets.arguments import ARRANGEMENTS

# In instructions of the emulator, which runs about 125 million a second.
BUDGET, BUDGET_VARIABLE = 20_000_000_000, "VEXSABER_CHECK_BUDGET"
API_RUNS = 8
_FORGERIES_SHARE = 0.6  # of the budget, which they get even if seeds are left over
_FEWEST_FORGERIES = 4
_HARDWARES_SHARE = 0.05  # beyond the budget, for edge cases that could be emulated
# What a cycle of the RTL costs. It is the same for a board, so that both get the same checks.
_CYCLE_COST, _CYCLE_COST_WITH_UNITS = 15, 40
_UNITS = "helium", "keccak", "toeplitz"
_CYCLES_OF_AN_INSTRUCTION = 1.2
# An operation that --op leaves to the host is counted up to a limit, and runs much faster there.
_MOST_COUNTED, _HOST_SPEED_UP = 500_000_000, 8
_CHECKING_CODE = [PACKAGE / room for room in ("measure", "schemes", "reference", "targets", "model")]


@dataclass
class Checks:
    """What an image has passed."""

    seeds: int = 0
    forgeries: int = 0
    edge_cases: int = 0
    untested: list[str] = field(default_factory=list)  # sentences
    lacks: list[str] = field(default_factory=list)  # the checks of its standard that it does not make

    @property
    def remarks(self) -> list[str]:
        lacks = [f"It lacks {' and '.join(self.lacks)}, which ours pays for."] if self.lacks else []
        return [*lacks, *self.untested]


@dataclass
class Checker:
    title: str
    scheme: Scheme
    image: Image
    hardware: Target
    may_lack_functions: bool = False
    most_cores: int | None = None

    @cached_property
    def emulated(self) -> Mapping[str, Call] | None:
        """The operations of seed 0, if the emulator is to run this image."""
        try:
            return self._first_calls(self._emulator)
        except VexSaberError:
            return None

    @cached_property
    def lengths(self) -> Mapping[str, int]:
        """Of each operation of seed 0: its emulated instructions, or else its cycles."""
        if self.emulated is not None:
            return {op: call.instructions for op, call in self.emulated.items()}
        return {op: call.cycles for op, call in self._first_calls(self.hardware).items()}

    def briefly(self) -> Checks:
        """For our own code, which the tests check further."""
        forgeries = self.scheme.forgeries(0)
        self._run([*self.scheme.api_checks(0), *forgeries], passed := Checks(forgeries=len(forgeries)))
        return passed

    def thoroughly(self) -> Checks:
        """The checks are repeatable, so a pass is kept by all that decides it."""

        def build(folder: Path) -> None:
            (folder / "passed.json").write_text(json.dumps(asdict(self._check_all())))

        image, oracle = self.image, self.scheme.oracle
        code = (
            image.segments,
            image.symbols,
            image.without_status,
            rtl_digest(image.soc),
            image.soc.path.digests,
        )
        checks = _CHECKING_CODE, _budget(), oracle.checkable_runs, self.may_lack_functions
        # Only a simulation watches the stores, and a larger SoC has another cost.
        hardware = type(self.hardware).__name__, None if self.is_emulated else self.hardware.soc.features
        key = code, checks, hardware, self.scheme.name, self.scheme.ops, oracle.source
        return Checks(**json.loads((cached("checks", key, build) / "passed.json").read_text()))

    def _check_all(self) -> Checks:
        scheme, costs = self.scheme, self._costs()
        edges, forgeries = scheme.edge_cases(), scheme.forgeries(0, thorough=True)
        passed = self._planned(costs, len(forgeries), len(edges))
        lacks = Case(
            "its checks of keys", lambda session: passed.lacks.extend(scheme.missing_checks(session))
        )
        seeds = [Case(f"seed {seed}", partial(self._exercise, seed)) for seed in range(passed.seeds)]
        # The emulator does not trap a misaligned access, so the hardware gets a forgery and some edges.
        direct = int(_budget() * _HARDWARES_SHARE) // (max(costs.values(), default=1) * self._cycle_cost)
        self._run([*seeds[:API_RUNS], *forgeries[1 : passed.forgeries]], passed)
        self._run([*forgeries[:1], *edges[:direct]], passed, may_emulate=False)
        self._run([*edges[direct:], lacks, *seeds[API_RUNS:]], passed)
        return passed

    def _planned(self, costs: Mapping[str, int], forgeries: int, edges: int) -> Checks:
        """How many of each the budget allows."""
        scheme, oracle = self.scheme, self.scheme.oracle
        last_op = oracle.interface.ops[2]
        is_doubled = oracle.interface.is_kem and not oracle.takes_any_input  # see rejection.py
        forgery_cost = costs.get(last_op, 1) * (2 if is_doubled else 1)
        run_cost = sum(costs.values())
        seed_cost = run_cost + forgery_cost + sum(costs.get(op, 0) for op in self._drawing_ops)
        # Each of these is one operation, a third of a run.
        budget = _budget() - (edges + len(scheme.api_checks(0)) * API_RUNS) * run_cost // 3
        reserved = min(forgeries * forgery_cost, int(budget * _FORGERIES_SHARE))
        seeds = min(max((budget - reserved) // seed_cost, 1), oracle.checkable_runs)
        tried = min(max((budget - seeds * seed_cost) // forgery_cost, _FEWEST_FORGERIES), forgeries)
        planned = Checks(seeds, tried, edges)
        if seeds < oracle.checkable_runs or tried < forgeries:
            planned.untested.append(
                f"Its checks had a budget for {seeds:,} of {oracle.checkable_runs:,} seeds, "
                f"and {tried:,} of {forgeries:,} forgeries."
            )
        if not oracle.takes_any_input:
            planned.untested.append("Without a host build, only the seeds of its file were checked.")
        if last_op not in scheme.ops:
            planned.untested.append(f"No forgery ran on the SoC, as {last_op} was left out.")
        return planned

    @cached_property
    def _drawing_ops(self) -> list[str]:
        """Those whose `_derand` form is measured, so that the function itself needs checks of its own."""
        interface = self.scheme.oracle.interface
        return [op for op in interface.ops[:2] if interface.derand_form(self.image, op)]

    @property
    def _cycle_cost(self) -> int:
        soc = self.hardware.soc
        return _CYCLE_COST if soc.groups.isdisjoint([*_UNITS, *soc.units]) else _CYCLE_COST_WITH_UNITS

    @property
    def is_emulated(self) -> bool:
        return self.emulated is not None

    @property
    def _emulator(self) -> Emulator:
        hardware = self.hardware
        return Emulator(
            self.image.soc, hardware.max_cycles if isinstance(hardware, Simulator) else self.scheme.max_cycles
        )

    @property
    def expected_cycles(self) -> dict[str, int]:
        """Roughly, by function, for an estimate of the time left."""
        calls = (self.emulated or {}).values()
        return {call.function: int(call.instructions * _CYCLES_OF_AN_INSTRUCTION) for call in calls}

    def _first_calls(self, target: Target) -> dict[str, Call]:
        calls = {}
        with (
            with_progress(target, self.title).start(self.image) as session,
            session.isolated(),
            blamed_on("seed 0"),
        ):
            for op in self.scheme.ops:
                with self._unless_lacking():
                    calls[op] = self.scheme.oracle.replay(session, 0, op)
        return calls

    def _costs(self) -> dict[str, int]:
        """Of each operation that the image has."""
        weight = 1 if self.is_emulated else self._cycle_cost
        costs = {op: max(length * weight, 1) for op, length in self.lengths.items()}
        oracle = self.scheme.oracle
        left_out = [op for op in oracle.interface.ops if op not in self.scheme.ops and oracle.takes_any_input]
        return costs | {op: self._instructions(op) // _HOST_SPEED_UP for op in left_out}

    def _instructions(self, op: str) -> int:
        try:
            with Emulator(self.image.soc, _MOST_COUNTED).start(self.image) as session:
                return self.scheme.oracle.replay(session, 0, op).instructions
        except VexSaberError:
            return _MOST_COUNTED

    def _exercise(self, seed: int, session: Session) -> None:
        """Each seed has a forgery too, as a rejection may go wrong for some keys only."""
        scheme, oracle = self.scheme, self.scheme.oracle
        cases = scheme.api_checks(seed) if seed < API_RUNS else []
        if seed > 0:  # which has run for `lengths`, and has all the other forgeries
            with self._unless_lacking():
                scheme.exercise(session, seed)
            forgeries = scheme.forgeries(seed)
            cases = [*cases, forgeries[seed % len(forgeries)]]
        for case in cases:
            with self._unless_lacking(), blamed_on(case.name):
                case.run(session)
        for op in self._drawing_ops if seed >= API_RUNS else ():
            with blamed_on(oracle.interface.functions[op]):
                oracle.replay(session, seed, op, derand=False)

    def _run(self, cases: Sequence[Case], passed: Checks, *, may_emulate: bool = True) -> None:
        emulates = may_emulate and self.is_emulated
        untested: dict[int, str] = {}

        def run_share(share: Share) -> None:
            fast = _Restarting(with_progress(self._emulator, self.title), self.image)
            slow = _Restarting(with_progress(self.hardware, self.title, self.expected_cycles), self.image)
            with fast, slow:
                for number in share:
                    case = cases[number]
                    try:
                        with self._unless_lacking(), blamed_on(case.name):
                            if not (emulates and fast.passes(case, number)):
                                slow.run(case, number)
                    except Untested as reason:
                        untested[number] = str(reason)
                    advance(case.name)

        with counting(f"Checking {self.title}", len(cases)) as advance:
            share_runs(len(cases), self.hardware, run_share, self.most_cores)
        reasons = [untested[number] for number in sorted(untested)]
        passed.untested = [*dict.fromkeys([*passed.untested, *reasons])]

    @contextmanager
    def _unless_lacking(self) -> Iterator[None]:
        try:
            yield
        except MissingSymbol:
            if not self.may_lack_functions:
                raise


def _budget() -> int:
    text = os.environ.get(BUDGET_VARIABLE) or str(BUDGET)
    if not text.isdecimal():
        raise InputError(
            f"{BUDGET_VARIABLE} must be a number of instructions, such as {BUDGET}, not {text!r}"
        )
    return int(text)


class _Restarting(ExitStack):
    """A session that starts when it is first needed, and again after a failure."""

    def __init__(self, target: Target, image: Image) -> None:
        super().__init__()
        self._target, self._image = target, image
        self._session: Session | None = None

    def run(self, case: Case, number: int) -> None:
        if self._session is None:
            self._session = self.enter_context(self._target.start(self._image))
            self.enter_context(self._session.isolated())
        self._session.arrangement = ARRANGEMENTS[number % len(ARRANGEMENTS)]
        case.run(self._session)

    def passes(self, case: Case, number: int) -> bool:
        try:
            self.run(case, number)
        except MissingSymbol:
            raise
        except VexSaberError:
            self.close()
            self._session = None
            return False
        return True
