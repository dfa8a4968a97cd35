"""Commands for FPGAs: `synth`, `bitstream`, `program` and `virtual-board`."""

from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from vexsaber import results
from vexsaber.cli import options
from vexsaber.fpga import bitstream as bitstreams
from vexsaber.fpga import link, programmer, rows, synthesis, virtual
from vexsaber.fpga.boards import DEFAULT_MHZ
from vexsaber.fpga.design import Design
from vexsaber.fpga.flows import BITSTREAM, Route, choose_flow
from vexsaber.measure.areas import Built, measure_areas
from vexsaber.report import tables
from vexsaber.report.circuits import circuits
from vexsaber.report.sheet import Cell, Sheet, show
from vexsaber.results import Results
from vexsaber.results.outputs import kinds
from vexsaber.results.outputs.growing import growing
from vexsaber.results.outputs.guard import guarding, optional, save_result_file
from vexsaber.support.console import err, out, printable
from vexsaber.support.errors import InputError

commands = typer.Typer()

Dsp = Annotated[bool, Option("--dsp/--no-dsp", help="Whether multipliers may use DSP blocks.")]
Seeds = Annotated[
    options.Names, Option(metavar="NUMBERS", help="Route with each and keep the best. [default: 1]")
]


@commands.command()
def synth(
    soc: options.Socs = None,
    settings: options.Settings = None,
    board_name: options.BoardName = None,
    dsp: Dsp = True,
    liberty: Annotated[
        Path | None, Option(metavar="FILE", help="Also give the gates and the longest path in these cells.")
    ] = None,
    route: Annotated[
        bool, Option("--route", help="Also place and route, for the clock and the critical path.")
    ] = False,
    seed: Seeds = None,
    json_file: options.Json = None,
) -> None:
    """Synthesize with Yosys and show each unit's area, by default of `full`. Fails if it does not fit.

    \b
    Examples:
      vexsaber synth --soc all --json area.json
      vexsaber synth --soc full --set beats=4 --board arty-a7-100t
      vexsaber synth --soc base,full --liberty cells.lib
      vexsaber synth --soc base --route --seed 1,2,3
    """
    socs = options.chosen_socs(soc, settings, default="full")
    board = options.chosen_board(board_name, socs)
    seeds = options.numbers("--seed", seed)
    with growing(json_file, kinds.AREAS, others=[liberty]) as result_file:

        def show_and_save(built: Built, so_far: Results) -> None:
            _show_built(built)
            save = result_file.save_whole if len(so_far.results) == len(socs) else result_file.save_part
            save(so_far)

        measure_areas(
            socs, board, dsp=dsp, liberty=liberty, route=route, seeds=seeds, on_progress=show_and_save
        )


def _show_built(built: Built) -> None:
    if built.routes:
        _show_routes(built.design, built.routes)
    else:
        show(_units_sheet(built.design, built.netlist))
    for sheet in tables.gates(circuits([built.row])):
        show(sheet)
    if path := built.row.longest_path:
        out.print(printable(f"The longest path runs from {path.start} to {path.end}.\n"))


def _units_sheet(design: Design, netlist: synthesis.Netlist) -> Sheet:
    capacity = design.board.capacity
    areas = {**netlist.units, "total": netlist.total, "capacity": capacity}
    lines: list[list[Cell]] = [[name, *astuple(area)] for name, area in areas.items()]
    shares = zip(astuple(netlist.total), astuple(capacity), strict=True)
    lines.append(["used", *(f"{used / limit:.0%}" for used, limit in shares)])
    note = "Source: Yosys synthesis, not placed or routed."
    return Sheet(design.title, ("unit", "LUT", "FF", "DSP", "BRAM"), lines, 1, note)


