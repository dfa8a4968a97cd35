"""A report as one HTML page, which works offline and holds no script."""

import base64
from pathlib import Path

import jinja2

from vexsaber.report.diagram import example_diagram
from vexsaber.report.document import TABLES, Report
from vexsaber.report.sheet import Sheet, text

# Each plot takes a fraction of a second. `--plots` writes those of every scheme.
_PLOTTED_SCHEMES, _PLOTTED_TESTS = 4, 6
# In points. The page shows plots larger than on paper, and two of the details side by side.
_WIDE, _HALF, _NARROW = 660.0, 330.0, 240.0
_OWN_SECTIONS = ("headline", "published", "provenance")  # the other tables are under "measured"


def as_html(report: Report, _: float | None) -> str:
    from vexsaber.report import plots  # matplotlib is slow to import
    from vexsaber.support.plotting import Plot

    def address(plot: Plot) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(plot.render('svg')).decode()}"

    sections: dict[str, list[Sheet]] = {name: [] for name in (*_OWN_SECTIONS, "measured")}
    for sheet in report.sheets(TABLES):
        table = sheet.name.rpartition("-")[2]
        sections[table if table in _OWN_SECTIONS else "measured"].append(sheet)
    plotted = report.largest_schemes(_PLOTTED_SCHEMES)
    details = [plot for group in plotted.values() for plot in plots.of_scheme(group, report.costs, _HALF)]
    details += plots.of_power(report.power[:_PLOTTED_TESTS], _HALF)
    headline = [plot for width in (_WIDE, _NARROW) if (plot := plots.headline(report.headline, width))]
    source = (Path(__file__).parent / "page.html").read_text(encoding="utf-8")
    return str(
        jinja2.Template(source, autoescape=True).render(
            sections=sections,
            headline=[(plot.title, address(plot)) for plot in headline],
            pictures=[(plot.title, address(plot)) for plot in details],
            has_more_plots=len(report.runs) > len(plotted) == _PLOTTED_SCHEMES
            or len(report.power) > _PLOTTED_TESTS,
            diagram=example_diagram(),
            text=text,
        )
    )
