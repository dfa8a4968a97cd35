"""Result files that an earlier release wrote still open."""

from pathlib import Path

from support import vexsaber

from vexsaber import results

FOLDER = Path(__file__).parent / "old_results"


def test_cycles_and_area_reach_a_report():
    files = FOLDER / "cycles.json", FOLDER / "area.json"
    cycles, area = (results.load(file).results for file in files)
    report = vexsaber("report", *files)
    assert f"{cycles[0].cycles:,}" in report
    assert f"{area[-1].lut:,}" in report
