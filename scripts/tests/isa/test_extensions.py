"""Extension folders: what they add, and what is said of their mistakes."""

import re
import shutil
from pathlib import Path

import pytest
from result_rows import area_row, build_rows, column, save
from result_rows import table as report_table
from support import BASE, FULL, edit, vexsaber

from vexsaber import build_program, choose_soc, extensions, results, scaffold, schemes, synth
from vexsaber.build import datapaths
from vexsaber.build.includes import generated_includes
from vexsaber.build.rtl import elaborate
from vexsaber.fpga.boards import BOARDS, DEFAULT_BOARD
from vexsaber.fpga.design import Design
from vexsaber.isa.encoding import encode
from vexsaber.kernels.kernel import Kernel, assembly
from vexsaber.measure.sweep import jobs
from vexsaber.model.machine import Machine
from vexsaber.model.timing import predict, straight_line
from vexsaber.soc import RAM_BASE, RUNGS
from vexsaber.support.errors import InputError
from vexsaber.support.steps import run_step
from vexsaber.tools.toolchain import gcc
from vexsaber.verification import checks
from vexsaber.verification.coverage import Coverage
from vexsaber.verification.stimulus import random_program

VARIED = Path(__file__).parent / "extensions" / "varied"
MAC, MANIFEST = "rtl/mine_mac.v", "sw/saber/impl/mine/impl.toml"
COUNTER = "reg [31:0] count; always @(posedge clk) count <= count + 1;"


@pytest.fixture
def mine(tmp_path):
    scaffold.write(tmp_path / "mine")
    return tmp_path / "mine"


def read_modules():
    soc = choose_soc("base")
    rows = [row.name for row in soc.isa.instructions.values() if row.definition.module]
    return datapaths.read(soc.isa, soc.path.extensions, rows)


def test_an_extension_changes_no_rung_and_leaves_no_trace(mine):
    def hardware():
        return [choose_soc(soc).elaboration(trace=True) for soc in RUNGS.values()]

    before, files = hardware(), sorted(mine.rglob("*"))
    with extensions.using(mine, VARIED):
        base = choose_soc("base")
        assert base.isa.extension_groups == ["mine", "varied", "spinal"]
        assert hardware() == before
        assert "mine" not in schemes.catalogue()["saber"].implementations(choose_soc("full"))
        assert base.with_settings(["spinal=on"]).groups == {"helium", "varied", "spinal"}
        assert base.with_settings(["spinal=on", "helium=off"]) == base
    assert choose_soc("base").isa.extension_groups == []
    assert sorted(mine.rglob("*")) == files


def test_the_order_of_extensions_changes_no_encoding(mine):
    def encodings(*folders):
        with extensions.using(*folders):
            return {name: row.match for name, row in choose_soc("base").isa.instructions.items()}

    assert encodings(mine, VARIED) == encodings(VARIED, mine, mine)


def test_the_digest_follows_the_sources_and_not_the_place(mine, tmp_path):
    def recorded(folder):
        with extensions.using(folder):
            return results.provenance([], "simulation")["extensions"]["mine"], jobs.fingerprint()

    first = recorded(mine)
    (mine / "cycles.json").write_text("{}")
    assert recorded(shutil.copytree(mine, tmp_path / "elsewhere" / "mine")) == first
    seen = [first]
    for name in ("isa.toml", "model.py", "kernels.py", MAC, MANIFEST):
        (mine / name).write_text((mine / name).read_text() + "\n")
        seen.append(recorded(mine))
    assert all(len(set(column)) == len(seen) for column in zip(*seen, strict=True))
    assert "extensions" not in results.provenance([], "simulation")


def test_the_design_does_not_depend_on_the_folders_name_or_place(mine, tmp_path):
    def design(folder):
        with extensions.using(folder):
            return Design(choose_soc("base", mine=True), BOARDS[DEFAULT_BOARD]).verilog().read_text()

    assert design(mine) == design(shutil.copytree(mine, tmp_path / "elsewhere" / "second try"))


@pytest.fixture
def variant(mine, tmp_path):
    """The same groups and instructions, with other hardware."""
    edit(shutil.copytree(mine, tmp_path / "variant") / MAC, "a_hi * t0", "a_hi * t1")
    return tmp_path / "variant"


