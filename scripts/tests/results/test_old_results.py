"""Result files that an earlier release wrote still open."""

import json
from pathlib import Path

import pytest
from support import vexsaber

from vexsaber import results

FOLDER = Path(__file__).parent / "old_results"


@pytest.mark.parametrize("name", ["cycles.json", "area.json"])
def test_every_key_is_kept_and_the_digests_are_supplied(tmp_path, name):
    written, loaded = json.loads((FOLDER / name).read_text()), results.load(FOLDER / name)
    assert loaded.provenance == written["provenance"]
    for old, row in zip(written["results"], loaded.results, strict=True):
        assert old.items() <= row.model_dump().items()
        assert row.rtl == written["provenance"]["sources"]
    loaded.save(tmp_path / name)
    assert results.load(tmp_path / name) == loaded


def test_each_measurement_becomes_one_run():
    rows = results.load(FOLDER / "cycles.json").results
    assert len({row.run for row in rows}) == len({(row.run, row.soc) for row in rows}) == 2


def test_cycles_and_area_reach_a_report():
    files = FOLDER / "cycles.json", FOLDER / "area.json"
    cycles, area = (results.load(file).results for file in files)
    report = vexsaber("report", *files)
    assert f"{cycles[0].cycles:,}" in report
    assert f"{area[-1].lut:,}" in report
