"""Measure several points side by side, and beside the software on `base`. This is `bench`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from vexsaber import results
from vexsaber.build.compilation import USUAL
from vexsaber.extensions import SearchPath
from vexsaber.fpga.target import BoardTarget, connect
from vexsaber.measure.baselines import add_baselines
from vexsaber.measure.bench import Measurement, measure
from vexsaber.measure.choices import Names, Socs, chosen_schemes, chosen_soc, chosen_socs, split
from vexsaber.measure.point import Point, points
from vexsaber.measure.sharing import with_progress
from vexsaber.results import OPERATIONS, CycleRow, Results
from vexsaber.schemes.base import Scheme
from vexsaber.schemes.outside.any_scheme import ANY, UNKNOWN_MAX_CYCLES, AnyScheme
from vexsaber.schemes.outside.building import folder_digest
from vexsaber.schemes.outside.folder_impl import FolderImpl
from vexsaber.schemes.outside.settings import Code, Folder
from vexsaber.soc import Soc
from vexsaber.support.console import counting
from vexsaber.support.errors import InputError, VexSaberError
from vexsaber.support.parallel import outcomes
from vexsaber.targets import Simulator
from vexsaber.targets.simulator import DEFAULT_MAX_CYCLES

MOST_SEEDS = 100  # NIST's generator of known answers gives this many


@dataclass(frozen=True, kw_only=True)
class Request:
    """What to measure, in the words of the command's options."""

    scheme: Names = None
    soc: Socs = None
    settings: Names = None
    impl: Names = None
    code: Code = field(default_factory=Code)
    kernels: bool = False
    profile: bool = False
    seeds: int | None = None
    port: str | None = None
    max_cycles: int | None = None


@dataclass
class Comparison:
    """A point that fails gives no row, and does not stop the others."""

    request: Request
    points: Sequence[Point]
    provenance: dict[str, Any]
    done: dict[Point, Measurement] = field(default_factory=dict)
    failures: list[VexSaberError] = field(default_factory=list)

    @property
    def rows(self) -> list[CycleRow]:
        """In the order of the points, kernels included."""
        return [row for point in self.points if point in self.done for row in self.done[point].rows]

    @property
    def requested_rows(self) -> list[CycleRow]:
        return [row for row in self.rows if self.request.kernels or row.op in OPERATIONS]

    @property
    def results(self) -> Results:
        return Results(provenance=self.provenance, results=[*self.requested_rows])

    @property
    def folded_stacks(self) -> str:
        return "".join(each.folded_stacks for each in self.done.values())

    def require_success(self) -> None:
        if self.failures:
            raise type(self.failures[0])("\n".join(dict.fromkeys(map(str, self.failures))))


def compare(request: Request, on_progress: Callable[[Results], None] = lambda _: None) -> Comparison:
    """`on_progress` gets all results so far whenever they grow, so that an interruption loses none."""
    if request.seeds is not None and not 1 <= request.seeds <= MOST_SEEDS:
        raise InputError(f"seeds must be from 1 to {MOST_SEEDS}, not {request.seeds}")
    if request.port and request.profile:
        raise InputError("a profile reads the simulator's signals, so it cannot go with a board's port")
    socs = chosen_socs(request.soc, request.settings)
    code, max_cycles = request.code, request.max_cycles
    with board_at(request.port, board_patience(request.scheme, max_cycles), socs[0].path) as board:
        socs = fitted(socs, board, named=bool(request.soc))
        wanted = chosen_points(request.scheme, socs, request.impl, code, max_cycles, beside_ours=True)
        if board:
            provenance = results.provenance([*socs, board.soc], board.description)
        else:
            provenance = results.provenance(socs, "simulation")
        comparison = Comparison(request, wanted, provenance | folder_provenance(code.folders))

        with _counting_seeds(sum(request.seeds or point.usual_runs for point in wanted)) as advance:

            def run_point(point: Point) -> Measurement:
                target = board or point.simulator(max_cycles)
                return measure(
                    point, target, kernels=True, profile=request.profile, seeds=request.seeds, advance=advance
                )

            for point, outcome in outcomes(run_point, wanted, in_turn=board is not None):
                if isinstance(outcome, VexSaberError):
                    comparison.failures.append(outcome)
                else:
                    comparison.done[point] = outcome
                    on_progress(comparison.results)

    if comparison.done:
        add_baselines(
            comparison.done, with_portable=not (request.impl or request.port or comparison.failures)
        )
        on_progress(comparison.results)
    return comparison