def test_a_soc_never_becomes_other_hardware(mine, variant, tmp_path):
    (source := tmp_path / "one.c").write_text("int one(void) { return 1; }")
    with extensions.using(mine):
        soc = choose_soc("base", mine=True)
    for use in (lambda: synth(soc), lambda: build_program(source, soc)):
        for others in ([variant], []):
            with extensions.using(*others), pytest.raises(InputError, match="Choose it again"):
                use()

    with extensions.using(mine):
        edit(mine / "kernels.py", "import", "import ")
        assert choose_soc(soc) == choose_soc("base", mine=True) != soc
        edit(mine / "isa.toml", 'format = "user"', 'format = "user"\nfunction = 5')
        with pytest.raises(InputError, match="Choose it again"):
            choose_soc(soc)


def test_a_program_keeps_its_hardware(mine, variant, tmp_path):
    (source := tmp_path / "taps.c").write_text(
        "#include <vexsaber/isa.h>\nint taps(int a, int b) { return vx_mine_taps(a, b); }"
    )
    with extensions.using(mine):
        program = build_program(source, choose_soc("base", mine=True))
    edit(mine / "kernels.py", "import", "import ")
    with program:
        assert program.call("taps", 0, 2).value == 2 << 5
    shutil.copy(variant / MAC, mine / MAC)
    with pytest.raises(InputError, match="edited since it was read"):
        program.call("taps", 0, 2)


def test_two_versions_of_an_extension_work_side_by_side(mine, tmp_path):
    other = shutil.copytree(mine, tmp_path / "other" / "mine")
    edit(other / "isa.toml", 'format = "user"', 'format = "user"\nfunction = 5')
    edit(other / "model.py", "hi(rs2)], 5)", "hi(rs2)], 6)")
    socs = [BASE.on(extensions.SearchPath.read([each])).with_settings(["mine=on"]) for each in (mine, other)]
    words = [soc.isa.instructions["mine_taps"].encode(1, 0, 2) for soc in socs]
    assert words[0] != words[1]
    for soc, word, bits in [*zip(socs, words, (5, 6), strict=True)] * 2:
        machine = Machine(soc)
        machine.ram[:4], machine.pc, machine.x[2] = word.to_bytes(4, "little"), RAM_BASE, 1
        assert machine.step() is None
        assert machine.x[1] == 1 << bits


def test_edited_files_are_never_read_under_the_old_digest(mine):
    read = BASE.on(extensions.SearchPath.read([mine]))
    edit(mine / "model.py", "import", "import ")
    for use in (lambda: read.isa, lambda: read.path.extensions[0].load("model")):
        with pytest.raises(InputError, match="edited since it was read"):
            use()


def test_each_variant_has_its_own_area_or_none(mine, variant, tmp_path):
    def saved(name, folder, rows):
        with extensions.using(folder):
            provenance = results.provenance([choose_soc("base", mine=True)], "simulation")
        return save(tmp_path / f"{name}.json", rows, **provenance)

    def luts(*files):
        return column(report_table("cost", *files), "LUT")

    cycles, areas, settings = [], [], "helium=on,mine=on"
    for folder, figure in ((mine, 400), (variant, 500)):
        cycles.append(saved(f"cycles{figure}", folder, build_rows("base", "mine", figure, settings=settings)))
        areas.append(saved(f"area{figure}", folder, [area_row("base", 10 * figure, settings=settings)]))
    assert luts(*cycles, *areas) == ["4,000", "5,000"]
    assert luts(*cycles, areas[0]) == ["4,000"]


ENGINE = """
[groups.engine]
summary = "A plugin"
stateless = {}

[instructions.pop]
group = "engine"
format = "user"
operands = ["rd", "rs1"]
pipe = "scalar"
latency = 1
summary = "Takes a word."
"""


@pytest.mark.parametrize("stateless", [False, True])
def test_only_a_stateless_plugins_instructions_are_merged_or_dropped(stateless, tmp_path):
    (tmp_path / "isa.toml").write_text(ENGINE.format(str(stateless).lower()))
    (tmp_path / "twice.c").write_text(
        "#include <vexsaber/isa.h>\nuint32_t twice(void) { vx_pop(1); return vx_pop(0) + vx_pop(0); }\n"
    )
    with extensions.using(tmp_path):
        include = f"-I{generated_includes(extensions.current())}"
        k = Kernel("pops", choose_soc("base", engine=True))
        data, first, second, unread = k.arguments(4)
        late = k.pop(k.mul(first, first))
        early = k.pop(second)
        k.pop(unread)
        k.sw(k.sub(late, early), data)
        sources = re.findall(r"pop\s+\w+, (\w+)", assembly(k))
    compiled = run_step(
        "Compiling", [gcc(), "-ffreestanding", "-O2", include, "-S", "-o-", "twice.c"], cwd=tmp_path
    )
    assert compiled.count(".insn") == (1 if stateless else 3)
    if stateless:
        assert (sources[0], len(sources)) == ("a2", 2)
    else:
        assert sources[1:] == ["a2", "a3"]


