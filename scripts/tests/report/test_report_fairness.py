"""A gate, a plot or a table sets like against like, or nothing."""

import pytest
from result_rows import area_row, build_rows, column, cycle_row, profile, report, save, table
from support import vexsaber

from vexsaber.report import plots
from vexsaber.report.changes import compare
from vexsaber.report.document import as_latex
from vexsaber.report.page import as_html
from vexsaber.report.width import PAGE

STEADY = build_rows("base", "ntt", 800)


def ours(cycles=100, **more):
    return build_rows("full", "ntt", cycles, **more)


def routed(*seeds):
    return [area_row("full", 9000, 50.0, seed=seed) for seed in seeds]


def test_other_seeds_hide_no_doubling(tmp_path):
    save(tmp_path / "old.json", STEADY + ours(100, runs=8))
    save(tmp_path / "new.json", STEADY + ours(200, runs=100))
    said = vexsaber("report", "new.json", "--against", "old.json", "--threshold", 1, status=1, cwd=tmp_path)
    assert "was simulation, 8 seeds; is simulation, 100 seeds" in said
    assert "9 figure(s) could not be compared" in said
    vexsaber("report", "new.json", "--against", "old.json", "--soc", "base", cwd=tmp_path)
    assert "needs --against" in vexsaber("report", "new.json", "--threshold", 1, status=2, cwd=tmp_path)


def test_the_gate_takes_no_incomplete_file(tmp_path):
    save(tmp_path / "whole.json", STEADY)
    save(tmp_path / "part.json", STEADY, incomplete="it was stopped")
    for new, old in ("part.json", "whole.json"), ("whole.json", "part.json"):
        assert "part.json is incomplete" in vexsaber("report", new, "--against", old, status=2, cwd=tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "uncompared"),
    [
        (ours(), [], 9),
        ([], ours(), 9),
        (ours(), ours()[:2], 3),
        (ours(), ours(target="board arty"), 9),
        (ours(check="host build"), ours(check="known answers of a.rsp"), 9),
        (ours(flags="-O2") + ours(flags="-Os"), ours(flags="-O2"), 9),
        (routed(1), routed(1, 2, 3), 5),
        ([area_row("full", 9000, gate_equivalents=5, library="cells")], [area_row("full", 9000)], 1),
        (routed(1, 2), routed(2, 1), 0),
        (ours(flags="-O2"), ours(flags="-O3"), 0),
        (ours(check="host build"), ours(check="host build of ref/"), 0),
    ],
)
def test_what_the_gate_cannot_compare(tmp_path, old, new, uncompared):
    before, after = (report(save(tmp_path / name, STEADY + rows)) for name, rows in (("a", old), ("b", new)))
    comparison = compare(before, after, 1)
    assert (comparison.regressions, comparison.uncompared) == (0, uncompared)


def partial_file(folder, *ops_of_each):
    """An operation takes the same on every row, so any total of other operations shows."""
    figures = {"keygen": (100, 10), "encaps": (2000, 70), "decaps": (30_000, 500)}
    rows = [area_row("full", 3000)]
    for number, ops in enumerate(ops_of_each):
        for op in ops.split():
            cycles, ram = figures[op]
            more = {"ram_bytes": ram, "baseline_cycles": cycles + 100, "profile": profile(cycles)}
            if op != "keygen":
                more["profile"]["kinds"] = {"rest": cycles}
            rows.append(cycle_row("full", f"code{number}/", op, cycles, **more))
    return save(folder / "partial.json", rows)


def test_plots_have_only_the_operations_that_all_rows_have(tmp_path):
    file = partial_file(tmp_path, "keygen", "keygen encaps", "keygen encaps decaps")
    axes = {plot.name: plot.figure.axes[0] for plot in plots.every_plot(report(file), PAGE)}

    def bars(name):
        return [bar.get_width() for bar in axes[name].patches if bar.get_width()]

    def points(name):
        marked = [line for line in axes[name].lines if line.get_marker() == "D"]
        return [tuple(point) for line in marked for point in line.get_xydata()]

    assert bars("headline") == [100] * 3
    assert {text.get_text() for text in axes["headline"].texts} == {"100 (2.0\N{MULTIPLICATION SIGN})"}
    assert bars("saber-speed-up") == [2] * 3
    assert bars("saber-profile") == [50] * 6
    assert points("saber-area") == [(3000, 100)] * 3
    assert points("saber-memory") == [(10, 100)] * 3
    assert axes["saber-area"].get_ylabel() == axes["saber-memory"].get_ylabel() == "cycles of keygen"
    assert "of keygen" in axes["headline"].get_xlabel()


def test_rows_with_no_operation_in_common_share_no_plot(tmp_path):
    file = partial_file(tmp_path, "keygen", "decaps")
    assert "no operation in common" in vexsaber("report", file, "--plots", tmp_path / "plots")
    assert not [*tmp_path.glob("plots/*")]
    assert "code1/" in as_html(report(file), None)


def test_a_table_keeps_each_figure_in_its_operations_place(tmp_path):
    file = partial_file(tmp_path, "encaps", "keygen encaps")
    for name in ("headline", "cycles"):
        assert column(table(name, file), "speed-up") == ["- / 1.05", "2.00 / 1.05"]
        assert column(table(name, file), "RAM B") == ["- / 70", "10 / 70"]
    assert column(table("headline", file), "cycles") == ["- / 2,000", "100 / 2,000"]
    published = table("published", file)
    assert column(published, "cycles")[:2] == ["- / 2,000 / -", "100 / 2,000 / -"]
    assert "keygen / encaps / decaps" in published.footnote
    assert "1.05" in as_latex(report(file, tables=["headline", "cycles", "published"]), None)
