"""The Arty flows with stand-in tools, and the pins. No real Xilinx tool runs here."""

import json
import os
import re
import subprocess
from importlib.metadata import distribution

import pytest
from support import BASE, FIRMWARE, vexsaber

from vexsaber.fpga.boards import BOARDS
from vexsaber.fpga.design import Design


@pytest.fixture
def tools(tmp_path):
    """Install shell scripts as tools, and run a command with them. Each logs its arguments."""
    (folder := tmp_path / "bin").mkdir()
    env = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}", "CHIPDB": "chips", "PRJXRAY_DB_DIR": "xray"}

    def run(scripts, *arguments, status=0):
        for name, body in scripts.items():
            # The version is part of the cache's key, so each test has its own.
            version = f'case "$1" in *-version) echo "stand-in {tmp_path}"; exit;; esac'
            (folder / name).write_text(
                f'#!/bin/sh\n{version}\necho {name} "$@" >> "{tmp_path}/calls"\n{body}\n'
            )
            (folder / name).chmod(0o755)
        return vexsaber(*arguments, status=status, env=env, cwd=tmp_path)

    return run


def vivado(**settings):
    variables = " ".join(f"{name}={value}" for name, value in settings.items())
    return {"vivado": f'{variables} exec tclsh "{FIRMWARE.parent / "vivado_stand_in.tcl"}" "$@"'}


BITSTREAM = "bitstream", "--soc", "base", "--out", "project", "--json", "out.json"


def test_vivado_reports_area_and_clock(tools, tmp_path):
    tools(vivado(SETUP=7.5), *BITSTREAM, "--flow", "vivado", "--no-dsp")
    (row,) = json.loads((tmp_path / "out.json").read_text())["results"]
    assert [row[key] for key in ("lut", "ff", "dsp", "bram", "fmax_mhz")] == [2345, 1234, 4, 48.5, 80]
    assert "-tclargs xc7a35ticsg324-1L -max_dsp 0" in (tmp_path / "calls").read_text()
    assert (tmp_path / "project" / "top.bit").exists()


@pytest.mark.parametrize(
    ("settings", "status", "complaint"),
    [
        ({"SETUP": -5}, 1, "misses timing at 50 MHz: it reaches 40 MHz"),
        ({"HOLD": -0.1}, 1, "violates a hold time"),
        ({"SETUP": "none"}, 2, "no path was timed"),
        ({"WARNING": "'Synth 8-4445'"}, 2, "Synth 8-4445"),
    ],
)
def test_a_vivado_failure_leaves_no_bitstream(tools, tmp_path, settings, status, complaint):
    (stale := tmp_path / "project" / "top.bit").parent.mkdir()
    stale.write_text("old")
    assert complaint in tools(vivado(**settings), *BITSTREAM, "--flow", "vivado", status=status)
    assert not stale.exists()


@pytest.mark.parametrize(("mhz", "status"), [(61.5, 0), (41.5, 1)])
def test_the_open_flow_believes_only_the_routed_clock(tools, tmp_path, mhz, status):
    log = "".join(f"Info: Max frequency for clock 'clk': {each} MHz\\n" for each in (99, mhz))
    scripts = {
        "nextpnr-xilinx": f'printf "{log}" > nextpnr.log',
        "fasm2frames": "",
        "xc7frames2bit": "echo x > top.bit",
    }
    assert str(mhz) in tools(scripts, *BITSTREAM, "--flow", "open", status=status)
    calls = (tmp_path / "calls").read_text()
    assert "--chipdb chips/xc7a35tcsg324.bin" in calls
    assert ("xc7frames2bit" in calls) == (tmp_path / "project" / "top.bit").exists() == (status == 0)


def test_without_the_tools_the_project_builds_elsewhere(tools, tmp_path):
    assert "project/build.sh" in tools({}, *BITSTREAM, "--flow", "vivado", status=2)
    tools(vivado(), "--version")
    subprocess.run(
        ["project/build.sh"], cwd=tmp_path, env={"PATH": f"{tmp_path / 'bin'}:{os.defpath}"}, check=True
    )
    assert (tmp_path / "project" / "top.bit").exists()


def test_program(tools, tmp_path):
    assert "there is no bitstream" in tools({"openFPGALoader": ""}, "program", "top.bit", status=2)
    (tmp_path / "top.bit").touch()
    tools({}, "program", "top.bit", "--board", "arty-a7-100t", "--flash")
    assert "--board arty_a7_100t --write-flash --verify" in (tmp_path / "calls").read_text()
    assert "no cable" in tools({"openFPGALoader": "echo no cable; exit 1"}, "program", "top.bit", status=2)


@pytest.mark.parametrize(
    ("board", "platform", "clock", "button"),
    [("arty-a7-35t", "digilent_arty", "clk100", "cpu_reset"), ("ulx3s-85f", "radiona_ulx3s", "clk25", "rst")],
)
def test_pins_agree_with_litex_boards(board, platform, clock, button):
    theirs = distribution("litex-boards").locate_file(f"litex_boards/platforms/{platform}.py").read_text()

    def pin(resource, index=0, signal=""):
        return re.search(rf'(?s)\("{resource}",\s*{index},.*?{signal}.*?Pins\("(\w+)"\)', theirs)[1]

    text = BOARDS[board].constraints.read_text()
    ours = dict(re.findall(r'COMP "(\S+)" SITE "(\w+)"', text))
    ours |= {
        port: site for site, port in re.findall(r"LOC (\w+) .*get_ports \{?([\w\[\]]+?)\}?\]$", text, re.M)
    }
    wanted = {"oscillator": pin(clock), "reset_button": pin(button)}
    wanted |= {f"uart_{way}": pin("serial", signal=f'"{way}"') for way in ("rx", "tx")}
    wanted |= {f"led[{n}]": pin("user_led", n) for n in range(4)}
    wanted |= {name: pin(name) for name in BOARDS[board].high_pins}
    assert re.search(rf"\b{ours.pop('trigger')}\b", theirs)
    assert ours == wanted
    header = Design(BASE, BOARDS[board]).verilog().read_text().partition(");")[0]
    assert {*re.findall(r"wire\s+(?:\[.*\])?\s*(\w+)", header)} == {
        "trigger",
        *(port.split("[")[0] for port in ours),
    }