def test_systemverilog_keeps_its_attributes(mine):
    edit(mine / MAC, "  reg ", "  (* keep *) reg ")
    (mine / MAC).rename((mine / MAC).with_suffix(".sv"))
    with extensions.using(mine):
        text = read_modules().text
    assert "(* keep" in text
    assert "(* src" not in text


def test_the_commands_see_an_extension_that_they_are_given(mine):
    assert "vx_mine_taps" in vexsaber("manual", "mine_taps", "--with", mine)
    assert "--set mine=on" in vexsaber("list", "--with", mine)
    assert "need --with DIR" in vexsaber("bench", "--set", "mine=on", status=2)
    assert "is no extension" in vexsaber("list", "--with", mine / "rtl", status=2)


def test_new_takes_the_folders_name_and_loses_nothing(tmp_path):
    folder = tmp_path / "my work" / "Big-Idea"
    assert "--set big-idea=on" in vexsaber("new", folder)
    with extensions.using(folder):
        soc = choose_soc("base").with_settings(["big-idea=on"])
        assert "big_idea_mac" in read_modules().inputs
        assert "big-idea" in schemes.catalogue()["saber"].implementations(soc)
    assert not any("mine" in file.read_text() for file in folder.rglob("*.*"))
    (folder / "model.py").write_text("edited")
    assert "is not empty" in vexsaber("new", folder, status=2)
    assert (folder / "model.py").read_text() == "edited"
    for name in ("keccak", "ntt", "beats", "2fast"):
        with pytest.raises(InputError, match=name):
            scaffold.write(tmp_path / name)
        assert not (tmp_path / name).exists()


def test_files_saved_on_windows_read_alike(mine):
    def read():
        with extensions.using(mine):
            library = schemes.catalogue()["saber"].implementation(choose_soc("base", mine=True), "mine")
            return (
                read_modules(),
                choose_soc("base").isa.instructions["mine_mac.h"].definition,
                library.manifest,
            )

    clean = read()
    for file in mine.rglob("*.*"):
        file.write_text(file.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert read() == clean


@pytest.mark.parametrize(
    ("file", "old", "new", "complaint"),
    [
        ("isa.toml", "latency = 1", "latncy = 1", "instructions.mine_taps.latncy: unknown key"),
        ("isa.toml", "[groups.mine]", "[groups.mine", "is not TOML"),
        ("isa.toml", "instructions.mine_taps", "instructions.xor3", "has that name already"),
        ("isa.toml", 'format = "user"', 'format = "two_sources"\nfunction = 0', "overlaps that of"),
        ("isa.toml", 'group = "mine"', 'group = "logic"', "a group that this file defines"),
        ("isa.toml", 'needs = "helium"', "", 'must have needs = "helium"'),
        ("isa.toml", 'module = "mine_mac"', 'module = "mac"', "mine_mac.h has no RTL"),
        ("isa.toml", "latency = 3", "latency = 4", "latency = 4 of mine_mac needs 2"),
        (MAC, "sums[15:0]", "vc[15:0]", "has 0 register.* from `vc`"),
        (MAC, "sums <= vc", "sums <= sums + vc", "has 2 register.* from `vc`"),
        (MAC, "  assign result = ", f"{COUNTER} assign result = count ^ ", "keeps state in a loop"),
        (MAC, "wire [31:0] vb", "wire [15:0] vb", "16 bits in its input `vb`"),
        (MAC, "clk,", "clk, input reset,", "has an input `reset`"),
        (MAC, "endmodule", "endmodul", r"mine_mac.v:\d+"),
    ],
)
def test_a_mistake_in_the_hardware_is_named(mine, file, old, new, complaint):
    edit(mine / file, old, new)
    with pytest.raises(InputError, match=complaint), extensions.using(mine):
        read_modules()


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("def mine_taps", "def taps", "mine_taps has no model: write a function mine_taps in .*model.py"),
        ("rs1: int, rs2: int", "rs1: int", r"must take the sources \(rs1, rs2\)"),
        ("hi(rs1)", "high(rs1)", r"model.py:\d+: NameError"),
        ("return join", "join", "the model of mine_taps: TypeError"),
        ("-> int:", "-> int", r"model.py:\d+: expected ':'"),
    ],
)
def test_a_mistake_in_the_model_is_placed(mine, old, new, complaint):
    edit(mine / "model.py", old, new)
    with pytest.raises(InputError, match=complaint), extensions.using(mine):
        machine = Machine(choose_soc("base", mine=True))
        machine.ram[:4] = encode("mine_taps", 1, 2, 3).to_bytes(4, "little")
        machine.pc = RAM_BASE
        machine.step()


