"""Area and the netlist, with the real Yosys."""

import hashlib
import json
from collections import Counter
from contextlib import closing

import block_ram
import pytest
from netlists import published, yosys
from support import BASE, FIRMWARE, FULL, SCALAR, SCHEMES, VECTOR, WIDE, case, vexsaber

from vexsaber.build import preload
from vexsaber.build.firmware import Sources, build_program
from vexsaber.fpga import selftest, synthesis, virtual
from vexsaber.fpga.boards import BOARDS, DEFAULT_BOARD, Area
from vexsaber.fpga.design import Design
from vexsaber.fpga.link import SerialLink
from vexsaber.fpga.loader import Loader
from vexsaber.soc import RAM_BASE, RAM_BYTES
from vexsaber.support.errors import InputError, ResultError
from vexsaber.targets import Simulator

ARTY = BOARDS[DEFAULT_BOARD]

# `mulmod` and `mul` both multiply the low halves of rs1 and rs2, and Yosys makes that product once.
SHARED_PRODUCTS = 1


@pytest.mark.parametrize(
    "soc",
    [
        *map(case, (BASE, SCALAR, FULL)),
        *(pytest.param(soc, id=soc.name, marks=pytest.mark.release) for soc in (VECTOR, WIDE)),
    ],
)
def test_todays_area_is_the_published_one(soc):
    row = published(soc, "area", "area-wide")
    area = synthesis.synthesize(Design(soc, BOARDS[row.board])).total
    assert area == Area(lut=row.lut, ff=row.ff, dsp=row.dsp, bram=row.bram)


def test_base_and_scalar_keep_their_budgets():
    base, scalar = (synthesis.synthesize(Design(soc, ARTY)).total for soc in (BASE, SCALAR))
    assert base.lut <= 3000
    assert base.lut < scalar.lut <= base.lut + 1200


def cells_of(soc):
    netlist = json.loads((synthesis.synthesize(Design(soc, ARTY)).folder / "netlist.json").read_text())
    return [cell for module in netlist["modules"].values() for cell in module["cells"].values()]


@pytest.mark.parametrize("options", ["", "-flatten"])
def test_a_plain_synthesis_leaves_no_net_undriven_and_no_sum_in_a_dsp_block(options):
    script = [
        "read_verilog top.v",
        f"synth_xilinx {options} -run :coarse",
        "simplemap t:*dff*",  # so that the dead bits of a register that moved in part are cleaned away
        "opt_clean",
        "check -assert",
        "select -assert-min 80 t:DSP48E1",
        "select -assert-none r:USE_DPORT=TRUE",
    ]
    yosys({"top.v": Design(FULL, ARTY).verilog().read_text()}, "\n".join(script))


def synthesized_product(logic, folder):
    (verilog := folder / "top.v").write_text(
        "module BoardTop(input clk, input signed [7:0] a, b, c, output signed [15:0] p, output [7:0] q);\n"
        f"{logic}\nassign p = s * c;\nendmodule\n"
    )
    return synthesis.run_yosys("Synthesizing", verilog, synthesis.script(Design(BASE, ARTY), by_unit=False))


SUM = "assign q = 0; wire signed [7:0] s ="
SHARED_SUM = "reg signed [7:0] s; always @(posedge clk) s <= a + b; assign q = s;"


@pytest.mark.parametrize(
    ("miscompiled", "mended"),
    [
        (SHARED_SUM, f"(* keep *) {SHARED_SUM}"),  # q would have no driver
        (f"{SUM} a + b;", f"{SUM} ~(~a - b);"),  # s would not wrap
        (f"{SUM} a - b;", f"{SUM} ~(~a + b);"),
    ],
)
def test_a_sum_that_would_move_into_a_dsp_block_is_refused_with_a_remedy(miscompiled, mended, tmp_path):
    with pytest.raises(InputError, match=r"(?s)\(\* keep \*\).*~\(~a - b\).*assign p = s \* c;"):
        synthesized_product(miscompiled, tmp_path)
    with pytest.raises(InputError, match="would move a sum"):
        synthesis.refuse_pre_adders(tmp_path / "top.v", "BoardTop")
    assert synthesized_product(mended, tmp_path).total.dsp == 1
    synthesis.refuse_pre_adders(tmp_path / "top.v", "BoardTop")


def test_block_ram_has_only_modes_that_releases_of_the_open_flow_configure():
    """Those get wrong the simple-dual-port mode, cascades, and a RAMB36's width 1 and ninth bit."""
    shapes = Counter()
    for cell in (cell for cell in cells_of(BASE) if cell["type"].startswith("RAMB")):
        settings = cell["parameters"]
        assert (settings["RAM_MODE"], settings.get("RAM_EXTENSION_A", "NONE")) == ("TDP", "NONE")
        shapes[cell["type"], *(int(settings[f"READ_WIDTH_{port}"], 2) for port in "AB")] += 1
    assert shapes == {("RAMB18E1", 2, 2): 64, ("RAMB18E1", 4, 4): 32, ("RAMB18E1", 18, 18): 1}