def _show_routes(design: Design, routes: Sequence[Route]) -> None:
    if steps := routes[0].critical_path:
        lines: list[list[Cell]] = [[name, cells or None, f"{time:.2f}"] for name, cells, time in steps]
        title = f"Critical path of {design.title}, seed {routes[0].seed}"
        note = f"A name such as top.v:100 is a line of {design.verilog()}."
        has_lines = any(step.signal.startswith("top.v") for step in steps)
        sheet = Sheet(title, ("signal", "through", "ns"), lines, 2, note if has_lines else "")
        show(sheet.without_empty_columns())
    show(tables.area_sheet([rows.routed(design, route) for route in routes]))


@commands.command()
def bitstream(
    soc: options.OneSoc = "full",
    settings: options.Settings = None,
    board_name: options.BoardName = None,
    flow_name: Annotated[
        str | None, Option("--flow", metavar="NAME", help="vivado or open. [default: what is installed]")
    ] = None,
    mhz: Annotated[int, Option(metavar="N", help="The SoC's clock.")] = DEFAULT_MHZ,
    baud: Annotated[int, Option(metavar="N", help="The serial port's rate.")] = link.BAUD_RATES[0],
    dsp: Dsp = True,
    seed: Seeds = None,
    folder: Annotated[
        Path | None,
        Option("--out", metavar="DIR", help="A new folder, or an earlier project. [default: in the cache]"),
    ] = None,
    json_file: options.Json = None,
) -> None:
    """Place and route, report the clock, and write a bitstream if it meets timing.

    \b
    Examples:
      vexsaber bitstream --soc full --board arty-a7-35t --flow vivado
      vexsaber bitstream --soc base --board ulx3s-85f --seed 1,2,3 --json clock.json
    """
    chosen = options.chosen_soc(soc, settings)
    design = Design(chosen, options.chosen_board(board_name, [chosen]), mhz, baud, dsp)
    flow = choose_flow(design, flow_name and flow_name.lower())
    if warning := flow.warning():
        err.print(f"warning: {warning}")
    folder = folder or bitstreams.default_folder(design.soc, design.board)
    with guarding(optional("--json", json_file, kinds.AREAS), [folder / name for name in flow.file_names()]):
        routes = bitstreams.build(flow, options.numbers("--seed", seed) or [1], folder)
        _show_routes(design, routes)
        if json_file:
            provenance = results.provenance([design.soc], "routing", flow.tools())
            best = Results(provenance=provenance, results=[rows.routed(design, routes[0])])
            save_result_file(best, json_file)
        bitstreams.require_timing(flow, routes[0], folder)
    out.print(f"Bitstream for {mhz} MHz: {folder / BITSTREAM}")


@commands.command()
def program(
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="[default: the last one built]")] = None,
    soc: options.OneSoc = "full",
    board_name: options.BoardName = None,
    flash: Annotated[bool, Option("--flash", help="Write it to flash, to survive power-off.")] = False,
) -> None:
    """Load a bitstream into a board, with openFPGALoader.

    \b
    Example:
      vexsaber program --soc full --board arty-a7-35t
    """
    chosen = options.chosen_soc(soc, None)
    board = options.chosen_board(board_name, [chosen])
    file = file or bitstreams.default_folder(chosen, board) / BITSTREAM
    out.print(programmer.program(board, file, flash=flash))


@commands.command()
def virtual_board(soc: options.OneSoc = "full", settings: options.Settings = None) -> None:
    """Simulate the board behind a pseudo-terminal, whose path is the first line of output.

    \b
    Example:
      vexsaber virtual-board --soc full     # then, elsewhere: vexsaber bench --port /dev/pts/N
    """
    chosen = options.chosen_soc(soc, settings)
    with virtual.virtual_board(virtual.virtual_design(chosen).verilog()) as board:
        print(board.port, flush=True)
        err.print(f"A simulated board with the SoC `{chosen.label}`. Ctrl-C switches it off.")
        try:
            board.process.wait()
        except KeyboardInterrupt:
            return
    raise InputError("the board's simulator stopped")
