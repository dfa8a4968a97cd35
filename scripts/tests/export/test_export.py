"""`vexsaber export`, used as its README says."""

import hashlib
import json
import re
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile
from support import EXAMPLES, FIRMWARE, FULL, SCHEMES, contents, make, vexsaber

from vexsaber import export
from vexsaber.soc import RAM_BASE, RAM_BYTES
from vexsaber.support import folders
from vexsaber.support.cache import cached
from vexsaber.support.errors import InputError
from vexsaber.tools import toolchain

EXPORT = ("export", "--soc", "full", "--scheme", "saber,ml-kem-512")
TESTBENCH = Path(__file__).parent / "testbench.v"


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    vexsaber(*EXPORT, folder)
    return folder


@pytest.fixture
def folder(pristine, tmp_path):
    return shutil.copytree(pristine, tmp_path / "my soc")


def test_an_export_lints_links_and_runs(folder):
    shutil.copy(EXAMPLES / "key_exchange.c", folder / "exchange.c")
    make(folder, "lint", "all", "VERILATOR=verilator_bin")
    make(folder, "PROGRAM=exchange", "SCHEME=ml-kem-512")
    assert "with the Keccak unit" in vexsaber("run", folder / "hello.elf")
    assert (
        vexsaber("run", folder / "exchange.elf").split()[:12]
        == vexsaber("run", EXAMPLES / "key_exchange.c", "--scheme", "ml-kem-512").split()[:12]
    )
    program = (folder / "exchange.bin").read_bytes()
    lanes = {file.name: bytes.fromhex(file.read_text()) for file in folder.glob("lane_*.hex")}
    assert lanes == {f"lane_{lane}.hex": program[lane::16] for lane in range(16)}


@pytest.mark.parametrize(("array_bytes", "flags"), [(16, ""), (150_000, "-s")])
def test_the_stack_gets_the_ram_that_the_program_leaves(folder, array_bytes, flags):
    (folder / "big.c").write_text(
        f"volatile char array[{array_bytes}];\nint main(void) {{ return array[{array_bytes - 1}]; }}\n"
    )
    make(folder, "PROGRAM=big", f"CFLAGS={flags}")
    with (folder / "big.elf").open("rb") as file:
        end = max(part["p_vaddr"] + part["p_memsz"] for part in ELFFile(file).iter_segments("PT_LOAD"))
    assert 0 <= RAM_BASE + RAM_BYTES - end < 256


@pytest.mark.slow
@pytest.mark.parametrize(("soc", "scheme"), [("base", "firesaber"), ("masked", "ml-kem-1024")])
def test_the_largest_masked_libraries_fit_an_export(tmp_path, soc, scheme):
    options, example = ("--soc", soc, "--scheme", scheme), EXAMPLES / "masked_exchange.c"
    assert "no implementation 'maksed'" in vexsaber(
        "export", *options, "--impl", "maksed", tmp_path, status=2
    )
    vexsaber("export", *options, "--impl", "Masked", tmp_path)
    shutil.copy(example, tmp_path)
    make(tmp_path, "PROGRAM=masked_exchange")
    exported = vexsaber("run", tmp_path / "masked_exchange.elf", "--soc", soc)
    direct = vexsaber("run", example, *options, "--impl", "masked")
    ours, theirs = (int(re.search(r"key, after (\d+) cycles", text)[1]) for text in (direct, exported))
    assert theirs == pytest.approx(ours, rel=0.001)


def plain_simulator(verilog):
    """Verilator's own flow on our testbench: nothing of the project's harness, or of its flags.

    Its wrapper script, its makefile and the pinned compiler all fail if the cache's path has a space.
    """
    options = ["--binary", "--timescale", "1ns/1ps", "-DVEXSABER_PRELOAD", "--top-module", "testbench"]
    options += ["--x-initial", "unique", "--Mdir", "work", "-o", "../simulator"]
    options += ["--output-split", "0", "-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0"]  # for a quick build
    options += ["-MAKEFLAGS", "CXX=g++ LINK=g++"]

    def build(products):
        with tempfile.TemporaryDirectory() as work:
            (root := Path(work) / "verilator").symlink_to(toolchain.tools_prefix() / "share" / "verilator")
            for source in (TESTBENCH, verilog):
                shutil.copy(source, work)
            command = [toolchain.tool("verilator_bin"), *options, TESTBENCH.name, verilog.name]
            env = toolchain.environment() | {"VERILATOR_ROOT": str(root)}
            subprocess.run(command, cwd=work, env=env, check=True)
            shutil.copy(Path(work) / "simulator", products)

    return cached("plain-simulator", (options, TESTBENCH, verilog, toolchain.PINNED), build) / "simulator"


