"""What a paper on a user's own scheme and hardware needs: speed-ups, names, operations and costs."""

from types import SimpleNamespace

import pytest
import toy_folders as toys
from result_rows import KEM, area_row, build_rows, column, report, save, table
from support import vexsaber as command

import vexsaber
from vexsaber import extensions
from vexsaber.fpga.boards import BOARDS, Area
from vexsaber.fpga.design import Design
from vexsaber.fpga.rows import synthesized
from vexsaber.measure import bench as measuring
from vexsaber.measure.checking import BUDGET_VARIABLE
from vexsaber.report import plots
from vexsaber.report.changes import compare
from vexsaber.results import baseline_digest
from vexsaber.support.errors import InputError
from vexsaber.support.paths import SW


def outside(soc, cycles, folder="hqc/", settings="", **more):
    """The rows of a folder, whose image on plain `base` is named after it."""
    is_plain = soc == "base" and "=on" not in settings
    image, rtl = (folder, "plain") if is_plain else (f"{folder} {soc} {settings}", f"{soc} {settings}")
    origin = {
        "run": f"{image} {cycles}",
        "image": image,
        "rtl": rtl,
        "baseline": baseline_digest(folder, "plain"),
    }
    facts = {"scheme": "HQC", "check": "host build", "runs": 3, "settings": settings}
    return build_rows(soc, folder, cycles, **(facts | origin | more))


def ratios(sheet):
    return [cell.split()[0] for cell in column(sheet, "speed-up")]


def words_of_plot(name, file, **choice):
    (plot,) = (each for each in plots.every_plot(report(file, **choice), 500) if each.name == name)
    return plot.render("svg").decode()


@pytest.fixture
def study(tmp_path):
    rows = [
        *outside("base", 1900),
        *outside("base", 200, settings="zbkc=on"),
        *outside("base", 100, settings="mine=on", extension="fast", rtl="one cycle"),
        *outside("base", 160, settings="mine=on", extension="slow", rtl="three cycles"),
    ]
    return save(tmp_path / "study.json", rows)


def test_an_outside_scheme_is_over_the_same_folder_on_base(study):
    sheet = table("cycles", study)
    assert ratios(sheet) == ["1.00", "9.50", "19.00", "11.88"]
    assert "Speed-up is over the same code on base: base hqc/." in sheet.footnote
    assert "19.00" in words_of_plot("HQC-speed-up", study)


def test_neither_another_folder_nor_other_inputs_are_its_baseline(tmp_path):
    rows = [
        *outside("base", 9000, "ref/", settings="ram=512"),
        *outside("full", 3000, "ref/", settings="ram=512"),
        *outside("full", 100),
        *outside("vector", 4500, "ref/", runs=10),
        *outside("scalar", 4500, "ref/", check="known answers of other.rsp"),
    ]
    sheet = table("cycles", save(tmp_path / "rows.json", rows))
    assert ratios(sheet) == ["1.00", "3.00", "-", "-", "-"]
    assert "No speed-up is given without the same code on base" in sheet.footnote


def test_bench_gives_a_folder_its_baseline_and_the_seeds_that_base_can_afford(tmp_path, monkeypatch):
    folder = toys.pqclean(tmp_path / "toy")
    monkeypatch.setenv(BUDGET_VARIABLE, "1")
    monkeypatch.setattr(measuring, "MEASURING_BUDGET", 2_000_000)
    plain, fast = (vexsaber.bench("any", soc, impl_dir=folder) for soc in ("base", "full"))
    assert [row.runs for row in fast] == [row.runs for row in plain] == [3] * 3
    for name, rows in (("plain.json", plain), ("fast.json", fast)):
        vexsaber.save_results(rows, tmp_path / name)
    wanted = " / ".join(f"{old.cycles / new.cycles:.2f}" for old, new in zip(plain, fast, strict=True))
    assert column(table("cycles", tmp_path / "plain.json", tmp_path / "fast.json"), "speed-up")[1] == wanted
    assert [row.baseline_cycles for row in plain] == [row.cycles for row in plain]


def test_a_chosen_baseline_holds_in_tables_and_plots_even_if_it_is_not_shown(study):
    sheet = table("cycles", study, baseline="base (zbkc=on)")
    assert ratios(sheet) == ["0.11", "1.00", "2.00", "1.25"]
    assert "over the chosen baseline: base (zbkc=on) hqc/." in sheet.footnote
    sheet = table("cycles", study, baseline="* with slow", rows=["* with fast"])
    assert ratios(sheet) == ["1.60"] and "160 / 160 / 160 cycles" in sheet.footnote
    assert "times as fast as the baseline" in words_of_plot("HQC-speed-up", study, baseline="base (zbkc=on)")
    assert "over base (zbkc=on) hqc/" in words_of_plot("headline", study, baseline="base (zbkc=on)")


def test_a_chosen_baseline_needs_the_same_seeds_and_operations(tmp_path):
    rows = [*outside("base", 900, ops=KEM[1:]), *outside("full", 100), *outside("wide", 90, runs=10)]
    file = save(tmp_path / "rows.json", rows)
    assert ratios(table("cycles", file, baseline="base", ops=["encaps"])) == ["1.00", "9.00", "-"]
    assert column(table("cycles", file, baseline="base"), "speed-up") == ["- / 1.00 / 1.00", "-", "-"]


