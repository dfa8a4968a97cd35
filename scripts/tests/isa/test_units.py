"""Verilog units, and the parameters of extensions."""

import random
import re
import shutil
from pathlib import Path

import pytest
from support import edit, vexsaber

from vexsaber import choose_soc, extensions, scaffold, schemes
from vexsaber.build import datapaths
from vexsaber.build.firmware import Sources, build_server
from vexsaber.build.unit_timing import deciders
from vexsaber.fpga import target as board
from vexsaber.fpga.identity import Platform, stamp
from vexsaber.isa import intrinsics
from vexsaber.isa.encoding import encode
from vexsaber.isa.flows import LOADED, Decision, rule
from vexsaber.measure import profiling, program
from vexsaber.measure.sweep import jobs
from vexsaber.model.timing import predict, straight_line
from vexsaber.soc import Soc
from vexsaber.support.errors import InputError, ResultError
from vexsaber.targets import Emulator, In, Out, Session, Simulator, taint
from vexsaber.verification import checks, directed, programs
from vexsaber.verification.coverage import Coverage, unit_goals
from vexsaber.verification.programs import ANCHOR, COUNTER, ZERO
from vexsaber.verification.sequences import Sequences, sequence_program
from vexsaber.verification.stimulus import Stimulus

ENGINE = Path(__file__).parent / "extensions" / "engine"
UNIT = "rtl/mine_unit.v"
ALL = 0xFFFF_FFFF
CALLS = """
#include <vexsaber/isa.h>
uint32_t exchange(uint32_t word) { uint32_t old = vx_eget(0); vx_eput(0, word); return old; }
void slow_store(void *out) { vx_estore(out); }
void secret_data(const uint32_t *secret) { vx_eload(secret); vx_eput(1, *secret); vx_efly(); }
void secret_time(const uint32_t *secret) { vx_efault(*secret & 1); }
void branches_on_store(const uint32_t *secret, volatile uint32_t *out, int resets) {
    vx_eput(0, *secret);
    if (resets) vx_reset_engine();
    out[0] = *secret;
    uint32_t scratch[4] = {0};
    vx_eswap(scratch);
    if (scratch[0] == 5) out[1] = 0;
}
"""


@pytest.fixture
def soc():
    with extensions.using(ENGINE):
        yield choose_soc("base", engine=True)


@pytest.fixture
def server(soc, tmp_path):
    (tmp_path / "calls.c").write_text(CALLS)
    return build_server(Sources(files=[tmp_path / "calls.c"]), soc)


@pytest.fixture
def mine(tmp_path):
    scaffold.write(tmp_path / "mine", unit=True)
    return tmp_path / "mine"


def modules_of(soc):
    return datapaths.read(soc.isa, soc.path.extensions, [row.name for row in soc.instructions])


def planting(fault):
    return [*programs.constant(COUNTER, 0xBAD0_0000 + fault), encode("efault", COUNTER)]


def test_a_unit_matches_its_model_through_flushes_and_interrupts(soc, simulator):
    coverage = Coverage(soc)
    for seed in (1, 2, 3):
        image = sequence_program(soc, "engine", seed, 40)
        checks.check_program(simulator(soc, random_state=seed), image, "", coverage)
    checks.check_program(simulator(soc), directed.programs_for(soc)["edges"])
    assert all(coverage.hits[goal] for goal in (*unit_goals("engine"), *(r.name for r in soc.instructions)))


def test_only_a_sequence_shows_a_butterfly_that_adds(soc, simulator):
    alone = Stimulus(soc, 0).use(soc.isa.instructions["efly"]) * 50
    checks.check_program(simulator(soc), programs.program(soc, [*planting(8), *alone]))
    sequences = Sequences(soc, "engine", random.Random(0))
    body = [*planting(8), *(word for _ in range(20) for word in sequences.stretch())]
    with pytest.raises(ResultError, match=r"(?s)RTL and the model differ.*The last were:.* efly"):
        checks.check_program(simulator(soc), programs.program(soc, body))


