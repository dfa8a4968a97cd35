"""Choose hardware, and measure and check on it, as the commands `bench`, `leaks` and `synth` do."""

from pathlib import Path

from vexsaber import extensions, results
from vexsaber.api.result_files import with_provenance
from vexsaber.fpga import rows, synthesis
from vexsaber.fpga.boards import DEFAULT_BOARD
from vexsaber.fpga.design import Design
from vexsaber.measure.choices import Names, Socs, chosen_board, chosen_soc, chosen_socs
from vexsaber.measure.comparison import Request, chosen_points, compare
from vexsaber.measure.leaks import LeakReport, check
from vexsaber.results import AreaRow, CycleRow
from vexsaber.schemes.outside.settings import Value, chosen_code, chosen_public
from vexsaber.soc import Soc
from vexsaber.support.errors import InputError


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
    request = Request(
        scheme=scheme,
        soc=soc,
        impl=impl,
        code=chosen_code(impl_dir, is_for_program=False, **code_options),
        kernels=kernels,
        profile=profile,
        seeds=seeds,
        port=port,
        max_cycles=max_cycles,
    )
    comparison = compare(request)
    comparison.require_success()
    return with_provenance(comparison.requested_rows, comparison.provenance)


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
    if runs < 0:
        raise InputError(f"runs cannot be {runs}")
    declared, code = chosen_public(public), chosen_code(impl_dir, is_for_program=False, **code_options)
    points = chosen_points(scheme, chosen_socs(soc, None, default="full"), impl, code, max_cycles)
    return [check(point, public=declared, more_runs=runs, max_cycles=max_cycles) for point in points]


def synth(soc: Socs = "full", board: str = DEFAULT_BOARD, *, dsp: bool = True) -> list[AreaRow]:
    """Synthesize with Yosys, and return the rows that `vexsaber synth --json` writes, one for each SoC.

    A design that does not fit the board raises `ResultError`.
    """
    socs = chosen_socs(soc, None, default="full")
    measured = []
    for design in [Design(each, chosen_board(board), dsp=dsp) for each in socs]:
        netlist = synthesis.synthesize(design)
        synthesis.check_fit(design, netlist)
        measured.append(rows.synthesized(design, netlist))
    return with_provenance(measured, results.provenance(socs, "synthesis"))
