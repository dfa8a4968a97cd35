"""The regions that a program names, and `run --json`."""

import pytest
from debugging import program_of
from support import BASE, vexsaber

from vexsaber import results
from vexsaber.measure.regions import Regions
from vexsaber.support.errors import VexSaberError
from vexsaber.targets import Simulator

PROGRAM = """
#include <unistd.h>
#include "platform/platform.h"
#define NOPS(count) __asm__ volatile(".rept " #count "\\n nop\\n .endr")
__attribute__((noipa)) void use_stack(void) { volatile char bytes[5000]; bytes[0] = 1; (void)bytes[0]; }
int main(void) { BODY; return 0; }
"""


def measured(body):
    image, regions, simulator = program_of(PROGRAM.replace("BODY", body)), Regions(), Simulator(BASE)
    simulator.run(image, print, regions.take)
    return {row.op: row for row in regions.rows("app.c", "default", image, simulator)}


def test_a_region_counts_its_own_instructions_and_none_of_the_marks():
    rows = measured("""
        vx_region_begin("ten"); NOPS(10); vx_region_end();
        vx_region_begin("outer"); NOPS(100);
        vx_region_begin("ten"); NOPS(30); vx_region_end();
        vx_region_begin("empty"); vx_region_end();
        vx_region_end();
        use_stack()
    """)
    ten, outer = rows["ten"], rows["outer"]
    assert (ten.runs, ten.min_cycles, ten.cycles, ten.max_cycles, ten.instructions) == (2, 10, 20, 30, 20)
    assert 130 <= outer.cycles == outer.instructions <= 132  # a name's address may take two instructions
    assert "empty" not in rows
    assert 5000 < ten.ram_bytes < 6000


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("", "measured no region"),
        ("vx_region_end()", "no region was open"),
        ('vx_region_begin("open")', "never ended its region 'open'"),
        (f'vx_region_begin("{"x" * 65}")', "1 to 64 bytes"),
        ('vx_region_begin("a"); NOPS(1); vx_region_end(); _exit(0)', "must return from main or call exit"),
    ],
)
def test_mistakes_are_named(body, complaint):
    with pytest.raises(VexSaberError, match=complaint):
        measured(body)


def test_report_takes_the_rows(tmp_path):
    body = 'vx_region_begin("keygen"); NOPS(77); vx_region_end();'
    body += 'vx_region_begin("=µ|"); NOPS(55); vx_region_end()'
    (tmp_path / "app.c").write_text(PROGRAM.replace("BODY", body))
    assert "77" in vexsaber("run", "app.c", "--soc", "base", "--json", "app.json", cwd=tmp_path)
    rows = results.load(tmp_path / "app.json").results
    assert [(*row.key, row.cycles, row.verified) for row in rows] == [
        ("app.c", "base", "default", "keygen", 77, False),
        ("app.c", "base", "default", "=µ|", 55, False),
    ]
    report = vexsaber("report", "app.json", cwd=tmp_path)
    assert all(text in report for text in ("| 77 |", "| 55 |", r"=µ\|"))
