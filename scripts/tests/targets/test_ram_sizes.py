"""`--set ram=KIB`, in simulation, on a board and in an export. test_memories.py checks the RAM itself."""

import pytest
from support import BASE, EXAMPLES, FULL, SCHEMES, make, vexsaber

from vexsaber.build.firmware import Sources, build_server
from vexsaber.export import export
from vexsaber.extensions import NO_EXTENSIONS
from vexsaber.fpga import virtual
from vexsaber.fpga.boards import BOARDS
from vexsaber.fpga.design import Design
from vexsaber.fpga.target import connect
from vexsaber.measure.sweep.jobs import crossed
from vexsaber.support.errors import InputError
from vexsaber.targets import Simulator
from vexsaber.verification import directed
from vexsaber.verification.checks import check_program
from vexsaber.verification.stimulus import random_program

BIG_ARRAY = """
#include <stdio.h>
static volatile char big[400 * 1024];
int main(void) { big[sizeof big - 1] = 42; printf("%d\\n", big[sizeof big - 1] + big[0]); }
"""


def with_ram(kib, soc=BASE):
    return soc.with_settings([f"ram={kib}"])


def test_the_size_shows_unless_it_is_the_usual_one():
    labels = [soc.label for soc in crossed([FULL], ["beats=4", "RAM = 16", "192", "4096"])]
    assert labels == ["full (beats=4,ram=16)", "full (beats=4)", "full (beats=4,ram=4096)"]
    assert with_ram(512).description == "rv32im ram=512"


@pytest.mark.parametrize(
    "kib", ["", "0", "-16", "200", "4112", "1M", "on", "9" * 5000], ids=lambda kib: kib[:5]
)
def test_other_sizes_are_refused(kib):
    with pytest.raises(InputError, match="multiple of 16, up to 4096"):
        with_ram(kib)


@pytest.mark.parametrize(("board", "most"), [("arty-a7-35t", 192), ("arty-a7-100t", 512), ("ulx3s-85f", 384)])
def test_a_board_takes_what_it_has(board, most):
    Design(with_ram(most), BOARDS[board])
    with pytest.raises(InputError, match=f"ram={most + 16} does not fit {board}.* {board} {most}"):
        Design(with_ram(most + 16), BOARDS[board])


def test_the_regression_needs_the_usual_size():
    assert "need ram=192 or more" in vexsaber("verify", "--set", "ram=64", status=2)


def test_firmware_sees_the_size():
    source = Sources(generated={"size.c": "#include <vexsaber/soc.h>\nconst unsigned size = VX_RAM_BYTES;\n"})
    for kib in (192, 512):
        image = build_server(source, with_ram(kib))
        assert image.word_at(image.address("size")) == kib * 1024


@pytest.mark.slow
@pytest.mark.parametrize(("kib", "heap_kib"), [(64, 16), (192, 16), (4096, 992)])
def test_the_heap_grows_with_the_ram(kib, heap_kib):
    code = "#include <stdlib.h>\nint fits(unsigned bytes) { return malloc(bytes) != NULL; }\n"
    image = build_server(Sources(generated={"heap.c": code}), with_ram(kib))
    with Simulator(with_ram(max(kib, 192))).start(image) as session:
        assert [session.call("fits", (heap_kib + more) * 1024).value for more in (1, -5)] == [0, 1]


@pytest.mark.slow
def test_a_program_that_needs_more_runs_with_more(tmp_path):
    (program := tmp_path / "big.c").write_text(BIG_ARRAY)
    assert "does not fit in RAM" in vexsaber("run", program, "--soc", "base", status=2)
    assert "42\n" in vexsaber("run", program, "--soc", "base", "--set", "ram=4096")


@pytest.mark.slow
def test_the_model_and_the_rtl_agree_on_where_a_larger_ram_ends(seed):
    soc = with_ram(512, BASE.with_settings(["keccak=on"]))
    for image in (*directed.programs_for(soc).values(), random_program(soc, seed, 4000)):
        check_program(Simulator(soc, random_state=seed), image)


@pytest.mark.slow
def test_the_host_learns_the_size_of_a_board():
    with virtual.virtual_board(virtual.virtual_design(with_ram(48)).verilog()) as board:
        with connect(board.port, 10**8, NO_EXTENSIONS) as target:
            assert target.soc == with_ram(48)
        hello = "run", EXAMPLES / "hello.c", "--soc", "base", "--port", board.port
        assert "use --set ram=48" in vexsaber(*hello, status=2)
        assert "without the Keccak unit" in vexsaber(*hello, "--set", "ram=48")


@pytest.mark.slow
def test_an_export_has_the_size(tmp_path):
    export(with_ram(512), [SCHEMES["lightsaber"]], tmp_path)
    check = '#include <vexsaber/soc.h>\n_Static_assert(VX_RAM_BYTES == 512 * 1024, "");\n'
    (tmp_path / "big.c").write_text(check + BIG_ARRAY)
    make(tmp_path, "PROGRAM=big", "STACK_BYTES=4096")
    assert "RAM_PART_DEPTHS = 16384 16384\n" in (tmp_path / "config.mk").read_text()
