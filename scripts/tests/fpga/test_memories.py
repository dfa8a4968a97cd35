"""The memories in the generated Verilog. Vivado cannot run here, so its documented rules stand in."""

import math
import re
import struct
from dataclasses import dataclass

import pytest
from support import BASE, FULL

from vexsaber import export
from vexsaber.build import preload
from vexsaber.build.image import Image
from vexsaber.build.protocol import PIN_HALTED
from vexsaber.build.rtl import elaborate
from vexsaber.fpga.boards import BOARDS
from vexsaber.fpga.design import Design
from vexsaber.isa.encoding import encode
from vexsaber.soc import MEMORY_MAP, RAM_BASE
from vexsaber.targets import Simulator
from vexsaber.targets.trace import Kind
from vexsaber.verification.checks import recording
from vexsaber.verification.programs import constant, csr

KIB = 1024
DECLARATION = re.compile(r"reg \[(\d+):0\] (\w+) \[0:(\d+)\]")
# A process ends at the first `end` that is indented as it is.
STATEMENT = re.compile(r"^  always .*?^  end$|^  assign .*?$", re.MULTILINE | re.DOTALL)
# The ports of the RAM templates in Vivado's synthesis guide, UG901. M stands for the memory.
CLOCKED = r"always @\(posedge \w+\) begin if\(\w+\) begin {} end end"
PORTS = {
    "read and write": CLOCKED.format(
        r"if\(\w+\) begin M\[(\w+)\] <= \w+; end else begin \w+ <= M\[\1\]; end"
    ),
    "read": CLOCKED.format(r"\w+ <= M\[\w+\];"),
    "write": CLOCKED.format(r"M\[\w+\] <= \w+;"),
    "asynchronous read": r"assign \w+ = M\[\w+\];",
}
# Rows and width of a RAMB18 with two ports, from UG473.
HALF_BLOCKS = ((16384, 1), (8192, 2), (4096, 4), (2048, 9), (1024, 18))


@dataclass
class Memory:
    name: str
    width: int
    depth: int
    ports: list[str]

    @property
    def is_block(self):
        return "asynchronous read" not in self.ports

    @property
    def ramb36(self):
        """Vivado rounds the depth up to a power of two, and takes the shape that needs no multiplexer."""
        depth = 1 << (self.depth - 1).bit_length()
        rows, width = min((shape for shape in HALF_BLOCKS if shape[0] >= depth), default=HALF_BLOCKS[0])
        return math.ceil(depth / rows) * math.ceil(self.width / width) / 2


def port_of(memory, statement):
    """The name of the statement's template, or else the statement itself."""
    text = " ".join(statement.replace(f" {memory}[", " M[").split())
    return next((name for name, template in PORTS.items() if re.fullmatch(template, text)), text)


def memories(verilog):
    for module in verilog.split("endmodule"):
        statements = STATEMENT.findall(module)
        for top_bit, name, last_row in DECLARATION.findall(module):
            ports = [port_of(name, statement) for statement in statements if f"{name}[" in statement]
            yield Memory(name, int(top_bit) + 1, int(last_row) + 1, sorted(ports))


def check_shapes(found):
    for memory in found:
        assert memory.depth.bit_count() == 1, memory
        if not memory.is_block:
            assert {*memory.ports} == {"write", "asynchronous read"}, memory
            assert memory.ports.count("write") == 1, memory
        elif memory.ports:  # the array that a simulator preloads from has none
            assert memory.ports in (["read", "read and write"], ["read", "write"], ["read", "read"]), memory
            assert memory.depth <= 16 * KIB, memory


def ramb36(found):
    return sum(memory.ramb36 for memory in found if memory.ports and memory.is_block)


def ram_bytes(found):
    return sum(memory.depth * memory.width // 8 for memory in found if "read and write" in memory.ports)


def test_the_board_fits_the_35t_as_vivado_counts():
    found = [*memories(Design(FULL, BOARDS["arty-a7-35t"]).verilog().read_text())]
    check_shapes(found)
    assert ram_bytes(found) == 192 * KIB
    assert ramb36(found) == 48.5  # of 50; the half is the boot ROM


def test_the_export_fits_the_35t_as_vivado_counts():
    found = [*memories(export.exported_verilog(FULL))]
    check_shapes(found)
    assert (ram_bytes(found), ramb36(found)) == (192 * KIB, 48)


def test_sixteen_whole_lanes_would_not_fit():
    assert 16 * Memory("lane", 8, 12 * KIB, ["read", "read and write"]).ramb36 == 64


def with_ram(kib):
    return elaborate(BASE.with_settings([f"ram={kib}"]).elaboration(trace=True))


@pytest.mark.slow
@pytest.mark.parametrize("kib", [16, 128, 4080, 4096])
def test_other_sizes_have_the_same_shapes(kib):
    verilog = with_ram(kib).read_text()
    found = [*memories(verilog)]
    check_shapes(found)
    assert ram_bytes(found) == preload.LANES * sum(preload.part_depths(verilog)) == kib * KIB


@pytest.mark.parametrize("kib", [192, *(pytest.param(kib, marks=pytest.mark.slow) for kib in (16, 624))])
def test_the_host_loads_stores_and_fetches_reach_every_16_kib(kib):
    """The last row of each holds a mark and a function, which the program completes and then calls."""
    back, pointer, read, scratch = range(1, 5)
    end = RAM_BASE + kib * KIB
    places = range(RAM_BASE + 16 * KIB - 16, end, 16 * KIB)
    code = []
    for number, place in enumerate(places):
        code += [*constant(pointer, place), *constant(scratch, encode("addi", read, 0, number))]
        code.append(encode("sw", scratch, pointer, 8))
    for place in places:
        code += [*constant(pointer, place), encode("lw", read, pointer, 0), encode("jalr", back, pointer, 8)]
    # Just past the end, a load traps to the instruction after it.
    code += [*constant(pointer, end), encode("auipc", scratch, 0), encode("addi", scratch, scratch, 16)]
    code += [csr("csrrw", 0, "mtvec", scratch), encode("lw", read, pointer, 0)]
    code += [csr("csrrs", read, "mtval", 0), *constant(pointer, MEMORY_MAP["PINS"])]
    code += [encode("addi", scratch, 0, PIN_HALTED), encode("sw", scratch, pointer, 0), encode("jal", 0, 0)]
    rows = [(place, struct.pack("<4I", place, 0, 0, encode("jalr", 0, back, 0))) for place in places]
    image = Image(BASE, [(RAM_BASE, struct.pack(f"<{len(code)}I", *code)), *rows], {})

    simulator = Simulator(BASE, verilog=with_ram(kib), random_state=1, max_cycles=10_000)
    with recording(simulator, Kind.RETIRE) as (traced, events):
        traced.run(image, print)
        values = [event.c for event in events() if event.flags and (event.b >> 7) & 31 == read]
    assert values == [*(value for number, place in enumerate(places) for value in (place, number)), end]