@pytest.mark.parametrize(
    ("fault", "instruction", "complaint"),
    [
        (1, "eload", "never takes its command.*`eload "),
        (2, "eload", "never answers.*`eload "),
        (3, "eload", "never finishes.*`csrr"),
        (4, "eload", "never leaves the RAM's port.*`lw "),
        (5, "estore", "raises ram_valid while the RAM's port is not its own"),
        (6, "eload", "accesses RAM .* outside the `bytes`"),
        (7, "eload", 'writes RAM for an instruction with memory = "load"'),
    ],
)
def test_a_unit_that_breaks_the_rules_is_named(soc, fault, instruction, complaint):
    body = [*planting(fault), encode(instruction, ANCHOR), encode("lw", ZERO, ANCHOR, 0)]
    most_cycles = {} if fault == 2 else {"max_cycles": 5000}  # the usual limit must not be waited for
    with pytest.raises(ResultError, match=f"the unit engine {complaint}") as caught:
        Simulator(soc, **most_cycles).run(programs.program(soc, body), lambda _: None)
    assert not re.search(r"waited for \d\d+,\d+,\d+", str(caught.value))


def test_a_unit_may_print(soc, capfd):
    checks.check_program(Simulator(soc), programs.program(soc, planting(0)))
    assert "no fault is planted" in capfd.readouterr().err


def test_no_measured_call_finds_the_state_of_another(soc, server, tmp_path):
    def carried(session):
        session.call("exchange", 7)
        return session.call("exchange", 0).value - soc.parameters["engine.delay"]

    # A simulator that records cannot go back to a copy of itself, and neither can a board.
    for target in Simulator(soc, profile=tmp_path / "profile"), Emulator(soc):
        with target.start(server) as session:
            assert carried(session) == 7
            with session.isolated():
                assert carried(session) == 0
    with Simulator(soc).boot(server) as link, (session := Session(link, server, soc)).isolated():
        assert carried(session) == 0


def test_a_call_lasts_until_the_unit_is_idle_and_its_stalls_have_its_name(soc, server, tmp_path):
    with Simulator(soc, profile=tmp_path / "profile").start(server) as session:
        assert 151 < session.call("slow_store", Out(14)).cycles < 165
        session.call("exchange", 0)
        with pytest.raises(ResultError, match="wrote where it must not: `estore "):
            session.call("slow_store", Out(8))
    store, exchange, *_ = (sample.profile for sample in profiling.read(tmp_path / "profile", server))
    assert store.pipes["engine unit"] > 150
    assert (store.stalls["engine busy"], exchange.stalls["engine busy"]) == (0, 3)


def test_a_unit_without_a_model_runs_and_is_traced(tmp_path):
    (shutil.copytree(ENGINE, tmp_path / "engine") / "model.py").unlink()
    (tmp_path / "main.c").write_text(
        "#include <vexsaber/isa.h>\nint main(void) { vx_eput(2, 39); return vx_eget(2) != 42; }"
    )
    run = "run", tmp_path / "main.c", "--with", tmp_path / "engine", "--soc", "base", "--set", "engine=on"
    assert re.search(
        r"eput .* \.*\.\.\.s +.*3 engine", vexsaber(*run, "--beats", "main", "--trace", tmp_path / "t")
    )
    assert re.search("eput .* 3 engine", (tmp_path / "t").read_text())
    with extensions.using(tmp_path / "engine"), pytest.raises(InputError, match="eput has no model"):
        soc = choose_soc("base", engine=True)
        image = program.build([tmp_path / "main.c"], program.Setup(soc, [schemes.catalogue()["saber"]]))
        program.run(Simulator(soc), image, print, print, lockstep=True, diagram_of=None)


@pytest.mark.parametrize(
    ("function", "resets", "decided"),
    [
        ("secret_data", 0, []),
        ("secret_time", 0, [Decision.UNIT]),
        ("branches_on_store", 0, [Decision.BRANCH]),
        ("branches_on_store", 1, []),
    ],
)
def test_secrets_are_followed_through_a_unit(soc, server, function, resets, decided):
    secret = random.Random(0).randbytes(16)

    def run(session):
        return session.call(function, In(secret), Out(8), resets)

    followed = taint.follow(Simulator(soc), server, run, [taint.Secret.whole(secret)])
    assert [decision for decision, _ in followed.decisions] == decided


