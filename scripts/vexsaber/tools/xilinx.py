"""The open Artix-7 tools: those on PATH, or else Debian's, which `setup --xilinx` unpacks into the cache."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from vexsaber.support.cache import TOOLS, digest, is_intact, locked, write_checksums
from vexsaber.support.errors import InputError
from vexsaber.support.paths import cache_dir
from vexsaber.tools import debian

NEXTPNR = "nextpnr-himbaechel-xilinx"
DATABASE_SETTING = "PRJXRAY_DB_DIR"
_PACKAGES = (NEXTPNR, f"{NEXTPNR}-chipdb", "prjxray", "prjxray-database")
_PROGRAMS = (NEXTPNR, "xc7frames2bit")


def launchers() -> Path:
    """The folder of the unpacked programs."""
    return _root() / debian.LAUNCHERS


def _root() -> Path:
    return cache_dir() / TOOLS / f"xilinx-{digest((debian.SUITE, _PACKAGES))}"


def installed() -> bool:
    return is_intact(_root(), by_content=False)


def install() -> None:
    with locked(root := _root()):
        if installed():
            return
        if not (mirror := debian.mirror()):
            raise InputError(
                "the Artix-7 tools come from a Debian mirror, and apt lists none here. On Debian, run "
                "`sudo apt-get update` first. Elsewhere, put nextpnr-himbaechel on PATH, from YosysHQ's OSS "
                f"CAD Suite or built from YosysHQ/nextpnr, and set {DATABASE_SETTING} to a copy of "
                "f4pga/prjxray-db."
            )
        shutil.rmtree(root, ignore_errors=True)
        debian.unpack(_PACKAGES, _PROGRAMS, mirror, root)
        # nextpnr looks for its chip databases in ../share from the running program, which is the loader.
        (root / "usr" / "lib" / "share").symlink_to("../share")
        write_checksums(root, by_content=False)


def find(names: Sequence[str]) -> Path | None:
    """The first of these programs on PATH, or else in the cache."""
    for path in (None, *([launchers()] if installed() else [])):
        for name in names:
            if found := shutil.which(name, path=path):
                return Path(found).absolute()
    return None


def database() -> Path | None:
    """Project X-Ray's: the one that the setting names, or else that of Debian's package."""
    if chosen := os.environ.get(DATABASE_SETTING):
        if not (Path(chosen) / "artix7" / "timings").is_dir():
            raise InputError(f"{DATABASE_SETTING} is {chosen!r}, which has no folder artix7/timings")
        return Path(chosen).absolute()
    roots = [Path("/"), *([_root()] if installed() else [])]
    folders = (root / "usr" / "share" / "prjxray" / "database" for root in roots)
    return next((folder for folder in folders if folder.is_dir()), None)
