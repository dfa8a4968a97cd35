"""The toggles of a power trace, against those in a VCD file of the Verilog as SpinalHDL writes it."""

import random
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from support import BASE, FULL, MASKED, SCHEMES

from vexsaber import choose_soc, extensions
from vexsaber.build import shortcuts
from vexsaber.build.firmware import Sources, build_server
from vexsaber.build.rtl import elaborate
from vexsaber.build.simulator import verilate
from vexsaber.build.state import visible_state
from vexsaber.build.toggles import build_counter, counted_signals
from vexsaber.measure.point import Point
from vexsaber.measure.power.operation import OperationSubject
from vexsaber.schemes.impls import NamedImpl
from vexsaber.support.paths import RTL
from vexsaber.targets import InOut, Simulator
from vexsaber.targets.power import Shape, probing
from vexsaber.targets.window import Window
from vexsaber.verification import programs
from vexsaber.verification.programs import ANCHOR, DATA_BYTES, POINTERS
from vexsaber.verification.stimulus import Stimulus

ENGINE = Path(__file__).parents[1] / "isa" / "extensions" / "engine"
SHAPE = Shape("exercise", (InOut(bytes(DATA_BYTES)),))
DATA = np.frombuffer(random.Random(1).randbytes(DATA_BYTES), np.uint8)
KEPT = 1, 2, 3, 4, 8, 9, *range(18, 28)  # the registers that a function must restore
MOST_CYCLES = 1_000_000