def test_the_netlist_says_which_operands_can_decide_the_time(soc, mine):
    def found(soc):
        return {row.name: bits for row in soc.instructions if (bits := deciders(soc.isa, row))}

    address = {"rs1": ALL}
    assert found(soc) == {
        **dict.fromkeys(("eload", "estore", "eswap"), address),
        "efault": {"rs1": 0xFFFF_000F},
    }
    with extensions.using(mine):
        assert found(choose_soc("base", mine=True)) == {"mine_load": address, "mine_dot": address}
        edit(mine / UNIT, "|| finishing;", "|| finishing || sum == 16'hDEAD && loading;")
        assert found(choose_soc("base", mine=True))["mine_load"] == address | {LOADED: ALL}


@pytest.mark.parametrize(
    ("file", "old", "new", "complaint"),
    [
        ("isa.toml", "bytes = 512", "", "`bytes` must say how many"),
        ("isa.toml", "bytes = 512", "bytes = 512\nlatency = 2", "handshake gives its time"),
        ("isa.toml", "bytes = 512", "bytes = 512\nin_place = true", "`in_place` is for"),
        ("isa.toml", "instructions.mine_sum", "instructions.reset_mine", "has that one by itself"),
        ("isa.toml", "parameters.lanes", 'clear = "mine_dot"\nparameters.lanes', "can have no memory"),
        ("isa.toml", "parameters.lanes", "parameters.state", "its parameter state is taken"),
        ("isa.toml", "default = 8", "default = 3", "the default must be one of the values"),
        ("isa.toml", 'memory = "load"', 'memory = "store"', "lacks the output `ram_wdata`"),
        (UNIT, "clk,", "clk, input go,", "has an input `go`, but a unit can have only cmd_valid"),
        (UNIT, "clk,", "clk, input [9:0] cmd_payload_function_id,", "mine_load must state its `function`"),
        (UNIT, "[16*LANES-1:0]", "[32*LANES-1:0]", "256 bits of data in its RAM port"),
        (UNIT, "  narrowed[5", "  if (loading) narrowed[5", "has a latch"),
    ],
)
def test_a_mistake_in_a_unit_is_named(mine, file, old, new, complaint):
    edit(mine / file, old, new)
    with pytest.raises(InputError, match=complaint), extensions.using(mine):
        modules_of(choose_soc("base", mine=True))


def test_the_habits_of_cfu_playground(tmp_path):
    """SystemVerilog in a .v file, an included neighbour, ports that nothing uses, and no reset."""
    (tmp_path / "rtl").mkdir()
    (tmp_path / "isa.toml").write_text(
        '[groups.cfu]\nmodule = "Cfu"\nclear = "zero"\nsummary = ""\n[instructions.zero]\ngroup = "cfu"\n'
        'format = "user_unit"\nfunction = 9\noperands = ["rd"]\nsummary = ""'
    )
    (tmp_path / "rtl" / "one.v").write_text("module one (output logic y); always_comb y = '1; endmodule")
    (tmp_path / "rtl" / "cfu.v").write_text(
        '`include "one.v"\nmodule Cfu (input cmd_valid, input [2:0] cmd_payload_function_id,'
        " output cmd_ready, rsp_valid, rsp_payload_response_ok,"
        " output [31:0] rsp_payload_outputs_0, input [31:0] port0_din);"
        " one ready (cmd_ready); assign rsp_valid = cmd_valid, rsp_payload_outputs_0 = 0; endmodule"
    )
    with extensions.using(tmp_path):
        soc = choose_soc("base", cfu=True)
        assert modules_of(soc).text.count("module one") == 1
        assert soc.isa.resetting("cfu") == [encode("reset_cfu"), 1 << 25 | 1 << 12 | 0x7B]
        edit(tmp_path / "rtl" / "cfu.v", "= 0;", "= port0_din;")
        with pytest.raises(InputError, match="reads `port0_din`"):
            modules_of(choose_soc("base", cfu=True))


def test_a_reset_alone_wipes_no_unit_that_needs_its_clear(mine):
    def after_reset():
        isa = choose_soc("base", mine=True).isa
        body = intrinsics.source(isa).partition("vx_reset_mine(void)")[2]
        clears = f"{isa.instructions['mine_sum'].match:#x}" in body
        return clears, bool(rule(isa, isa.instructions["reset_mine"], {}).flows)

    with extensions.using(mine):
        assert after_reset() == (False, True)
        edit(mine / "isa.toml", "parameters.lanes", 'clear = "mine_sum"\nparameters.lanes')
        assert after_reset() == (True, False)


