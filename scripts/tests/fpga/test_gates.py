"""Gate equivalents, with a library and a design that are small enough to count by hand."""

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


def gate(name, area, function):
    inputs = "".join(f"pin ({pin}) {{ direction : input; }} " for pin in "ABC" if pin in function)
    output = f'pin (Y) {{ direction : output; function : "{function}"; }}'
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


def count(folder, content):
    (folder / "my cells.lib").write_bytes(content)
    (folder / "soc.v").write_text(DESIGN)
    library = gates.read_library(folder / "my cells.lib")
    return library.name, library.nand, gates.count_gates("Mapping", folder / "soc.v", library)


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
    assert count(tmp_path, content) == ("tiny", "plain", {"core": 8, "RAM, bus and peripherals": 48})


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
    (tmp_path / "tiny.lib").write_text(liberty())
    printed = vexsaber("synth", "--soc", "base", "--liberty", "tiny.lib", "--json", "out.json", cwd=tmp_path)
    (row,) = results.load(tmp_path / "out.json").results
    assert row.gate_equivalents == sum(unit["gate_equivalents"] for unit in row.units.values())
    # The register file alone is 992 flip-flops of 6 NANDs. The RAM would be 9 million.
    assert 6 * 992 < row.units["core"]["gate_equivalents"] < row.gate_equivalents < 200_000
    for text in (printed, vexsaber("report", tmp_path / "out.json")):
        assert f"{row.gate_equivalents:,}" in text
