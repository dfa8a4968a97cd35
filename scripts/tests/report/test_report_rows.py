"""Which rows a report shows, how it tells them apart, and what its speed-ups are over."""

import csv
import io

import pytest
from result_rows import SIGNATURE, area_row, build_rows, column, cycle_row, profile, report, save, table
from support import FULL, NAMED_SOCS, RUNGS

from vexsaber.measure.sweep import jobs
from vexsaber.report.changes import compare
from vexsaber.report.document import as_csv, as_latex, as_markdown
from vexsaber.report.runs import switched
from vexsaber.support.errors import InputError

TODAY = {"sources": "today", "tools": {"gcc": "GCC 12"}, "flags": "-march=rv32im -mabi=ilp32 -O2"}


def signing(soc, cycles, runs):
    return build_rows(soc, "ntt", cycles, SIGNATURE, scheme="ml-dsa-65", runs=runs, baseline_cycles=None)


@pytest.fixture
def ladder(tmp_path):
    rows = [
        *build_rows("base", "ntt", 800),
        *build_rows("vector", "ntt", 400),
        *build_rows("full", "toeplitz", 10),
    ]
    rows += [
        *build_rows("full", "ntt", 20, settings="beats=4"),
        area_row("base", 3000),
        area_row("full", 17_000),
    ]
    return save(tmp_path / "ladder.json", rows, **TODAY)


def test_one_seed_does_not_replace_a_mean(tmp_path):
    mean = save(tmp_path / "mean.json", [*signing("base", 6000, 100), *signing("scalar", 5000, 100)])
    one = save(tmp_path / "one.json", signing("base", 4000, 1))
    sheet = table("cycles", mean, one)
    assert column(sheet, "impl") == ["ntt (a)", "ntt (a)", "ntt (b)"]
    assert column(sheet, "sign") == ["6,000", "5,000", "4,000"]
    assert column(sheet, "speed-up")[1] == "1.20 / 1.20 / 1.20"
    assert "(a) mean of 100 seeds. (b) 1 seed." in sheet.footnote
    assert "for (a), base ntt (a); for (b), base ntt (b)" in sheet.footnote


@pytest.mark.parametrize(
    ("provenance", "keys", "meanings"),
    [
        ({"sources": "older"}, {}, "(b) baseline older; RTL older; image older."),
        ({"tools": {"gcc": "GCC 14"}}, {}, "(a) GCC 12. (b) GCC 14."),
        ({"flags": "-mabi=ilp32 -Os"}, {}, "(a) -O2. (b) -Os."),
        ({"extensions": {"mine": "12ab"}}, {}, "(a) image today. (b) image "),
        ({}, {"compiler": "clang 19"}, "(a) GCC 12. (b) clang 19."),
        ({}, {"flags": "-mabi=ilp32 -O2 -funroll-loops"}, "(a) no further flags. (b) -funroll-loops."),
        ({}, {"target": "board arty"}, "(a) simulation. (b) board arty."),
        ({}, {"runs": 8}, "(a) 1 seed. (b) mean of 8 seeds."),
        ({}, {"check": "host build"}, "(a) checked against the host build."),
        ({}, {"verified": False}, "(a) NOT verified."),
        ({}, {}, "second.json."),
    ],
)
def test_rows_under_other_conditions_are_kept_apart_and_marked(tmp_path, provenance, keys, meanings):
    first = save(tmp_path / "first.json", build_rows("full", "ntt", 100), **TODAY)
    second = save(tmp_path / "second.json", build_rows("full", "ntt", 200, **keys), **TODAY | provenance)
    sheet = table("cycles", first, second)
    assert column(sheet, "keygen") == ["100", "200"]
    assert len(set(column(sheet, "impl"))) == 2
    assert meanings in sheet.footnote
    lines = [*csv.DictReader(io.StringIO(as_csv(report(first, second), None)))]
    assert [line["cycles"] for line in lines] == ["100"] * 3 + ["200"] * 3
    assert lines[0]["conditions"] != lines[3]["conditions"]


def identified(soc, cycles, **keys):
    digests = {"run": f"{soc}{cycles}", "image": "i1", "rtl": f"{soc}1", "baseline": "b1"}
    return build_rows(soc, "ntt", cycles, **digests | keys)


