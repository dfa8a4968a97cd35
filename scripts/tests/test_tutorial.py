"""Carry out docs/tutorial.md on a copy of the checkout."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from vexsaber.paths import ROOT

# A fenced block either adds to the file that its first line names, or holds commands.
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
DESTINATION = re.compile(r"(?:#|//) (\S+)\n")


@pytest.mark.parametrize(
    "left_out", [pytest.param("synth", id="quick"), pytest.param("\0", id="whole", marks=pytest.mark.slow)]
)
def test_the_tutorials_steps(tmp_path, left_out):
    copy = shutil.copytree(ROOT, tmp_path / "copy", ignore=shutil.ignore_patterns(".*", "__pycache__"))
    path = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"  # noqa: PTH120
    env, printed, promised = os.environ | {"PYTHONPATH": str(copy / "scripts"), "PATH": path}, "", []
    for language, text in BLOCK.findall((ROOT / "docs" / "tutorial.md").read_text()):
        if language == "sh":
            for command in (line for line in text.splitlines() if left_out not in line):
                done = subprocess.run(command, shell=True, cwd=copy, env=env, capture_output=True, text=True)
                assert done.returncode == 0, command + done.stdout + done.stderr
                printed += done.stdout + done.stderr
        elif language == "text":
            promised += text.splitlines()
        else:
            with (copy / DESTINATION.match(text)[1]).open("a") as file:
                file.write(f"\n{text}")
    assert promised
    assert [line for line in promised if line not in printed] == []
