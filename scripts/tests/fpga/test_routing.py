"""Routing with the real tools, and the very netlist that they are given. All of it is for a release."""

import hashlib
import json
import re
from collections import Counter
from contextlib import closing
from functools import cache

import block_ram
import pytest
from netlists import published, yosys
from support import BASE, FIRMWARE, FULL, MASKED, SCALAR, SCHEMES, VECTOR, WIDE, each_soc

from vexsaber.build import preload
from vexsaber.build.includes import text_folder
from vexsaber.fpga import synthesis, virtual
from vexsaber.fpga.boards import BOARDS, DEFAULT_BOARD
from vexsaber.fpga.design import TOP, Design
from vexsaber.fpga.flows import Trellis, XRay
from vexsaber.fpga.link import SerialLink
from vexsaber.fpga.loader import Loader
from vexsaber.measure.program import Setup, build
from vexsaber.soc import RAM_BASE
from vexsaber.targets import Simulator
from vexsaber.tools import xilinx

pytestmark = pytest.mark.release

LEAST_MHZ = {BASE: 80, SCALAR: 80, VECTOR: 70, FULL: 70, WIDE: 62, MASKED: 60}


def on_arty(soc):
    return Design(soc, BOARDS["arty-a7-100t" if soc in (WIDE, MASKED) else DEFAULT_BOARD])


@each_soc(LEAST_MHZ)
def test_the_clock_of_the_artix_7(soc):
    if (flow := XRay(on_arty(soc))).missing():
        xilinx.install()
    first, row = flow.route(1), published(soc, "clock", "clock-wide", "clock-masked")
    assert first.caveat is None, "our timing must be nextpnr's, on the paths that both see"
    assert first.area.lut == row.lut
    # Not the published clock: Debian's version moves, and one seed does not always give one placement.
    routes = (flow.route(seed) for seed in (1, 2, 3))
    assert any(route.hold_met and route.fmax_mhz >= LEAST_MHZ[soc] for route in routes)


def test_masked_keeps_its_budget_and_no_flip_flop_of_its_state_reads_three_shares():
    netlist = synthesis.synthesize(on_arty(MASKED), by_unit=False)
    assert netlist.total.lut <= 44_000
    script = "read_json in.json; setattr -unset keep_hierarchy; setattr -mod -unset keep_hierarchy; flatten"
    flat = yosys(
        {"in.json": (netlist.folder / "netlist.json").read_text()}, f"{script}; write_json flat.json"
    )
    cells = json.loads(flat.with_name("flat.json").read_text())["modules"][TOP]["cells"]

    def bits(name, direction):
        cell = cells[name]
        ports = (port for port, way in cell.get("port_directions", {}).items() if way == direction)
        return [bit for port in ports for bit in cell["connections"][port]]

    def share_of(name):
        return frozenset(re.findall(r"sharedState_1\.shares_(\d)", name))

    def shares_read(name):
        return frozenset().union(*map(shares_behind, bits(name, "input")))

    @cache
    def shares_behind(bit):
        """Those whose flip-flops reach it within a cycle."""
        kind = cells[drivers[bit]]["type"] if bit in drivers else ""
        if kind.startswith(("LUT", "INV", "MUXF", "CARRY")):
            return shares_read(drivers[bit])
        return share_of(drivers[bit]) if kind.startswith("FD") else frozenset()

    drivers = {bit: name for name in cells for bit in bits(name, "output")}
    flip_flops = [name for name, cell in cells.items() if cell["type"].startswith("FD")]
    read = Counter((bool(share_of(name)), len(shares_read(name))) for name in flip_flops)
    assert (read[True, 2], read[True, 3]) == (3 * 1600, 0)
    assert read[False, 3] == 2 * 64, "only a squeezed lane, on its way to RAM and past the sampler"


@each_soc([BASE, FULL])
def test_the_ulx3s_gets_a_bitstream_at_50_mhz(soc):
    flow = Trellis(Design(soc, BOARDS["ulx3s-85f"], mhz=50))
    route = flow.route(1)
    assert route.timing_met
    assert route.fmax_mhz == published(soc, "clock-ulx3s").fmax_mhz
    assert flow.bitstream(route).stat().st_size > 100_000


