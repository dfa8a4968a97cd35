"""The two compression libraries that Verilator's FST writer needs. Only `run --fst` installs them."""

import shutil
from pathlib import Path

from vexsaber.support.cache import cached
from vexsaber.support.console import progress
from vexsaber.tools import conda

_PACKAGES = ("lz4-c 1.10.*", "zlib 1.3.*")
_HEADERS = ("lz4.h", "zlib.h", "zconf.h")
LIBRARIES = ("liblz4.so.1", "libz.so.1")


def fst_libraries() -> Path:
    """A folder with their headers and `LIBRARIES`."""

    def install(folder: Path) -> None:
        prefix = folder / "packages"
        with progress("Installing lz4 and zlib, for FST"):
            conda.install(_PACKAGES, prefix)
        for name in _HEADERS:
            shutil.copy(prefix / "include" / name, folder)
        for name in LIBRARIES:
            shutil.copy(prefix / "lib" / name, folder)
        shutil.rmtree(prefix)

    return cached("fst-libraries", (_PACKAGES, _HEADERS, LIBRARIES), install)