def test_a_generator_is_run_again_after_an_edit_and_its_mistake_is_placed(mine):
    def generated():
        with extensions.using(mine):
            library = schemes.catalogue()["saber"].library(choose_soc("base", mine=True), "mine")
            return "".join(library.generated.values())

    assert "mine_mac.hx" in generated()
    edit(mine / "kernels.py", "k.mine_mac(", "k.mine_mack(")
    with pytest.raises(InputError, match=r"kernels.py:\d+: .*no instruction mine_mack"):
        generated()


def test_a_whole_scheme(tmp_path):
    """Saber's sources under another name, with a header and an implementation of the extension's own."""
    folder = tmp_path / "theirs"
    files = {
        "schemes/sabre.py": "from dataclasses import replace\nfrom vexsaber.schemes import saber\n"
        'SCHEMES = [replace(saber.SCHEMES[0], name="sabre", family="sabre")]',
        "sw/sabre/api.h": '#include "saber/api.h"',
        "sw/sabre/impl/plain/impl.toml": 'summary = "Plain"\nneeds = ["helium"]\n'
        'generators = ["vexsaber.kernels.saber.vector_splitting:schoolbook"]',
        **{
            f"sw/sabre/{source.name}": f'#include "saber/{source.name}"'
            for source in BASE.path.source("saber").glob("*.c")
        },
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")
    printed = vexsaber("kat", "--with", folder, "--scheme", "sabre", "--limit", 1)
    assert "sabre on full with plain: 1 of 1 cases passed" in printed


def test_results_leave_the_add_pipe_in_order():
    with extensions.using(VARIED):
        words = [encode("vramp.w", 1, 2, 0), encode("vadd.w", 3, 4, 4)]
        issues = predict(choose_soc("base", varied=True), straight_line(words))
    assert [issue.cycle for issue in issues] == [0, 5]


@pytest.mark.parametrize(
    ("name", "changes", "complaint"),
    [
        ("vmul.h", {"latency": 3}, "vmul.h has latency = 3, but the multiply pipe takes 4"),
        *(
            pytest.param(*each, marks=pytest.mark.slow)
            for each in [
                ("kpermute", {"latency": 23}, "kpermute has latency = 23, but the Keccak unit takes 24"),
                ("mulmod", {"latency": 2}, "mulmod has latency = 2, but ModmulPlugin takes 3"),
                ("vxor.h", {"name": "vxnor.h"}, "vxnor.h has no RTL"),
                ("xor3", {"name": "and3"}, "and3 has no RTL"),
            ]
        ),
    ],
)
def test_the_rtl_refuses_a_table_that_it_does_not_match(name, changes, complaint):
    config = FULL.elaboration(trace=False)
    next(row for row in config["instructions"] if row["name"] == name).update(changes)
    with pytest.raises(InputError, match=complaint):
        elaborate(config)


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"beats": 4, "paired": True}], ids=["plain", "paired"])
def test_every_kind_of_datapath_matches_its_model_and_its_timing(mine, simulator, settings):
    with extensions.using(mine, VARIED):
        soc = choose_soc("base", mine=True, spinal=True, **settings)
        coverage = Coverage(soc)
        for seed in (1, 2, 3):
            image = random_program(soc, seed, 10_000)
            checks.check_program(simulator(soc, random_state=seed), image, "", coverage)
        assert all(coverage.hits[row.name] for row in soc.instructions)
        assert checks.check_timing(simulator(soc), 0) > 2000