def test_an_edit_that_changes_no_image_and_no_rtl_marks_nothing(tmp_path):
    first = save(tmp_path / "first.json", identified("base", 800) + identified("full", 10), sources="before")
    second = [*identified("full", 10), *identified("wide", 5), area_row("full", 7, rtl="full1")]
    files = first, save(tmp_path / "second.json", second, sources="after")
    sheet = table("headline", *files)
    assert [row[1:3] for row in sheet.texts] == [["base", "ntt"], ["full", "ntt"], ["wide", "ntt"]]
    assert [cell.split()[0] for cell in column(sheet, "speed-up")] == ["1.00", "80.00", "160.00"]
    assert column(sheet, "LUT") == ["-", "7", "-"]


@pytest.mark.parametrize(
    ("key", "meanings", "speed_up", "lut"),
    [
        ("image", "(a) image i1. (b) image other.", "40.00", "7"),
        ("rtl", "(a) RTL full1. (b) RTL other.", "40.00", "7 (†)"),
        ("baseline", "(a) baseline b1. (b) baseline other.", "-", "7"),
    ],
)
def test_rows_are_marked_by_the_digest_that_differs(tmp_path, key, meanings, speed_up, lut):
    rows = [*identified("base", 800), *identified("full", 10), *identified("full", 20, **{key: "other"})]
    sheet = table("headline", save(tmp_path / "rows.json", [*rows, area_row("full", 7, rtl="full1")]))
    assert meanings in sheet.footnote
    assert (column(sheet, "speed-up")[2].split()[0], column(sheet, "LUT")[2]) == (speed_up, lut)


def test_a_kernel_goes_with_its_run_wherever_it_stands(tmp_path):
    rows = [*identified("full", 100), *identified("full", 200)]
    rows += identified("full", 20, ops=["matvec"], run="full200")
    assert column(table("cycles", save(tmp_path / "rows.json", rows)), "matvec") == ["-", "20"]


def test_an_edited_figure_replaces_none(tmp_path):
    rows = [*identified("full", 100), *identified("full", 200, run="full100")]
    assert column(table("cycles", save(tmp_path / "rows.json", rows)), "keygen") == ["100", "200"]


def test_the_march_of_other_socs_in_a_file_is_no_difference(ladder, tmp_path):
    flags = "-march={rv32im,rv32im_zbb} -mabi=ilp32 -O2"
    more = save(tmp_path / "more.json", build_rows("base", "ntt", 800), **TODAY | {"flags": flags})
    assert table("cycles", ladder, more).rows == table("cycles", ladder).rows


def test_two_runs_in_one_file_keep_their_own_kernels(tmp_path):
    rows = [*build_rows("full", "ntt", 100), cycle_row("full", "ntt", "matvec", 10)]
    rows += [*build_rows("full", "ntt", 200), cycle_row("full", "ntt", "matvec", 20)]
    sheet = table("cycles", save(tmp_path / "both.json", rows))
    assert [*zip(column(sheet, "keygen"), column(sheet, "matvec"), strict=True)] == [
        ("100", "10"),
        ("200", "20"),
    ]
    assert "run 2" in sheet.footnote


@pytest.mark.parametrize("order", [1, -1])
def test_a_repeated_measurement_is_joined_and_loses_nothing(tmp_path, order):
    gates = {"gate_equivalents": 50, "library": "cells", "units": {"core": {"gate_equivalents": 50}}}
    profiled = [*build_rows("full", "ntt", 100, profile=profile(100)), area_row("full", 7, **gates)]
    plain = [*build_rows("full", "ntt", 100, baseline_cycles=900), cycle_row("full", "ntt", "matvec", 10)]
    plain.append(area_row("full", 7, units={"core": {"lut": 7}}))
    files = [save(tmp_path / "profiled.json", profiled), save(tmp_path / "plain.json", plain)][::order]
    assert table("cycles", *files).texts[0][1:7] == ["ntt", "100", "100", "100", "9.00 / 9.00 / 9.00", "10"]
    assert column(next(report(*files).table("profile")), "hashing") == ["50"] * 3
    assert table("gates", *files).texts == [["full", "cells", "50", "50"]]
    assert len(table("area", *files).rows) == 1


def test_no_speed_up_is_taken_across_sources(ladder, tmp_path):
    rows = [*build_rows("base", "ntt", 400), *build_rows("scalar", "ntt", 200)]
    newer = save(tmp_path / "newer.json", rows, **TODAY | {"sources": "newer"})
    alone = save(tmp_path / "alone.json", build_rows("wide", "ntt", 5), **TODAY | {"sources": "alone"})
    sheet = table("cycles", ladder, newer, alone)
    speed_ups = [cell.split()[0] for cell in column(sheet, "speed-up")]
    assert speed_ups == ["1.00", "2.00", "80.00", "40.00", "1.00", "2.00", "-"]
    assert "No speed-up is given" in sheet.footnote