def test_a_parameter_is_a_setting(soc):
    slow = soc.with_settings(["engine.delay=40"])
    assert (slow.settings, slow) == (
        "engine=on,engine.delay=40",
        choose_soc("base", engine=True, engine_delay=40),
    )
    assert slow.with_settings(["engine.delay=3"]) == soc
    assert "VX_PARAMETER_ENGINE_DELAY=40" in slow.defines
    swept = jobs.crossed([choose_soc("base")], ["engine.delay=1", "3", "engine=off", "on"])
    assert [each.settings for each in swept] == ["", "engine=on,engine.delay=1", "engine=on,engine.delay=3"]
    for setting, complaint in (
        ("engine.delay=2", r"engine.delay=1\|3\|40"),
        ("staged.depth=2", "add staged=on"),
    ):
        with pytest.raises(InputError, match=complaint):
            soc.with_settings([setting])
    assert (
        board._stamped(Soc.from_features(slow.features, soc.path), Platform(0, True, 1, stamp(slow))) == slow
    )


@pytest.mark.parametrize("suffix", [".v", ".sv"])
def test_a_parameter_gives_a_datapath_a_second_latency(suffix, tmp_path):
    folder = shutil.copytree(ENGINE, tmp_path / "engine")
    (folder / "rtl" / "engine.v").rename(folder / "rtl" / f"engine{suffix}")
    with extensions.using(folder):
        words = [encode("invert", 1, 2), encode("add", 3, 1, 1)]
        for depth in (1, 2):
            soc = choose_soc("base", staged=True, staged_depth=depth)
            # Reading them counts the registers. SystemVerilog is translated with its values in place.
            assert modules_of(soc).parameters["invert"] == ({"depth": depth} if suffix == ".v" else {})
            assert predict(soc, straight_line(words))[1].cycle == depth


def test_a_generator_gets_the_parameters_and_the_units_instructions(mine):
    (mine / "kernels.py").write_text(
        "from vexsaber.kernels.kernel import Kernel, assembly\n"
        "def total(unit, lanes):\n"
        "    k = Kernel(f'total_{lanes}', unit)\n"
        "    k.returns(k.mine_sum(*k.arguments(1)))\n"
        "    return assembly(k)\n"
    )
    edit(mine / "sw/saber/impl/mine/impl.toml", "sources", 'generators = ["kernels:total"]\nsources')
    with extensions.using(mine):
        library = schemes.catalogue()["saber"].library(choose_soc("base", mine=True, mine_lanes=4), "mine")
        assert re.search(r"(?s)total_4:.*mine_sum", "".join(library.generated.values()))
    edit(mine / "sw/saber/impl/mine/impl.toml", "generators", "options = { lanes = 2 }\ngenerators")
    with extensions.using(mine), pytest.raises(InputError, match="would get lanes twice"):
        schemes.catalogue()["saber"].library(choose_soc("base", mine=True), "mine")


@pytest.mark.slow
def test_a_parameter_reaches_the_verilog_and_the_model_beside_our_units(soc, simulator):
    other = soc.with_settings(["engine.delay=40", "staged=on", "staged.depth=2", "keccak=on"])
    for seed in (1, 2):
        stimulus, timer = Stimulus(other, seed), programs.start_timer(50) * (seed % 2)
        image = programs.program(other, [*timer, *stimulus.mixed(10_000)], seed)
        checks.check_program(simulator(other, random_state=seed), image)


@pytest.mark.slow
def test_verify_runs_sequences_and_names_a_unit_that_never_answers(tmp_path):
    tests = shutil.copytree(ENGINE, tmp_path / "engine") / "cocotb_tests"
    tests.mkdir()
    (tests / "test_silence.py").write_text(
        "import cocotb\nfrom vexsaber.verification.bench import Bench\n"
        "@cocotb.test()\nasync def silence(dut):\n"
        "    await Bench(dut).sequence(('efault', {'rs1': 0xBAD00002}), ('efly', {}))\n"
    )
    chosen = "--test", "sequences", "--test", "of=estore", "--test", "silence"
    printed = vexsaber("verify", "--with", tests.parent, "--soc", "base", *chosen, status=1)
    assert "2 passed, 1 failed" in printed
    assert re.search(r"the unit engine never answers.*\s*`efly", printed)
