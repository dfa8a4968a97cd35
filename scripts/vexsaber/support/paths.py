"""Where the sources are, in a checkout or an installed wheel, and where build products go."""

import os
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parents[1]
ROOT = PACKAGE / "data" if (PACKAGE / "data").is_dir() else PACKAGE.parents[1]
RTL = ROOT / "rtl"
SW = ROOT / "sw"
FPGA = ROOT / "fpga"


def cache_dir() -> Path:
    """The per-user folder of tools, builds and logs. Nothing else is written unasked."""
    return Path(os.environ.get("VEXSABER_CACHE") or platformdirs.user_cache_dir("vexsaber")).absolute()
