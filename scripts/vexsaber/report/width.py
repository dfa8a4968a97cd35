"""How wide a table or a plot may be on paper."""

import re

from vexsaber.support.errors import InputError

# In TeX's points. Those of a two-column paper in the styles of ACM and IEEE, rounded down.
COLUMN, PAGE = 240.0, 500.0
POINTS_PER_INCH = 72.27
_POINTS = {"pt": 1.0, "in": POINTS_PER_INCH, "cm": POINTS_PER_INCH / 2.54, "mm": POINTS_PER_INCH / 25.4}
_LEAST_CM, _MOST_CM = 6, 60


def parse_width(words: str) -> float:
    """In points."""
    plain = words.strip().lower()
    if plain in ("column", "page"):
        return COLUMN if plain == "column" else PAGE
    length = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) *(pt|in|cm|mm)", plain)
    if not length:
        raise InputError(
            f"--width takes column, page or a length such as 12.2cm, 3.3in or 240pt, not {words!r}"
        )
    points = float(length[1]) * _POINTS[length[2]]
    if not _LEAST_CM <= round(points / _POINTS["cm"], 2) <= _MOST_CM:
        raise InputError(f"--width must be from {_LEAST_CM}cm to {_MOST_CM}cm, not {words}")
    return points
