"""What `doctor` says of a compiler that cannot be used."""

import os
import re

import pytest
from support import vexsaber

from vexsaber.support.errors import InputError
from vexsaber.tools import toolchain


def complaint_of_doctor(gcc):
    return " ".join(vexsaber("doctor", status=2, env=os.environ | {"VEXSABER_GCC": str(gcc)}).split())


def test_the_hosts_gcc():
    complaint = complaint_of_doctor("g++")
    assert re.search(r"VEXSABER_GCC is 'g\+\+', which compiles for \S+-linux\S*, not for RISC-V", complaint)
    assert "C library" not in complaint


def test_a_gcc_without_its_binutils(tmp_path):
    (tmp_path / "lonely-gcc").symlink_to(toolchain.gcc())
    assert "lonely-objcopy" in complaint_of_doctor(tmp_path / "lonely-gcc")


def test_a_gcc_for_another_host(tmp_path):
    (foreign := tmp_path / "gcc").write_bytes(b"\x7fELF")
    foreign.chmod(0o755)
    assert "which does not run on this machine" in complaint_of_doctor(foreign)


@pytest.mark.parametrize(
    ("program", "fault"),
    [("absent", "not a program"), ("/", "not a program"), ("true", "not a GCC"), ("false", "not a GCC")],
)
def test_every_command_names_the_cause(monkeypatch, program, fault):
    monkeypatch.setenv("VEXSABER_GCC", program)
    with pytest.raises(InputError, match=f"VEXSABER_GCC is '{program}', which is {fault}"):
        toolchain.gcc()
