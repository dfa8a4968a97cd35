"""Buffers that overlap give the right bytes, or -1."""

import re
import subprocess

import pytest
from support import BASE, FIRMWARE, SCHEMES, vexsaber

from vexsaber.build.firmware import Sources
from vexsaber.build.native import build_native

PROGRAM = FIRMWARE / "overlaps.c"
VERDICT = re.compile(r"^0 wrong, [1-9]\d+ right, [1-9]\d+ refused$", re.MULTILINE)


@pytest.mark.parametrize("memory", ["fast", "lean"])
@pytest.mark.parametrize("name", ["lightsaber", "ml-kem-512", "ml-dsa-44"])
def test_the_portable_code(name, memory):
    scheme = SCHEMES[name]
    defines = [f"{scheme.family.upper()}_LEAN"] if memory == "lean" else []
    program = build_native(scheme.library(BASE, "ref") + Sources(files=[PROGRAM], defines=defines), BASE.path)
    printed = subprocess.run([program], capture_output=True, text=True, check=True).stdout
    assert VERDICT.search(printed), printed


@pytest.mark.parametrize(
    "name", ["lightsaber", "ml-kem-512", pytest.param("ml-dsa-44", marks=pytest.mark.slow)]
)
def test_on_the_units(name):
    """They read and write their buffers in another order."""
    printed = vexsaber("run", PROGRAM, "--scheme", name)
    assert VERDICT.search(printed), printed
