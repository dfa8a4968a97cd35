"""Choose hardware, and measure and check on it, as `bench`, `kat`, `leaks`, `power` and `synth` do."""

from collections.abc import Sequence
from pathlib import Path

from vexsaber import extensions
from vexsaber.api.arguments import optional_path, require_at_least
from vexsaber.api.result_files import rows_of
from vexsaber.measure.areas import measure_areas
from vexsaber.measure.choices import Names, Socs, chosen_board, chosen_soc, chosen_socs
from vexsaber.measure.comparison import Request, chosen_points, compare
from vexsaber.measure.known_answers import KatReport, check_answers
from vexsaber.measure.leaks import LeakReport, check
from vexsaber.measure.power.assessment import DEFAULT_TRACES, Method
from vexsaber.measure.power.report import PowerReport
from vexsaber.measure.power.schemes import PowerTests
from vexsaber.measure.profiling import save_stacks
from vexsaber.results import AreaRow, CycleRow
from vexsaber.results.outputs.guard import guarding, optional
from vexsaber.schemes.outside.settings import Value, chosen_code, chosen_public
from vexsaber.soc import Soc


def use_extensions(*folders: str | Path) -> None:
    """Use these extensions from now on, as `--with` does. Call it again after editing one."""
    extensions.use(*folders)


def choose_soc(name: str | Soc = "full", /, **settings: bool | int | str) -> Soc:
    """A rung with the changes that `--set` takes: `choose_soc("vector", beats=4, compact=False)`."""

    def word(value: bool | int | str) -> str:
        if isinstance(value, bool):
            return "on" if value else "off"
        return str(value)

    return chosen_soc(name, [f"{key}={word(value)}" for key, value in settings.items()])


def bench(
    scheme: Names = "saber",
    soc: Socs = None,
    impl: Names = None,
    *,
    impl_dir: Value = None,
    kernels: bool = False,
    profile: bool = False,
    flame: str | Path | None = None,
    seeds: int | None = None,
    port: str | None = None,
    max_cycles: int | None = None,
    **code_options: Value,
) -> list[CycleRow]:
    """Run schemes, check every output, and return the rows that `vexsaber bench --json` writes.

    The arguments are that command's options. Each of the first three takes a name, several, or "all".
    `code_options` are those for your code, such as `define` and `cflags`: each a value, or a list.
    A wrong output raises `ResultError`, and gives no rows.
    """
    require_at_least(1, max_cycles=max_cycles)
    request = Request(
        scheme=scheme,
        soc=soc,
        impl=impl,
        code=chosen_code(impl_dir, is_for_program=False, **code_options),
        kernels=kernels,
        profile=profile or flame is not None,
        seeds=seeds,
        port=port,
        max_cycles=max_cycles,
    )
    with guarding(optional("--flame", optional_path(flame)), request.code.named_files):
        comparison = compare(request)
        comparison.require_success()
        if flame is not None:
            save_stacks(comparison.folded_stacks, Path(flame))
    return rows_of(comparison.results, CycleRow)


def kat(
    file: str | Path | None = None,
    scheme: Names = None,
    soc: Socs = None,
    impl: Names = None,
    *,
    impl_dir: Value = None,
    expected: str | Path | None = None,
    limit: int | None = None,
    port: str | None = None,
    max_cycles: int | None = None,
    **code_options: Value,
) -> list[KatReport]:
    """Run known answers as `vexsaber kat` does, and return a report for each implementation and SoC.

    A wrong answer raises `ResultError`.
    """
    require_at_least(1, limit=limit, max_cycles=max_cycles)
    code = chosen_code(impl_dir, is_for_program=False, **code_options)
    reports = check_answers(
        optional_path(file),
        scheme,
        soc,
        impl,
        code,
        expected=optional_path(expected),
        limit=limit,
        port=port,
        max_cycles=max_cycles,
    )
    return list(reports)


def leaks(
    scheme: Names = "saber",
    soc: Socs = "full",
    impl: Names = None,
    *,
    impl_dir: Value = None,
    public: Value = None,
    runs: int = 0,
    max_cycles: int | None = None,
    **code_options: Value,
) -> list[LeakReport]:
    """Follow the secrets as `vexsaber leaks` does, and return a report for each implementation and SoC.

    A leak raises `ResultError`, which names each line that `public` does not.
    """
    require_at_least(0, runs=runs)
    require_at_least(1, max_cycles=max_cycles)
    declared, code = chosen_public(public), chosen_code(impl_dir, is_for_program=False, **code_options)
    points = chosen_points(scheme, chosen_socs(soc, None, default="full"), impl, code, max_cycles)
    return [check(point, public=declared, more_runs=runs, max_cycles=max_cycles) for point in points]


def power(
    scheme: Names = "saber",
    soc: Socs = "full",
    impl: Names = None,
    *,
    op: Names = None,
    traces: int = DEFAULT_TRACES,
    order: int = 1,
    seed: int = 0,
    zero_masks: bool = False,
    out: str | Path | None = None,
    public: Value = None,
    scheduler: str | None = None,
    max_cycles: int | None = None,
    impl_dir: Value = None,
    **code_options: Value,
) -> list[PowerReport]:
    """Test simulated power traces as `vexsaber power` does, and return a report for each operation.

    Leakage raises nothing: see each report's `leaks`. A wrong output or a timing leak raises `ResultError`.
    """
    require_at_least(1, max_cycles=max_cycles)
    method, code = Method(traces, order, seed), chosen_code(impl_dir, is_for_program=False, **code_options)
    points = chosen_points(scheme, chosen_socs(soc, None, default="full"), impl, code, max_cycles)
    tests = PowerTests(points, op, method, zero_masks, chosen_public(public), max_cycles)
    return list(tests.run(optional_path(out), scheduler))


def synth(
    soc: Socs = "full",
    board: str | None = None,
    *,
    dsp: bool = True,
    liberty: str | Path | None = None,
    route: bool = False,
    seed: int | Sequence[int] = (),
) -> list[AreaRow]:
    """Synthesize with Yosys, and return the rows that `vexsaber synth --json` writes, one for each SoC.

    The arguments are that command's options. A design that does not fit the board raises `ResultError`.
    """
    seeds = [seed] if isinstance(seed, int) else [*seed]
    for each in seeds:
        require_at_least(0, seed=each)
    socs, cells = chosen_socs(soc, None, default="full"), optional_path(liberty)
    measured = measure_areas(
        socs, chosen_board(board, socs), dsp=dsp, liberty=cells, route=route, seeds=seeds
    )
    return rows_of(measured, AreaRow)
