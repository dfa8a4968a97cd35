"""What several test files need."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest
from typer.testing import CliRunner

from vexsaber import schemes
from vexsaber.cli import app
from vexsaber.soc import NAMED_SOCS, RUNGS
from vexsaber.support.paths import ROOT
from vexsaber.tools import toolchain

SCHEMES = schemes.catalogue()
BASE, SCALAR, VECTOR, FULL = RUNGS.values()
WIDE = NAMED_SOCS["wide"]
MASKED = NAMED_SOCS["masked"]
# With any group that a user has added to isa.toml. The ratified ones have test_ratified.py.
_ELSEWHERE = {*FULL.isa.ratified_groups, *(MASKED.groups - FULL.groups)}
EVERYTHING = replace(FULL, groups=frozenset(FULL.isa.groups) - _ELSEWHERE)
BEAT_CONFIGURATIONS = [replace(EVERYTHING, beats=b, overlap=o) for b in (1, 2, 4) for o in (True, False)]
# At four beats, only paired instructions can overlap. WIDE has them with overlap.
BEAT_CONFIGURATIONS[-1] = BEAT_CONFIGURATIONS[-1].with_settings(["paired=on"])
# Each unit by itself.
PARTIAL = [
    BASE.with_settings(settings) for settings in (["keccak=on"], ["helium=on"], ["toeplitz=on", "taps=8"])
]

FIRMWARE = Path(__file__).parent / "firmware"
EXAMPLES = ROOT / "sw" / "apps" / "examples"
PROGRAM = Path(sys.executable).parent / "vexsaber"


def public_file(name):
    """Public vector files are not part of the project, so a test that lacks one is skipped."""
    file = ROOT.parent / "shared" / "vectors" / name
    if not file.exists():
        pytest.skip(f"no ../shared/vectors/{name}")
    return file


def name_of(soc):
    return f"{soc.name}-{soc.settings}".rstrip("-")


def each_soc(socs):
    return pytest.mark.parametrize("soc", list(socs), ids=name_of)


def case(*values, slow=False):
    names = (name_of(value) if hasattr(value, "groups") else str(value) for value in values)
    return pytest.param(*values, id="-".join(names), marks=[pytest.mark.slow] if slow else [])


def beat_case(soc, *values):
    """Each SoC takes half a minute to build, so `make test` keeps to the rungs' number of beats."""
    return case(soc, *values, slow=soc.beats != FULL.beats)


def vexsaber(*arguments, status=0, program=PROGRAM, **options):
    """Run the command as a user does. Returns all that it printed."""
    done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def help_of(command):
    return CliRunner().invoke(app, [command, "--help"]).output


def make(folder, *arguments):
    subprocess.run(["make", *arguments], cwd=folder, env=toolchain.environment(), check=True)


def contents(folder):
    """Of every file below it, and False for each subfolder and broken link."""
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@contextmanager
def board_of(rung):
    with subprocess.Popen(
        [PROGRAM, "virtual-board", "--soc", rung], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


def edit(file, right, wrong):
    assert right in file.read_text()
    file.write_text(file.read_text().replace(right, wrong, 1))


def their_saber(folder):
    """A user's folder, with a faster multiplier, as its own takes millions of cycles for each forgery."""
    shutil.copytree(FIRMWARE / "their_saber", folder)
    shutil.copy(FIRMWARE / "vector_dot.c", folder)
    edit(folder / "kem.c", "    memset(out, 0, sizeof(poly));", "    return vector_dot(out, a, stride, s);")
    edit(folder / "kem.c", "void scale_add(", "void vector_dot(), scale_add(")
    return folder


def distinct_builds(scheme):
    """Each implementation on each rung that changes its multiplier. `full` changes only the hashing."""
    seen = set()
    for soc in RUNGS.values():
        for name, implementation in scheme.implementations(soc).items():
            if name == "masked" and soc != BASE:  # test_masked.py has the others
                continue
            is_scalar_code = "helium" not in (*implementation.manifest.needs, *implementation.variant.needs)
            key = name, name != "ref" and (soc.has("packed") if is_scalar_code else "vector")
            if key not in seen:
                seen.add(key)
                yield soc, name
