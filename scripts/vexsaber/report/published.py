"""Other people's figures, for comparison. None of them was measured here."""

from collections.abc import Collection
from typing import NamedTuple

from vexsaber.report.sheet import Sheet


class Published(NamedTuple):
    scheme: str
    system: str
    cycles: str
    clock: str | None
    area: str | None
    source: str


_HELIUM = "Becker et al., Polynomial multiplication on embedded vector architectures, table 2"
_EPRINT = "IACR ePrint 2021/1452"
_HORCRUX = "vlsi-lab/HORCRUX, Locket README"
_EXTENSION = "RISC-V extension"

FIGURES = (
    Published("saber", "Cortex-M4", "645k / 821k / 774k", None, None, "pqm4, tag Round3, benchmarks.md"),
    Published("saber", "Cortex-M55 with Helium", "538k / 697k / 615k", None, None, _HELIUM),
    Published(
        "saber",
        "RISC-V with accelerators",
        "- / 308k / 347k",
        "62.5 MHz",
        "20,697 LUT, 13 DSP",
        f"Fritzmann et al., as quoted in {_EPRINT}",
    ),
    Published(
        "saber",
        "lightweight fixed-function core",
        "- / 46,705 / 52,758",
        "125 MHz",
        "6,713 LUT, 32 DSP",
        _EPRINT,
    ),
    Published(
        "saber",
        "high-speed coprocessor",
        "5,453 / 6,618 / 8,034",
        None,
        "23,686 LUT, UltraScale+",
        "sujoyetc/SABER_HW README",
    ),
    Published("ml-kem-768", "Cortex-M4", "642k / 659k / 708k", None, None, "pqm4, benchmarks.md"),
    Published("ml-kem-768", _EXTENSION, "260k / 289k / 426k", None, "under 21k LUT added", _HORCRUX),
    Published("ml-dsa-65", "Cortex-M4", "2,516k / 6,193k / 2,416k", None, None, "pqm4, benchmarks.md"),
    Published("ml-dsa-65", _EXTENSION, "790k / 6,177k / 913k", None, "under 21k LUT added", _HORCRUX),
)


def published_sheets(schemes: Collection[str]) -> list[Sheet]:
    rows = [figure for figure in FIGURES if figure.scheme in schemes]
    note = (
        "Cycles are keygen / encaps / decaps, or keygen / sign / verify. A dash: not known to us. "
        "Fewer cycles is not less time, and this list is not complete."
    )
    return [Sheet("Published by others, not measured here", Published._fields, rows, 6, note)] if rows else []