def test_a_default_that_was_compiled_badly_is_no_baseline_for_other_rows(tmp_path):
    rows = [*build_rows("base", "ntt", 9000, flags="-O0"), *build_rows("full", "ntt", 90, flags="-O0")]
    file = save(tmp_path / "flags.json", [*rows, *build_rows("full", "ntt", 10)], **TODAY)
    assert [cell.split()[0] for cell in column(table("cycles", file), "speed-up")] == ["1.00", "100.00", "-"]


def test_a_baseline_that_is_not_shown_is_stated(ladder):
    sheet = table("cycles", ladder, socs=["full"])
    assert column(sheet, "speed-up")[0] == "80.00 / 80.00 / 80.00"
    assert "on base: 800 / 800 / 800 cycles." in sheet.footnote
    assert "on base: base ntt." in table("cycles", ladder).footnote


def test_cycles_take_the_area_of_their_own_sources_or_say_so(ladder, tmp_path):
    older = save(tmp_path / "older.json", [area_row("full", 9000), area_row("vector", 8000)], sources="older")
    sheet = table("cost", ladder, older)
    assert column(sheet, "LUT") == ["3,000", "8,000 (†)", "17,000"]
    assert "(†) Area or clock of other RTL" in sheet.footnote
    assert column(table("area", ladder, older), "soc") == ["base", "full (A)", "full (B)", "vector"]


def test_portable_c_is_in_no_table_or_caption_unless_it_was_asked_for(tmp_path):
    file = save(tmp_path / "bench.json", build_rows("base", "ntt", 800, portable_cycles=7_125_691))
    for write in (as_markdown, as_latex):
        assert "7,125,691" not in write(report(file), None)


def test_an_ablation_row_is_named_by_what_was_switched():
    assert switched(FULL.with_settings(["helium=off"]).label) == "full (helium=off)"
    assert switched(RUNGS["base"].with_settings(["butterfly=on"]).label) == "base (butterfly=on)"
    for soc in jobs.ablation():
        settings = switched(soc.label).removeprefix(soc.name).strip(" ()")
        assert NAMED_SOCS[soc.name].with_settings(filter(None, settings.split(","))).label == soc.label


def test_rows_and_columns_are_chosen_ordered_and_renamed(ladder):
    renames = ["FULL toeplitz=This work", "full (beats=4)=beats=4", "ntt=NTT", "saber=Saber"]
    sheet = table("cycles", ladder, rows=["full*", "base"], columns=["ram", "encaps"], renames=renames)
    assert (sheet.title, sheet.columns) == ("Saber: cycles", ["soc", "impl", "RAM B", "encaps"])
    assert sheet.texts == [
        ["This work", "", "5,000", "10"],
        ["beats=4", "NTT", "5,000", "20"],
        ["base", "NTT", "5,000", "800"],
    ]
    assert "Speed-up" not in sheet.footnote
    assert column(table("cycles", ladder, impls=["toeplitz"]), "soc") == ["full"]
    assert column(table("area", ladder, rows=["full toeplitz"], renames=["full=Ours"]), "soc") == ["Ours"]
    assert as_csv(report(ladder, tables=["area"], columns=["lut"]), None).endswith("synthesis,17000\n")


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"tables": ["cycle"]}, "unknown table 'cycle'; choose from headline, cycles"),
        ({"tables": ["gates"]}, "give no table 'gates'. They give: headline, cycles"),
        ({"schemes": ["kyber"]}, "--scheme kyber is not in these files. There are: saber"),
        ({"socs": ["wide"]}, "There are: base; vector; full"),
        ({"socs": ["base"], "impls": ["toeplitz"]}, "no row meets"),
        ({"rows": ["ful"]}, "matches no row. There are: base ntt; vector ntt"),
        ({"columns": ["luts"]}, "no column 'luts'"),
        ({"columns": ["soc"]}, "a column of figures"),
        ({"renames": ["ful=x"]}, "takes OLD=NEW"),
        ({"renames": ["full="]}, "takes OLD=NEW"),
        ({"renames": ["vector=base"]}, "both base ntt and vector ntt"),
    ],
)
def test_a_choice_that_cannot_be_met_is_refused(ladder, choice, message):
    with pytest.raises(InputError, match=message):
        as_markdown(report(ladder, **choice), None)