def exercise(soc, pieces, more=()):
    """A function of random instructions, on every unit, and on the data that it is given."""
    stimulus = Stimulus(soc, 5)
    body = [programs.load_vector(soc, v, ANCHOR, 16 * v) for v in range(16 if soc.has("helium") else 0)]
    for _ in range(pieces // 10):
        stimulus.refocus()
        body += stimulus.straight(10)
    lines = [
        ".global exercise; .type exercise, @function; exercise: la t0, kept",
        *(f"sw x{register}, {4 * register}(t0)" for register in KEPT),
        f"li t0, {DATA_BYTES // 2}",
        *(f"add x{register}, a0, t0" for register in (ANCHOR, *POINTERS)),
        *(f".word {word}" for word in (*body, *more)),
        "la t0, kept",
        *(f"lw x{register}, {4 * register}(t0)" for register in KEPT),
        "ret; .bss; .balign 4; kept: .space 128",
    ]
    return build_server([Sources(generated={"exercise.S": "\n".join([*lines, ""])})], soc)


def recorded(image, shape=SHAPE, inputs=DATA, **options):
    """By unit."""
    counter = build_counter(image.soc)
    with probing(image, counter, shape, MOST_CYCLES, **options) as probe:
        assert probe.rehearse(inputs)[0]
        runs = probe.record(np.array([inputs, inputs]))
    assert np.array_equal(*runs.samples), "a run must leave nothing to the next"
    assert np.array_equal(runs.totals[0], runs.samples[0].sum(axis=1))
    return dict(zip(counter.units, runs.samples[0].tolist(), strict=True))


def from_waves(image, file):
    """Likewise, from an ordinary call. The file holds the signals whose names begin with `_` too."""
    design = elaborate(image.soc.elaboration(trace=True))
    harness = [*sorted((RTL / "sim").glob("*.*")), visible_state(design)]
    flags = "--trace-vcd", "--trace-underscore", "--trace-max-array", "64"
    window = Window(function=image.address("vx_measure"))
    simulator = Simulator(
        image.soc, waves=file, window=window, program=verilate(design, "Soc", harness, flags)
    )
    call = SHAPE.call(simulator, image, DATA)

    signals = {signal.path: signal for signal in counted_signals(design)}
    counted, scopes, seen, pc = defaultdict(list), [], set(), None
    toggles, values, cycle, start = defaultdict(lambda: defaultdict(int)), {}, 0, None
    with file.open() as lines:
        for words in map(str.split, lines):
            if words[:1] == ["$scope"]:
                scopes.append(words[2])
            elif words[:1] == ["$upscope"]:
                scopes.pop()
            elif words[:1] == ["$var"]:
                path = ".".join([*scopes[2:], words[4]])
                pc = words[3] if path == "trace_execute_pc" else pc
                if signal := signals.get(path) or signals.get(path.rpartition("[")[0]):
                    counted[words[3]].append(signal)
                    seen.add(signal.path)
            elif words[:1] == ["$enddefinitions"]:
                break
        for line in lines:
            if line[0] == "#":
                cycle = int(line[1:]) // 2  # whose rising edge is at the odd time
                continue
            digits, code = line[1:].split() if line[0] == "b" else (line[0], line[1:-1])
            if code == pc and start is None and int(digits, 2) == image.address("vx_call"):
                start = cycle + 1
            for signal in counted.get(code, ()):
                changed = int(digits, 2) ^ values.get(code, 0)
                toggles[signal.unit][cycle] += (changed & (signal.mask or -1)).bit_count()
            if code in counted:
                values[code] = int(digits, 2)
    assert seen == signals.keys()
    return {unit: [own[start + n] for n in range(call.cycles)] for unit, own in toggles.items()}


def require_equal(ours, theirs):
    assert ours.keys() == theirs.keys()
    for unit, counts in ours.items():
        assert any(counts), f"{unit} does nothing"
        assert len(counts) == len(theirs[unit])
        wrong = [cycle for cycle, count in enumerate(counts) if count != theirs[unit][cycle]]
        assert wrong[:5] == [], unit


def test_the_count_is_the_same_without_the_hosts_vector_instructions():
    image = exercise(BASE, 100)
    require_equal(recorded(image), recorded(image, uses_vectors=False))


def test_only_what_is_synthesized_counts():
    paths = {signal.path for signal in counted_signals(elaborate(BASE.elaboration(trace=True)))}
    assert {"core_cpu.RegFilePlugin_regFile", "core_cpu.execute_to_memory_MUL_LL"} <= paths
    assert {"ram_1.part_1_lane_15_spinal_port0", "ram_1.io_data_banks_3_payload_data"} <= paths
    assert "ram_1.part_1_lane_15" not in paths
    assert [path for path in paths if "trace" in path] == []


@pytest.mark.slow
def test_on_full_it_is_that_of_a_vcd_file(tmp_path):
    image = exercise(FULL, 250)
    require_equal(recorded(image), from_waves(image, tmp_path / "full.vcd"))


@pytest.mark.slow
def test_so_it_is_with_a_unit_in_verilog(tmp_path):
    with extensions.using(ENGINE):
        soc = choose_soc("base", engine=True)
        uses = ("eload", ANCHOR), ("efly",), ("eswap", ANCHOR), ("eput", 1, 2), ("estore", ANCHOR)
        image = exercise(soc, 100, [soc.isa.instructions[name].encode(*operands) for name, *operands in uses])
        ours = recorded(image)
        assert "engine" in ours
        require_equal(ours, from_waves(image, tmp_path / "engine.vcd"))


@pytest.mark.release
@pytest.mark.parametrize("soc", [FULL, MASKED], ids=lambda soc: soc.name)
def test_the_exact_shortcuts_change_no_count_in_a_scheme_or_a_long_program(soc, monkeypatch):
    def every_trace():
        traces = [recorded(exercise(soc, 5000))]
        for name, op in ("saber", "decaps"), ("ml-kem-768", "decaps"), ("ml-dsa-44", "sign"):
            scheme = SCHEMES[name]
            impl = NamedImpl(scheme.implementation(soc).name)
            subject = OperationSubject(Point(scheme, soc, impl), op)
            runs = subject.runs(np.random.default_rng(0), np.array([True]))
            traces.append(recorded(subject.image, runs.shape, runs.inputs[0]))
        return {unit: [count for trace in traces for count in trace[unit]] for unit in traces[0]}

    assert shortcuts.are_valid()
    ours = every_trace()
    monkeypatch.setattr(shortcuts, "are_valid", lambda: False)
    require_equal(ours, every_trace())