@contextmanager
def _counting_seeds(total: int) -> Iterator[Callable[[], None]]:
    """After an interruption, as in a notebook, each simulator stops with its seed and frees its core."""
    is_wanted = True
    with counting("Measuring", total) as count_one:

        def advance() -> None:
            if not is_wanted:
                raise InputError("the measurement was interrupted")
            count_one()

        try:
            yield advance
        finally:
            is_wanted = False


def chosen_points(
    names: Names,
    socs: Sequence[Soc],
    impls: Names,
    code: Code,
    max_cycles: int | None = None,
    *,
    beside_ours: bool = False,
) -> list[Point]:
    """With a folder, ours are included only if they are named, or if `beside_ours`."""
    known, has_any = known_schemes(names, impls, code)
    theirs = []
    for folder in code.folders:
        described = [any_scheme(folder, socs[-1], max_cycles)] if has_any else []
        theirs += [Point(scheme, soc, FolderImpl(folder)) for scheme in (*known, *described) for soc in socs]
    compilation = USUAL if code.folders else code.compilation  # beside a folder, ours keep their own
    ours = points(known, socs, split(impls), compilation) if impls or beside_ours or not code.folders else []
    return ours + theirs if beside_ours else theirs + ours


def known_schemes(names: Names, impls: Names, code: Code) -> tuple[list[Scheme], bool]:
    """The named schemes of the catalogue, and whether `any` is named too. Refuses options that would idle."""
    has_any, others = ANY in split(names), [name for name in split(names) if name != ANY]
    if has_any and not code.folders:
        raise InputError("--scheme any is whatever a folder holds, so it needs --impl-dir")
    if has_any and impls and not others:
        raise InputError("--impl names our implementations, and --scheme any has none")
    for folder in code.folders:
        for option, value in (("reference", folder.reference), ("rsp", folder.rsp), ("op", folder.ops)):
            if value and not has_any:
                raise InputError(f"--{option} needs --scheme any. Our schemes have their own reference.")
    known = chosen_schemes(others) if others or not has_any else []
    if code.folders and known:
        _require_own_names(code.folders, known)
    return known, has_any


def _require_own_names(folders: Sequence[Folder], schemes: Sequence[Scheme]) -> None:
    """Rows are told apart by the implementation's name, and a table of a .toml file may have any."""
    full = chosen_soc("full", None)
    everything = replace(full, groups=frozenset(full.isa.groups))
    ours = {name for scheme in schemes for name in scheme.implementations(everything)}
    if name := next((folder.label for folder in folders if folder.label in ours), None):
        raise InputError(f"{name} names one of our implementations, so the table [{name}] needs another name")


def any_scheme(folder: Folder, soc: Soc, max_cycles: int | None = None) -> Scheme:
    """`soc` must be able to run the folder. Of several rungs, the last is the likeliest to."""
    simulator = Simulator(soc, max_cycles or UNKNOWN_MAX_CYCLES)
    return AnyScheme.described_by(folder, with_progress(simulator, f"Drawing the coins of {folder.label}"))


def folder_provenance(folders: Sequence[Folder]) -> dict[str, Any]:
    return {"folders": {folder.name: folder_digest(folder) for folder in folders}} if folders else {}


def board_patience(names: Names, max_cycles: int | None) -> int:
    """A board is connected before the host has run a folder, so it cannot know how long that takes."""
    return max_cycles or (UNKNOWN_MAX_CYCLES if ANY in split(names) else DEFAULT_MAX_CYCLES)


@contextmanager
def board_at(port: str | None, max_cycles: int, path: SearchPath) -> Iterator[BoardTarget | None]:
    if port is None:
        yield None
        return
    with connect(port, max_cycles, path) as board:
        yield board


def fitted(socs: Sequence[Soc], board: BoardTarget | None, *, named: bool) -> list[Soc]:
    """SoCs that the user named must run on the board. Otherwise, take those that do."""
    if board is None:
        return list(socs)
    kept = [soc for soc in socs if named or soc.groups <= board.soc.groups] or list(socs)
    for soc in kept:
        board.require(soc)
    return kept