def test_a_lean_build_is_shown_beside_pqm4(tmp_path, ladder):
    lean = save(tmp_path / "lean.json", build_rows("base", "lean", 1234))
    lines = table("memory", lean).texts
    assert lines[0] == ["base lean", "1,234 / 1,234 / 1,234", "5,000 / 5,000 / 5,000"]
    assert lines[-1] == ["Cortex-M4, low stack (1)", "820k / 1,059k / 1,039k", "3,788 / 3,180 / 3,188"]
    assert [*report(ladder).table("memory")] == []


def test_a_programs_regions_are_no_operations_and_no_regressions(tmp_path):
    rows = build_rows("base", "default", 100, ("sign", "my loop"), scheme="main.c", verified=False, runs=3)
    regions = report(save(tmp_path / "run.json", rows))
    assert [sheet.name for sheet in regions.sheets(["cycles", "spread", "stages", "regions"])] == [
        "main-c-regions"
    ]
    assert next(regions.table("regions")).texts[1][2:5] == ["my loop", "3", "100"]
    assert compare(regions, regions, 0).regressions == 0


def test_a_later_file_hides_no_regression(ladder, tmp_path):
    slower = save(tmp_path / "slower.json", build_rows("base", "ntt", 900), **TODAY | {"sources": "newer"})
    assert compare(report(ladder), report(slower, ladder), 0).regressions == 3
    assert compare(report(slower, ladder), report(slower, ladder), 0).regressions == 0


def test_cycles_beside_the_area_of_an_extension_that_was_since_edited_say_so(tmp_path):
    rows = [*build_rows("base", "ntt", 800), *build_rows("base", "mine", 400, settings="mine=on")]
    cycles = save(tmp_path / "cycles.json", rows, **TODAY, extensions={"mine": "edited"})
    plain = save(tmp_path / "plain.json", [area_row("base", 3000)], **TODAY)
    first = [area_row("base", 3100, settings="mine=on")]
    extended = save(tmp_path / "extended.json", first, **TODAY, extensions={"mine": "first"})
    assert column(table("cost", cycles, plain, extended), "LUT") == ["3,000", "3,100 (†)"]


def test_a_clock_without_dsps_is_not_taken_for_one_with_them(tmp_path):
    routes = [area_row("base", 4000, 60.0), area_row("base", 6000, 70.0, source="routing without DSPs")]
    file = save(tmp_path / "routes.json", [*build_rows("base", "ntt", 4200), area_row("base", 3000), *routes])
    sheet = table("cost", file)
    assert column(sheet, "routed on") == ["ulx3s-85f", "ulx3s-85f without DSPs"]
    assert column(sheet, "MHz") == ["60", "70"]


def test_chosen_columns_keep_the_notes_that_they_need_and_no_others(ladder, tmp_path):
    clock = save(tmp_path / "clock.json", [area_row("full", 40_000, 50.0)], **TODAY)
    for heading in ("MHz", "µs"):
        assert "ulx3s-85f" in table("cost", ladder, clock, columns=["LUT", heading]).footnote
    times = table("cost", ladder, clock, columns=["µs"]).footnote
    assert "keygen / encaps / decaps" in times
    assert "LUT" not in times
    assert "keygen / encaps / decaps" in table("cycles", ladder, columns=["encaps", "speed-up"]).footnote


def test_a_row_with_only_some_operations_is_marked(tmp_path):
    rows = build_rows("base", "whole/", 900, SIGNATURE, scheme="falcon")
    rows += build_rows("base", "part/", 100, ["verify"], scheme="falcon")
    sheet = table("headline", save(tmp_path / "falcon.json", rows[::-1]))
    assert column(sheet, "impl") == ["part/ (a)", "whole/"]
    assert "falcon: keygen / sign / verify." in sheet.footnote
    assert "(a) verify only." in sheet.footnote


@pytest.mark.parametrize("choice", [{"tables": ["cycles"]}, {"columns": ["cycles"]}])
def test_csv_says_what_tells_its_rows_apart(tmp_path, choice):
    mean = save(tmp_path / "mean.json", signing("base", 6000, 100))
    one = save(tmp_path / "one.json", signing("base", 4000, 1))
    written = as_csv(report(mean, one, **choice), None)
    assert "mean of 100 seeds" in written
    assert "1 seed" in written
    assert len({len(line) for line in csv.reader(io.StringIO(written))}) == 1
