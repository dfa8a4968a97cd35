"""No call finds what another left in an extension's registers, or in the Keccak unit's buffer."""

import pytest
import toy_folders as toys
from support import FULL

import vexsaber
from vexsaber import extensions
from vexsaber.build.firmware import Sources, build_server
from vexsaber.targets import Emulator, Session, Simulator

pytestmark = pytest.mark.slow

EXTENSION = {
    "isa.toml": """
[groups.keeper]
summary = "A CSR, and a register that only its instruction can reach"

[csrs.kept]
address = 0x8C0
groups = ["keeper"]
summary = "Any word."

[instructions.exchange]
group = "keeper"
format = "user"
operands = ["rd", "rs1"]
pipe = "scalar"
latency = 1
summary = "rd = the rs1 of the last exchange."
""",
    "model.py": """
def exchange(rs1, *, m):
    earlier, m.hidden = getattr(m, "hidden", 0), rs1
    return earlier
""",
    "rtl/KeeperPlugin.scala": """
package vexsaber.scalar

import spinal.core._
import vexriscv.VexRiscv
import vexsaber.cpu.CustomPlugin
import vexsaber.soc.SocConfig

class KeeperPlugin(soc: SocConfig) extends CustomPlugin(soc, _.is("exchange")) {
  override def build(cpu: VexRiscv): Unit =
    cpu plug new Area {
      val hidden = RegInit(B(0, 32 bits))
      when(issuing) {
        hidden := cpu.execute.input(cpu.config.RS1)
      }
      result(cpu.execute, hidden)
    }
}
""",
    "calls.c": """
#include <vexsaber/isa.h>
uint32_t in_register(uint32_t word) { return vx_exchange(word); }
uint32_t in_csr(uint32_t word) { __asm__ volatile("csrrw %0, 0x8C0, %0" : "+r"(word)); return word; }
""",
}

IN_BUFFER = """
#include <vexsaber/isa.h>
uint32_t in_buffer(uint32_t word) {
    uint32_t rows[256] __attribute__((aligned(16)));
    const uint32_t count = vx_kdeliver(rows, 64), lane[2] = {word, word};
    vx_kabsorb(lane, 0, 1);
    vx_write_gathered(1016);
    vx_kappend(1);
    return count + rows[255];
}
"""


def carried(session, function):
    session.call(function, 7)
    return session.call(function, 0).value


def test_the_keccak_units_buffer(tmp_path):
    (source := tmp_path / "calls.c").write_text(IN_BUFFER)
    with Simulator(FULL).start(build_server(Sources(files=[source]), FULL)) as session:
        assert carried(session, "in_buffer") == 1024 + 7
        with session.isolated():
            assert carried(session, "in_buffer") == 0


def test_a_csr_and_a_plugins_own_register(tmp_path):
    with extensions.using(toys.written(tmp_path / "keeper", EXTENSION)):
        soc = vexsaber.choose_soc("base", keeper=True)
        image = build_server(Sources(files=[tmp_path / "keeper" / "calls.c"]), soc)
        for target in Simulator(soc), Emulator(soc):
            with target.start(image) as session:
                assert [carried(session, name) for name in ("in_csr", "in_register")] == [7, 7]
                with session.isolated():
                    assert [carried(session, name) for name in ("in_csr", "in_register")] == [0, 0]
        with Simulator(soc).boot(image) as link, (board := Session(link, image, soc)).isolated():
            assert carried(board, "in_csr") == 0
