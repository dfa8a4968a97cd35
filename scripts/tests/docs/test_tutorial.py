"""Carry out docs/tutorial.md."""

import os
import re
import subprocess

import pytest
from support import PROGRAM

from vexsaber import results
from vexsaber.support.paths import ROOT

pytestmark = pytest.mark.slow

TUTORIAL = (ROOT / "docs" / "tutorial.md").read_text()
# A fenced block holds commands or their output, or else quotes or adds to the file that its first line names.
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE = re.compile(r"(?:#|//) (?P<quoted>from )?(?P<name>\S+)\n(?P<text>.*)", re.DOTALL)


def carry_out(folder):
    env = os.environ | {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
    printed, promised = "", []
    for language, text in BLOCK.findall(TUTORIAL):
        if language == "sh":
            for command in text.splitlines():
                done = subprocess.run(
                    command, shell=True, cwd=folder, env=env, capture_output=True, text=True
                )
                assert done.returncode == 0, command + done.stdout + done.stderr
                printed += done.stdout + done.stderr
        elif language == "text":
            promised += text.splitlines()
        elif (block := FILE.match(text))["quoted"]:
            assert block["text"] in (folder / block["name"]).read_text()
        else:
            with (folder / block["name"]).open("a") as file:
                file.write(f"\n{text}")
    assert promised
    assert [line for line in promised if line not in printed] == []


def figures(heading):
    """The numbers in the row of a table that starts with `heading`."""
    (row,) = (line for line in TUTORIAL.splitlines() if line.startswith(f"| {heading} |"))
    return [int(number.replace(",", "")) for number in re.findall(r"(?<=\| )[\d,]+(?= \|)", row)]


def test_the_tutorial_and_its_figures(tmp_path):
    carry_out(tmp_path)
    rows = results.load(tmp_path / "cycles.json").results
    for name in ("schoolbook", "mine", "ntt"):
        assert figures(f"`{name}`") == pytest.approx(
            [row.cycles for row in rows if row.impl == name], rel=0.01
        )
    swept = results.load(tmp_path / "lanes.json").results
    for lanes in (2, 8):
        cycles = {row.op: row.cycles for row in swept if row.settings == f"engine=on,engine.lanes={lanes}"}
        measured = [cycles[op] for op in ("keygen", "encaps", "decaps")]
        assert figures(f"`engine.lanes={lanes}`") == pytest.approx(measured, rel=0.01)
    (before,), (after,) = (results.load(tmp_path / f"{name}.json").results for name in ("before", "after"))
    assert figures("total LUT")[:2] == pytest.approx([before.lut, after.lut], rel=0.02)
    assert figures("total DSP")[:2] == [before.dsp, after.dsp]
