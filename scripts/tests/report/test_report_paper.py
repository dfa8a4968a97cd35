"""What goes into a paper: LaTeX that compiles and fits, and plots that can be read."""

import re
import subprocess
from itertools import combinations

import pytest
from result_rows import HOSTILE, area_row, build_rows, column, profile, report, save, table
from support import vexsaber

import figures
from vexsaber.report import latex, plots
from vexsaber.report.document import as_latex
from vexsaber.report.width import COLUMN, PAGE, parse_width
from vexsaber.support.errors import InputError
from vexsaber.support.plotting import Plot

PUBLISHED = sorted(figures.FOLDER.glob("*.json"))


def compiled(folder, tables, options="twocolumn", packages="booktabs,graphicx"):
    """The log of a paper with these tables. Its columns are as wide as those of ACM's and IEEE's styles."""
    (folder / "tables.tex").write_text(tables, encoding="ascii")
    (folder / "paper.tex").write_text(
        rf"\documentclass[{options}]{{article}}\usepackage{{{packages}}}"
        r"\textwidth=506pt \columnsep=24pt \textheight=660pt"
        rf"\begin{{document}}Tables\input{{tables}}\end{{document}}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    return (folder / "paper.log").read_text(errors="replace")


@pytest.mark.parametrize("width", [None, COLUMN], ids=["default", "column"])
def test_all_published_figures_compile_and_fit(tmp_path, width):
    tables = as_latex(report(*PUBLISHED), width)
    assert ("{table*}" in tables) == (width is None)
    labels = re.findall(r"\\label\{(.*?)\}", tables)
    assert len(labels) == len(set(labels)) == tables.count(r"\caption")
    assert {"tab:saber-cycles", "tab:saber-published", "tab:area"} <= {*labels}
    assert re.findall(r"Overfull.*|Float too large.*", compiled(tmp_path, tables)) == []


def test_a_users_names_compile_as_text(tmp_path):
    names = HOSTILE, "[x]*", "Müller ß 日本 --a ~^#", "two\nlines"
    rows = [row for name in names for row in build_rows(name, name, 100, scheme=HOSTILE, note=name)]
    file = save(tmp_path / "odd.json", rows, commit="one\n\\undefined")
    tables = vexsaber("report", file, "--format", "tex", "--width", "column")
    assert r"M\"uller {\ss} (U+65E5)(U+672C) -{}-a" in tables
    assert "Overfull" not in compiled(tmp_path, tables)
    assert "Output written" in compiled(tmp_path, tables, options="", packages="booktabs")


def test_every_character_compiles_with_the_standard_fonts(tmp_path):
    characters = [*map(chr, [*range(0x3000), *range(0xFB00, 0xFB10), *range(0x1D400, 0x1D410)])]
    assert "Output written" in compiled(tmp_path, "\n\n".join(latex.escaped(f"{c}a") for c in characters))


def test_decimal_points_are_aligned(tmp_path):
    rows = [*build_rows("base", "ntt", 1000), *build_rows("full", "ntt", 8)]
    file = save(tmp_path / "rows.json", [*rows, area_row("base", 1, 69.88), area_row("full", 2, 50)])
    cycles = latex.document([table("cycles", file, columns=["speed-up"])], None)
    assert r"\begin{tabular}{llr@{\,/\,}r@{\,/\,}r}" in cycles
    assert r"full & ntt & 125.00 & 125.00 & 125.00 \\" in cycles
    assert re.findall(r"& ([\d.]+) \\\\", latex.document([table("area", file)], None)) == ["69.9", "50.0"]


def test_widths():
    assert [*map(parse_width, ("Column", "page", "240pt"))] == [COLUMN, PAGE, 240]
    assert parse_width("8.89 cm") == pytest.approx(parse_width("3.5in")) == parse_width("88.9mm")
    for wrong in ("", "8", "8,5cm", "-9cm", "1cm", "9999in", "nanpt"):
        with pytest.raises(InputError, match="--width"):
            parse_width(wrong)


@pytest.mark.parametrize("width", [COLUMN, PAGE])
def test_every_point_of_the_ablation_is_named_where_it_can_be_read(width):
    ablation = report(figures.FOLDER / "ablation.json", schemes=["saber"])
    figure = plots.against_area(ablation.runs["saber"], ablation.costs, width)
    (axes,) = figure.axes
    assert sorted(name.get_text() for name in axes.texts) == sorted(b.soc for b in ablation.runs["saber"])
    boxes = [name.get_window_extent() for name in axes.texts]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    frame = axes.bbox.padded(0.01)  # a name may touch it
    assert all(frame.contains(*corner) for box in boxes for corner in box.corners())
    points = axes.transData.transform([point for line in axes.lines for point in line.get_xydata()])
    assert not any(box.contains(*point) for box in boxes for point in points)
    assert not figure.legends
    again = plots.against_area(ablation.runs["saber"], ablation.costs, width)
    assert Plot("", "", figure).render("svg") == Plot("", "", again).render("svg")


def named_points(plot):
    """Matplotlib has no getter for where a line ends."""
    (axes,) = plot.figure.axes
    return {line.patchA.get_text(): line._posA_posB[1] for line in axes.patches}


def test_plots_take_a_width_have_no_title_and_show_the_users_code(tmp_path):
    builds = ("base", "ntt", 900), ("full", "toeplitz", 10), ("full", "slower/", 500)
    rows = [row for build in builds for row in build_rows(*build, profile=profile(build[2]))]
    file = save(tmp_path / "rows.json", [*rows, area_row("full", 17_000), area_row("full", 40_000, 58.5)])
    drawn = {plot.name: plot for plot in plots.every_plot(report(file), parse_width("3.5in"))}
    assert len(drawn) == 6
    for plot in drawn.values():
        svg = plot.render("svg").decode()
        assert re.search(r'<svg [^>]*width="252pt"', svg)
        assert "slower/" in svg
        assert plot.title not in svg
        assert not plot.figure.get_suptitle() and not any(axes.get_title() for axes in plot.figure.axes)
    points = named_points(drawn["saber-published"])
    assert points["full\nECP5, 58.5 MHz"] == pytest.approx([40_000, 20 / 58.5])
    assert points["high-speed coprocessor\nUltraScale+, 250 MHz"] == pytest.approx(
        [23_686, (6618 + 8034) / 250]
    )
    times = column(table("published", file), "µs")
    assert {"9 / 9 / 9", "22 / 26 / 32", "- / 374 / 422"} <= {*times}


def test_among_the_published_a_soc_without_a_clock_leaves_the_plot_in_cycles(tmp_path):
    rows = [*build_rows("base", "ntt", 900), *build_rows("full", "toeplitz", 10)]
    areas = [area_row("base", 3000), area_row("full", 17_000), area_row("full", 40_000, 58.5)]
    drawn = plots.every_plot(report(save(tmp_path / "rows.json", [*rows, *areas])), PAGE)
    points = named_points(next(plot for plot in drawn if plot.name == "saber-published"))
    assert points["base\nArtix-7, not routed"] == pytest.approx([3000, 1800])
    assert points["full\nArtix-7, 58.5 MHz on ECP5"] == pytest.approx([17_000, 20])
    assert points["high-speed coprocessor\nUltraScale+, 250 MHz"] == pytest.approx([23_686, 6618 + 8034])


@pytest.mark.slow
def test_ten_thousand_rows_make_a_page_of_bounded_plots(tmp_path):
    rows = [
        row for n in range(3334) for row in build_rows("base", f"mine{n}/", 1000 + n, baseline_cycles=900)
    ]
    file = save(tmp_path / "many.json", [*rows, area_row("base", 3000)])
    vexsaber("report", file, "--out", page := tmp_path / "many.html", "--plots", tmp_path)
    assert "mine3333/" in page.read_text()
    assert "These are 8 of 3,334 rows" in page.read_text()
    assert "32 of 3,334 rows are named" in (tmp_path / "saber-memory.svg").read_text()
