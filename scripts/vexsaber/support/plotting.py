"""What all plots share. Import it late, as matplotlib is slow to import."""

import io
import warnings
from dataclasses import dataclass

import matplotlib
from matplotlib.figure import Figure

# Names are never read as formulas, and equal results give equal files.
matplotlib.rcParams.update(
    {
        "text.parse_math": False,
        "svg.hashsalt": "vexsaber",
        "svg.fonttype": "none",
        "pdf.fonttype": 42,
        "font.size": 7.5,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "legend.columnspacing": 1.0,
        "legend.handlelength": 1.0,
    }
)
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#666666")


@dataclass(frozen=True)
class Plot:
    name: str  # of its files
    title: str
    figure: Figure

    def render(self, suffix: str) -> bytes:
        stream = io.BytesIO()
        with warnings.catch_warnings(action="ignore"):  # of a glyph that the font lacks
            self.figure.savefig(
                stream, format=suffix, metadata={"Date" if suffix == "svg" else "CreationDate": None}
            )
        return stream.getvalue()
