"""Gates and the longest path, in libraries and designs that are small enough to count by hand."""

import gzip

import pytest
from support import vexsaber

from vexsaber import results
from vexsaber.fpga import gates
from vexsaber.support.errors import InputError

FLIP_FLOP = """
  cell (keep) { area : 12; ff (IQ, IQN) { clocked_on : "C"; next_state : "D"; }
    pin (C) { direction : input; clock : true; } pin (D) { direction : input; }
    pin (Q) { direction : output; function : "IQ"; } }"""


def arc(pin, sense, ns):
    """Its delay is the same at every load."""
    row = f'"{ns}, {ns}, {ns}"'
    tables = ("cell_rise", "cell_fall", "rise_transition", "fall_transition")
    delays = "".join(f"{table} (any) {{ values ({row}, {row}, {row}); }} " for table in tables)
    return f'timing () {{ related_pin : "{pin}"; timing_sense : {sense}_unate; {delays}}} '


def gate(name, area, function, ns=None):
    pins = [pin for pin in "ABC" if pin in function]
    inputs = "".join(f"pin ({pin}) {{ direction : input; capacitance : 0.01; }} " for pin in pins)
    arcs = "".join(arc(pin, "negative" if "!" in function else "positive", ns) for pin in pins if ns)
    output = f'pin (Y) {{ direction : output; function : "{function}"; {arcs}}}'
    return f"\n  cell ({name}) {{ area : {area}; {inputs}{output} }}"


# No name gives its function away, and the two cheapest gates are no two-input NAND.
NANDS = gate("strong", 4, "!(A&B)") + gate("plain", 2, "A' + B'")
OTHERS = (
    gate("one", 1, "!A") + gate("two", 1.5, "!(A|B)") + gate("three", 3, "A") + gate("four", 3, "!(A&B&C)")
)

# The core is 8 NANDs. Outside it are 8 flip-flops of 6 NANDs each, and a RAM that must not count.
DESIGN = """
module VexRiscv(input [7:0] a, b, output [7:0] y); assign y = ~(a & b); endmodule
module Ram(input clock, input [7:0] address, data, output reg [7:0] word);
  reg [7:0] words [0:255];
  always @(posedge clock) begin words[address] <= data; word <= words[address]; end
endmodule
module Soc(input clock, input [7:0] a, b, output reg [7:0] q);
  wire [7:0] y, word;
  VexRiscv core(a, b, y);
  Ram ram(clock, a, y, word);
  always @(posedge clock) q <= word;
endmodule
"""


def liberty(cells=NANDS + OTHERS + FLIP_FLOP):
    return f"/* A library for tests. */\nlibrary (tiny) {{{cells}\n}}\n"


def count(folder, content, design=DESIGN):
    (folder / "my cells.lib").write_bytes(content)
    (folder / "soc.v").write_text(design)
    library = gates.read_library(folder / "my cells.lib")
    return library.name, library.nand, gates.map_verilog("Mapping", folder / "soc.v", library)


@pytest.mark.parametrize(
    "content",
    [
        liberty().encode(),
        liberty().replace("\n", "\r\n").encode("utf-8-sig"),
        gzip.compress(liberty().encode()),
    ],
    ids=["plain", "from Windows", "packed"],
)
def test_each_unit_is_counted_in_the_smallest_nand_and_without_the_ram(tmp_path, content):
    without_delays = gates.Mapped({"core": 8, "RAM, bus and peripherals": 48}, longest_path=None)
    assert count(tmp_path, content) == ("tiny", "plain", without_delays)


TIMED = liberty(
    """
  time_unit : "1ns"; capacitive_load_unit (1, pf);
  lu_table_template (any) { variable_1 : input_net_transition; variable_2 : total_output_net_capacitance;
    index_1 ("0.01, 1, 10"); index_2 ("0.001, 1, 10"); }"""
    + gate("plain", 2, "!(A&B)", ns=0.25)
    + gate("one", 1, "!A", ns=1)
    + gate("three", 3, "A", ns=1)
    + FLIP_FLOP
)
# A tree of NANDs, with two levels in the core and one outside it. A register may stand between them.
TREE = """
module VexRiscv(input [7:0] x, output [1:0] y);
  wire [3:0] pairs = ~(x[7:4] & x[3:0]);
  assign y = ~(pairs[3:2] & pairs[1:0]);
endmodule
module Ram(input clock); endmodule
module Soc(input clock, input [7:0] a, output reg last);
  reg [7:0] first;
  reg [1:0] middle;
  wire [1:0] y;
  VexRiscv core(first, y);
  always @(posedge clock) begin first <= a; middle <= y; last <= ~&SOURCE; end
endmodule
"""


@pytest.mark.parametrize(("source", "ns", "end"), [("y", 0.75, "last"), ("middle", 0.5, "middle")])
def test_the_longest_path_crosses_units_and_ends_at_a_register(tmp_path, source, ns, end):
    *_, mapped = count(tmp_path, TIMED.encode(), TREE.replace("SOURCE", source))
    assert mapped.longest_path == results.LongestPath(ns=ns, start="first", end=end)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("MACRO nand2", "has no `library"),
        (liberty(OTHERS + FLIP_FLOP), "no two-input NAND"),
        (liberty(NANDS + OTHERS), "needs a D flip-flop"),
        (liberty().replace("area : 12;", ""), "no area for keep"),
        (liberty()[:-40], "Reading the Liberty file"),
    ],
    ids=["another format", "no NAND", "no flip-flop", "no area", "truncated"],
)
def test_a_library_that_cannot_serve_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        count(tmp_path, text.encode())


def test_synth_reads_the_library_before_it_synthesizes(tmp_path):
    assert "cannot read" in vexsaber("synth", "--liberty", tmp_path / "none.lib", status=2)


@pytest.mark.slow
def test_synth_records_the_gate_equivalents_of_base(tmp_path):
    (tmp_path / "tiny.lib").write_text(TIMED)
    printed = vexsaber("synth", "--soc", "base", "--liberty", "tiny.lib", "--json", "out.json", cwd=tmp_path)
    (row,) = results.load(tmp_path / "out.json").results
    assert row.gate_equivalents == sum(unit["gate_equivalents"] for unit in row.units.values())
    # The register file alone is 992 flip-flops of 6 NANDs. The RAM would be 9 million.
    assert 6 * 992 < row.units["core"]["gate_equivalents"] < row.gate_equivalents < 200_000
    for text in (printed, vexsaber("report", tmp_path / "out.json")):
        assert f"{row.gate_equivalents:,}" in text and f"{row.longest_path.ns:.2f}" in text