def test_the_exported_verilog_runs_a_kem_in_the_cycles_of_the_rtl(folder):
    scheme = SCHEMES["saber"]
    answer = scheme.answer(0)
    coins = ",".join(map(str, b"".join(scheme.coins(answer["seed"]))))
    shutil.copy(FIRMWARE / "one_kat.c", folder)
    # With this stack, the program's code lies on both sides of the border between the RAM's parts.
    make(folder, "PROGRAM=one_kat", "SCHEME=saber", f"CFLAGS=-DCOINS={coins}", f"STACK_BYTES={124 * 1024}")
    assert (folder / "one_kat.bin").stat().st_size > 128 * 1024
    for file in folder.glob("part_*.hex"):
        file.unlink()  # a simulator needs only the sixteen lanes

    command = [plain_simulator(folder / "rtl" / "Soc.v"), "+verilator+rand+reset+2", "+verilator+seed+1"]
    log = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    assert "halted" in log
    sent = bytes.fromhex("".join(re.findall(r"^byte (..)$", log, re.MULTILINE)))
    digest, *cycles = sent.partition(b"\n")[0].decode().split()
    outputs = b"".join(answer[field] for field in ("pk", "sk", "ct", "ss", "ss"))
    assert digest == hashlib.sha3_256(outputs).hexdigest()
    assert len(cycles) == 3
    assert cycles == vexsaber("run", folder / "one_kat.elf").partition(digest)[2].split()[:3]


def test_synthesis_preloads_the_program(folder):
    make(folder, f"STACK_BYTES={127 * 1024}")
    script = "read_verilog -defer -DVEXSABER_PRELOAD rtl/Soc.v; hierarchy -top Ram; proc; memory_collect"
    toolchain.run("Yosys", "yosys", "-q", "-p", f"{script}; write_json ram.json", cwd=folder)
    cells = json.loads((folder / "ram.json").read_text())["modules"]["Ram"]["cells"]
    ram = (folder / "hello.bin").read_bytes().ljust(192 * 1024, b"\0")
    assert any(ram[128 * 1024 :])
    for lane in range(16):
        bits = "".join(cells[f"part_{part}_lane_{lane}"]["parameters"]["INIT"] for part in (1, 0))
        assert int(bits, 2).to_bytes(len(bits) // 8, "little") == ram[lane::16]


def test_a_users_folder_or_file_is_refused_unchanged(tmp_path):
    (tmp_path / "config.mk").write_text("# mine")
    before = contents(tmp_path)
    assert "is not empty" in vexsaber(*EXPORT, tmp_path, status=2)
    assert "not a folder" in vexsaber(*EXPORT, tmp_path / "config.mk", status=2)
    assert contents(tmp_path) == before


def add_a_comment(folder, *names):
    for name in names:
        with (folder / name).open("a") as file:
            file.write("\n/* mine */\n")


def test_a_second_export_keeps_every_edit(folder):
    names = "Makefile", "firmware.ld", "config.mk", "rtl/Soc.v", "include/saber/api.h"
    add_a_comment(folder, *names)
    wanted = contents(folder)
    (folder / "lib" / "libsaber.a").unlink()
    printed = vexsaber(*EXPORT, folder)
    assert all(name in printed for name in names)
    assert contents(folder) == wanted


def test_another_export_is_refused_only_for_edits_that_it_would_outdate(pristine, folder):
    add_a_comment(folder, "Makefile", "firmware.ld", "config.mk")
    before = contents(folder)
    assert "them: config.mk. Nothing was written" in vexsaber("export", folder, status=2)
    assert contents(folder) == before

    shutil.copy(pristine / "config.mk", folder)
    vexsaber("export", folder)
    assert "ml-kem" not in (folder / "config.mk").read_text()
    assert not (folder / "lib" / "libml-kem-512.a").exists()
    assert all("mine */" in (folder / name).read_text() for name in ("Makefile", "firmware.ld"))


def test_without_a_record_any_difference_may_be_an_edit(pristine, folder):
    (folder / ".vexsaber-export").write_text("")
    add_a_comment(folder, "rtl/Soc.v")
    before = contents(folder)
    assert "them: rtl/Soc.v. Nothing was written" in vexsaber(*EXPORT, folder, status=2)
    assert contents(folder) == before
    (folder / "rtl" / "Soc.v").unlink()
    vexsaber(*EXPORT, folder)
    assert contents(folder) == contents(pristine)


@pytest.mark.parametrize("most_bytes", [200, 100_000], ids=["in the record", "in the Verilog"])
def test_an_export_that_ran_out_of_space_can_be_run_again(pristine, tmp_path, monkeypatch, most_bytes):
    write = folders.write_atomically

    def write_to_a_full_disk(file, content):
        """A limit on a file's size cuts a write short, as a full disk does."""
        usual = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, usual[1]))
        try:
            write(file, content)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)

    monkeypatch.setattr(folders, "write_atomically", write_to_a_full_disk)
    with pytest.raises(InputError, match="cannot write"):
        export.export(FULL, [SCHEMES["saber"]], tmp_path)
    vexsaber(*EXPORT, tmp_path)
    assert contents(tmp_path) == contents(pristine)