def test_full_keeps_its_budget(tmp_path):
    assert "Keccak unit" in vexsaber("synth", "--soc", "full", "--json", tmp_path / "area.json")
    (row,) = json.loads((tmp_path / "area.json").read_text())["results"]
    assert row["lut"] <= 17_000
    assert row["dsp"] <= 88
    assert row["bram"] <= 50
    assert row["fmax_mhz"] is None
    assert row["dsp"] == marked_blocks(Design(FULL, ARTY)) - SHARED_PRODUCTS < 88


@pytest.mark.release
def test_wide_keeps_its_budget():
    design = Design(WIDE, BOARDS["arty-a7-100t"])
    area = synthesis.synthesize(design).total
    assert area.lut <= 42_000
    assert area.dsp == marked_blocks(design) - SHARED_PRODUCTS < 228
    assert marked_multipliers(design, "no") > 0


def marked_multipliers(design, answer):
    return design.verilog().read_text().count(f'(* use_dsp = "{answer}" *)')


def marked_blocks(design):
    """In each column of the vector unit, one of Montgomery's products is 32 bits wide and takes two."""
    return marked_multipliers(design, "yes") + design.soc.beats


def test_no_multiplier_is_marked_for_a_dsp_block_without_them():
    design = Design(BASE, ARTY, dsp=False)
    assert (marked_multipliers(design, "yes"), marked_multipliers(design, "no")) == (0, 4)


@pytest.mark.parametrize(
    ("area", "complaint"),
    [(Area(20_801, 0, 0, 48), "20,801 LUT of 20,800"), (Area(bram=96), "one copy is 48")],
)
def test_a_design_that_does_not_fit_fails(area, complaint, tmp_path):
    with pytest.raises(ResultError, match=complaint):
        synthesis.check_fit(
            Design(BASE, ARTY), synthesis.Netlist(tmp_path, {synthesis.UNITS["BoardTop"]: area})
        )


@pytest.mark.parametrize(
    ("logic", "complaint"), [("if (a) y = b;", "latches"), ("y = a ? b : ~y;", "combinational loop")]
)
def test_bad_structure_is_refused(logic, complaint, tmp_path):
    (verilog := tmp_path / "top.v").write_text(
        f"module BoardTop(input a, b, output reg y); always @* {logic} endmodule"
    )
    with pytest.raises(ResultError, match=complaint):
        synthesis.run_yosys("Synthesizing", verilog, synthesis.script(Design(BASE, ARTY), by_unit=False))


def netlist_with(image):
    """`full` after a plain synth_xilinx, with the image in its block RAMs, and models of the cells."""
    design, ram = virtual.virtual_design(FULL), bytearray(RAM_BYTES)
    for address, data in image.segments:
        ram[address - RAM_BASE : address - RAM_BASE + len(data)] = data
    verilog = design.verilog().read_text()
    files, start = {"top.v": "`define VEXSABER_PRELOAD\n" + preload.with_preloading(verilog)}, 0
    for part, depth in enumerate(preload.part_depths(verilog)):
        end = start + 16 * depth
        files |= {f"part_{part}_lane_{n}.hex": ram[start + n : end : 16].hex("\n") for n in range(16)}
        start = end
    cells = yosys(files, "read_verilog top.v\nsynth_xilinx\nwrite_verilog -noattr out.v")
    models = [
        *("read_verilog +/xilinx/cells_sim.v", "read_verilog -overwrite block_ram.v", "read_verilog cells.v"),
        *("hierarchy -check -top BoardTop", "proc", "flatten", "opt_expr", "opt_clean -purge"),
        "write_verilog -noattr out.v",
    ]
    return yosys({"cells.v": cells.read_text(), "block_ram.v": block_ram.MODELS}, "\n".join(models))


@pytest.mark.release
def test_a_plain_netlist_passes_a_kat_in_the_cycles_of_the_rtl(monkeypatch):
    monkeypatch.setattr("vexsaber.fpga.link._DEAD_SECONDS", 600)  # a netlist takes its bytes in slowly
    scheme = SCHEMES["saber"]
    answer = scheme.answer(0)
    coins = Sources(
        files=[FIRMWARE / "one_kat.c"],
        defines=[f"COINS={str([*b''.join(scheme.coins(answer['seed']))])[1:-1]}"],
    )
    image = build_program(scheme.library(FULL) + coins, FULL)
    wanted = bytearray()
    assert Simulator(FULL).run(image, wanted.extend) == 0
    assert (
        hashlib.sha3_256(b"".join(answer[field] for field in ("pk", "sk", "ct", "ss", "ss"))).hexdigest()
        in wanted.decode()
    )

    short_functions = "--output-split-cfuncs", "200"  # or the C++ compiler takes many minutes
    with (
        virtual.virtual_board(netlist_with(image), short_functions) as board,
        closing(SerialLink(board.port)) as link,
    ):
        printed = Loader(link).run([], RAM_BASE)
        while more := link.receive(1 << 23):
            printed += more
        assert printed.startswith(wanted)
        assert selftest.wrong_instructions(Loader(link), FULL) == []  # Saber leaves most multipliers idle