@pytest.mark.parametrize(
    ("choice", "complaint"),
    [
        ({"baseline": "full"}, "matches no row. There are: base hqc/"),
        ({"baseline": "base (mine*"}, "matches several rows of HQC"),
        ({"ops": ["sign"]}, "--op sign is not in these files. There are: keygen"),
    ],
)
def test_a_choice_that_names_no_one_thing(study, choice, complaint):
    with pytest.raises(InputError, match=complaint):
        report(study, **choice)


def test_the_command_chooses_operations_and_a_baseline(study):
    printed = command("report", study, "--table", "cycles", "--op", "decaps,encaps", "--baseline", "*zbkc*")
    assert "| base (mine=on) with fast | hqc/ | 100 | 100 | 2.00 / 2.00 |" in printed
    assert "keygen" not in printed


def test_published_rows_keep_the_chosen_operations_too(tmp_path):
    file = save(tmp_path / "rows.json", build_rows("base", "lean", 1000))
    for name in ("published", "memory"):
        sheet = table(name, file, ops=["encaps", "decaps"])
        assert column(sheet, "cycles")[:2] == ["1,000 / 1,000", "821k / 774k"]
        assert "Figures are for encaps / decaps." in sheet.footnote


def test_rows_name_their_extension_unless_their_group_does(study, tmp_path):
    areas = [area_row("base", 3000, settings="mine=on", extension=name) for name in ("fast", "Mine")]
    names = ["base (mine=on) with fast", "base (mine=on) with slow"]
    assert column(table("cycles", study), "soc")[2:] == names
    assert column(table("cycles", study), "impl") == ["hqc/"] * 4  # so they need no marks
    areas[1]["lut"] += 1
    assert column(table("area", save(tmp_path / "area.json", areas)), "soc") == [names[0], "base (mine=on)"]


def test_our_code_on_two_extensions_keeps_a_line_for_each(tmp_path):
    rows = [
        *build_rows("base", "ntt", 100, settings="mine=on", extension="fast", rtl="one cycle"),
        *build_rows("base", "ntt", 160, settings="mine=on", extension="slow", rtl="three cycles"),
    ]
    systems = " ".join(column(table("published", save(tmp_path / "rows.json", rows)), "system"))
    assert "with fast" in systems and "with slow" in systems


@pytest.mark.slow
def test_a_row_records_only_the_extensions_that_it_has_hardware_or_code_of(tmp_path, monkeypatch):
    files = {
        "code/sw/saber/impl/theirs/impl.toml": (SW / "saber/impl/toeplitz/impl.toml").read_text(),
        "hardware/isa.toml": '[groups.mine]\nsummary = "Mine"',
    }
    toys.written(tmp_path, files)
    monkeypatch.setenv(BUDGET_VARIABLE, "1")
    with extensions.using(tmp_path / "code", tmp_path / "hardware"):
        rows = vexsaber.bench("saber", "full", ["toeplitz", "theirs"], seeds=1)
        assert {row.impl: row.extension for row in rows} == {"toeplitz": None, "theirs": "code"}
        design = Design(vexsaber.choose_soc("base", mine=True), BOARDS["arty-a7-35t"])
        assert synthesized(design, SimpleNamespace(total=Area(), units={})).extension == "hardware"


def test_one_extension_can_be_held_against_another(study):
    changes = compare(report(study, rows=["* with fast"]), report(study, rows=["* with slow"]), 0)
    assert (changes.regressions, changes.uncompared) == (3, 0)
    assert compare(report(study), report(study), 0).sheet.rows == []


def test_a_longer_path_is_a_regression(tmp_path):
    def mapped(ns):
        path = {"ns": ns, "start": "a", "end": "b"}
        row = area_row("base", 3000, gate_equivalents=41_000, library="tiny", longest_path=path)
        return report(save(tmp_path / f"{ns}.json", [row]))

    assert [compare(mapped(3.2), mapped(ns), 5).regressions for ns in (2.5, 3.3, 7.2)] == [0, 0, 1]


def test_time_and_area_time_are_those_of_the_routed_netlist(tmp_path):
    gates = {
        "gate_equivalents": 41_000,
        "library": "tiny",
        "longest_path": {"ns": 2.7, "start": "a", "end": "b"},
    }
    rows = [
        *build_rows("base", "ntt", 500_000),
        *build_rows("full", "ntt", 20_000),
        area_row("base", 3000, **gates),
        area_row("base", 4000, mhz=50),
        area_row("full", 19_000),
    ]
    file = save(tmp_path / "rows.json", rows)
    sheet = table("cost", file, ops=["encaps", "decaps"], columns=["time", "area-time", "GE", "path"])
    assert [line[2:] for line in sheet.texts] == [
        ["10,000 / 10,000", "40,000 / 40,000", "41,000", "2.70"],
        ["-", "-", "-", "-"],
    ]
    assert "area-time" not in table("cost", file, socs=["full"]).columns
