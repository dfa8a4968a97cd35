"""`vexsaber report`: each format, the page in a browser, and comparisons."""

import csv
import io
import shutil

import pytest
from playwright.sync_api import sync_playwright
from result_rows import HOSTILE, area_row, build_rows, cycle_row, profile, save
from support import vexsaber

import figures
from vexsaber.report.plots import Dot, pareto_front
from vexsaber.report.sheet import markdown
from vexsaber.report.tables import cycle_sheets
from vexsaber.results import CycleRow


def result_file(path, full_cycles=20_000, mhz=50):
    builds = ("base", "ntt", 800_000), ("base", "ref", 8_000_000), ("full", HOSTILE, full_cycles)
    rows = [row for build in builds for row in build_rows(*build, profile=profile(build[2]))]
    rows += [area_row("base", 3000), area_row("full", 17_000), area_row("full", 30_000, mhz)]
    return save(path, rows, commit=HOSTILE)


@pytest.fixture
def file(tmp_path):
    return result_file(tmp_path / "new.json")


def test_markdown(file):
    text = vexsaber("report", file)
    assert "| 40.00 / 40.00 / 40.00 |" in text
    assert "| 17,000 | ulx3s-85f | 50 | 400 / 400 / 400 |" in text
    assert r"=\<script\>document.title='x'\</script\>\|\$a_b\$\\input" in text


def test_csv(file):
    rows = [*csv.DictReader(io.StringIO(vexsaber("report", file, "--format", "CSV")))]
    assert (len(rows), rows[6]["impl"], rows[6]["cycles"], rows[-1]["fmax_mhz"]) == (
        12,
        f"'{HOSTILE}",
        "20000",
        "50.0",
    )


def test_latex_and_plots(file, tmp_path):
    vexsaber("report", file, "--out", tmp_path / "table.tex", "--plots", tmp_path / "plots")
    assert r"{\textbar}\$a\_b\${\textbackslash}input\{x\}\&\%" in (tmp_path / "table.tex").read_text()
    plots = "headline", *(f"saber-{plot}" for plot in ("speed-up", "profile", "area", "published", "memory"))
    names = {f"{plot}.{kind}" for plot in plots for kind in ("svg", "pdf")}
    assert {each.name for each in (tmp_path / "plots").iterdir()} == names
    assert "<script" not in (tmp_path / "plots" / "saber-memory.svg").read_text()
    assert "would overwrite" in vexsaber("report", file, "--out", file, "--format", "md", status=2)


def test_rows_that_give_no_plot_are_named_as_the_cause(tmp_path):
    file = save(tmp_path / "area.json", [area_row("base", 3000)])
    assert "No plot was written" in vexsaber("report", file, "--plots", tmp_path / "plots")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def test_the_page_works_offline_in_a_browser(browser, file, tmp_path):
    vexsaber("report", file, "--out", page_file := tmp_path / "report.html")
    page, events = browser.new_page(offline=True, viewport={"width": 400, "height": 800}), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.goto(page_file.as_uri())
    assert [event for event in events if not event.startswith("data:")] == [page_file.as_uri()]
    assert (page.title(), page.locator("script").count()) == ("VexSaber results", 0)
    assert HOSTILE in page.locator("#measured").inner_text()
    assert "46,705 / 52,758\t125" in page.locator("#published").inner_text()
    assert "vector operand" in page.locator("#beats").inner_text()
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 6
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_the_page_opens_with_its_headline_and_cuts_no_table_off(browser, tmp_path):
    files = [figures.FOLDER / f"{name}.json" for name in ("saber", "area", "clock")]
    vexsaber("report", *files, "--out", page_file := tmp_path / "report.html")
    page = browser.new_page(offline=True, viewport={"width": 1300, "height": 800})
    page.goto(page_file.as_uri())
    scrolling = "tables => tables.filter(table => table.scrollWidth > table.clientWidth).length"
    for part in ("img", "table"):
        box = page.locator(f"#headline {part}").bounding_box()
        assert box["y"] + box["height"] <= 800
    assert page.locator(".scroll").evaluate_all(scrolling) == 0
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.locator("#headline .scroll").evaluate_all(scrolling) == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.parametrize(
    ("new", "threshold", "status", "verdict"),
    [
        ({}, 0, 0, "figures are unchanged"),
        ({"full_cycles": 20_400}, 1, 1, "REGRESSION"),
        ({"full_cycles": 20_400}, 3, 0, "+2.00%"),
        ({"full_cycles": 10_000}, 0, 0, "better"),
        ({"mhz": 45}, 5, 1, "fmax_mhz"),
    ],
)
def test_against(tmp_path, new, threshold, status, verdict):
    files = result_file(tmp_path / "new.json", **new), "--against", result_file(tmp_path / "old.json")
    assert verdict in vexsaber("report", *files, "--threshold", threshold, status=status)


def test_a_row_from_a_board_hides_no_regression(tmp_path):
    for name, cycles in (("old", 100), ("new", 900)):
        rows = [
            cycle_row("full", "ntt", "keygen", cycles),
            cycle_row("full", "ntt", "keygen", 100) | {"target": "board"},
        ]
        save(tmp_path / name, rows)
    assert "+800.00%" in vexsaber("report", "new", "--against", "old", status=1, cwd=tmp_path)


def test_the_pareto_front():
    points = [Dot(3, 9, "a"), Dot(4, 9, "beaten"), Dot(9, 1, "b"), Dot(3, 10, "beaten too")]
    assert [point.label for point in pareto_front(points)] == ["a", "b"]


def speed_up_table(*builds, scheme="ml-kem-768"):
    rows = [
        CycleRow(
            **{**cycle_row(soc, impl, "keygen", cycles), "scheme": scheme, "runs": runs}, baseline="same"
        )
        for soc, impl, cycles, runs in builds
    ]
    return markdown(next(cycle_sheets(rows)))


def test_there_is_no_speed_up_over_slower_software_than_our_default():
    theirs, portable = ("base", "theirs/", 2_000_000, 8), ("base", "ref", 1_000_000, 8)
    assert "| speed-up |" not in speed_up_table(theirs, portable)
    assert "No speed-up is given" in speed_up_table(theirs, portable)
    assert "| 0.25 |" in speed_up_table(theirs, portable, ("base", "ntt", 500_000, 8))


def test_a_speed_up_needs_equal_seeds_only_where_cycles_vary():
    builds = ("full", "theirs/", 50_000, 8), ("base", "ntt", 500_000, 1)
    assert "| 10.00 |" not in speed_up_table(*builds)
    assert "| 10.00 |" in speed_up_table(*builds, scheme="saber")
