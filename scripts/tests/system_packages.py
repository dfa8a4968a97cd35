"""Install the Debian packages that only the tests need."""

import shutil
import sys

from vexsaber.tools.toolchain import apt_install

PACKAGES = {
    "pdflatex": "texlive-latex-recommended",
    "cc": "gcc",
    "clang": "clang",
    "g++": "g++",
    "gdb-multiarch": "gdb-multiarch",
    "fst2vcd": "gtkwave",
    "chromium": "chromium",
    "tclsh": "tcl",
    "git": "git",
    "qemu-riscv32": "qemu-user",
}

if __name__ == "__main__":
    missing = [package for program, package in PACKAGES.items() if not shutil.which(program)]
    if missing and not apt_install(missing):
        sys.exit(f"The tests need more tools. Run\n  sudo apt-get install {' '.join(missing)}")