# Round the netlist, which has no `idle`, and in the place of its PLL.
SURROUNDINGS = """
module Board(input oscillator, reset_button, uart_rx, output uart_tx, idle);
  BoardTop routed(.oscillator(oscillator), .reset_button(reset_button), .uart_rx(uart_rx), .uart_tx(uart_tx));
  assign idle = 0;
endmodule
module PLLE2_BASE(input CLKIN1, CLKFBIN, RST, PWRDWN, output CLKOUT0, CLKFBOUT, LOCKED);
  parameter CLKIN1_PERIOD = 0, DIVCLK_DIVIDE = 0, CLKFBOUT_MULT = 0, CLKOUT0_DIVIDE = 0;
  assign {CLKOUT0, CLKFBOUT, LOCKED} = {CLKIN1, 2'b01};
endmodule
"""
# One expression each, where Yosys's models have one for each input.
LUTS = "".join(
    f"module LUT{size}(output O, input {inputs});\n"
    f"  parameter [{2**size - 1}:0] INIT = 0;\n  assign O = INIT >> {{{inputs}}};\nendmodule\n"
    for size in range(1, 7)
    for inputs in [", ".join(f"I{n}" for n in reversed(range(size)))]
)


def load_block_rams(cells, design, image):
    """Over the serial line, the image would take 40 million cycles. A lane's blocks share each byte."""
    ram = bytearray(design.soc.ram_bytes)
    for address, data in image.segments:
        ram[address - RAM_BASE : address - RAM_BASE + len(data)] = data
    depths = preload.part_depths(design.verilog().read_text())
    for name, cell in cells.items():
        if block := re.search(r"part_(\d+)_lane_(\d+)\.0\.(\d+)$", name):
            part, lane, index = map(int, block.groups())
            values = ram[lane :: preload.LANES][sum(depths[:part]) :][: depths[part]]
            width = min(8, int(cell["parameters"]["READ_WIDTH_A"], 2))
            bits = "".join(f"{value:08b}"[::-1][index * width :][:width] for value in values)
            for row in range(len(bits) // 256):
                cell["parameters"][f"INIT_{row:02X}"] = bits[256 * row : 256 * (row + 1)][::-1]


def routed_netlist_with(image, design):
    """Only what its block RAMs hold at the start differs from the file that nextpnr reads."""
    netlist = json.loads((synthesis.synthesize(design, by_unit=False).folder / "netlist.json").read_text())
    ours = {name: each for name, each in netlist["modules"].items() if "blackbox" not in each["attributes"]}
    load_block_rams(ours[TOP]["cells"], design, image)
    files = {
        "netlist.json": json.dumps({"modules": ours}),
        "models.v": SURROUNDINGS + LUTS,
        "block_ram.v": block_ram.MODELS,
    }
    script = [
        *("read_json netlist.json", "read_verilog +/xilinx/cells_sim.v", "read_verilog -overwrite models.v"),
        "read_verilog -overwrite -lib block_ram.v",  # Yosys would write a statement for each word
        *("hierarchy -check -top Board", "setattr -unset keep_hierarchy", "proc", "flatten"),
        *("opt_expr", "opt_clean -purge", f"rename -top {TOP}", "write_verilog -noattr out.v"),
    ]
    whole = yosys(files, "\n".join(script)).read_text() + block_ram.MODELS
    return text_folder({"netlist.v": whole}) / "netlist.v"


def reference_outputs(coins):
    for name, keygen_bytes in (("saber", 96), ("ml-kem-768", 64)):
        pk, sk = SCHEMES[name].keygen(coins[:keygen_bytes])
        ct, secret = SCHEMES[name].encaps(pk, coins[:32])
        yield pk + sk + ct + secret + secret
    pk, sk = SCHEMES["ml-dsa-65"].keygen(coins[:32])
    yield pk + sk + SCHEMES["ml-dsa-65"].sign(sk, coins, coins[:32])


@each_soc([FULL, WIDE])
def test_the_routed_netlist_runs_three_schemes_in_the_cycles_of_the_rtl(soc, monkeypatch):
    monkeypatch.setattr("vexsaber.fpga.link._DEAD_SECONDS", 600)  # a netlist takes its bytes in slowly
    schemes = [SCHEMES[name] for name in ("saber", "ml-kem-768", "ml-dsa-65")]
    image, wanted = build([FIRMWARE / "three_schemes.c"], Setup(soc, schemes)), bytearray()
    assert Simulator(soc).run(image, wanted.extend) == 0
    digests = (hashlib.sha3_256(each) for each in reference_outputs(bytes([1, 2, 3]).ljust(96, b"\0")))
    assert [line.split()[:2] for line in wanted.decode().splitlines()] == [
        [digest.hexdigest()[:16], "0"] for digest in digests
    ]

    design = on_arty(soc)
    netlist = routed_netlist_with(image, design)
    short_functions = "--output-split-cfuncs", "200"  # or the C++ compiler takes many minutes
    with (
        virtual.virtual_board(netlist, short_functions, design.cycles_per_bit) as board,
        closing(SerialLink(board.port)) as link,
    ):
        printed = Loader(link).run([], RAM_BASE)
        while len(printed) < len(wanted) and wanted.startswith(printed) and (more := link.receive(1 << 22)):
            printed += more
        assert printed[: len(wanted)] == wanted
