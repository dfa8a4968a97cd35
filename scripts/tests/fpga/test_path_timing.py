"""The timing of a routed Artix-7, on circuits that are small enough to add up here."""

import json

import pytest
from small_route import GATE, PRODUCT, through_gate, through_product, write_database, write_route

from vexsaber.fpga.flows import critical_path, timing

RAM_CLOCK = "clock/O", "ram.0.0/CLKARDCLKL", 1
PRODUCT_CLOCK = "clock/O", f"{PRODUCT}/CLK", 1


@pytest.fixture
def analyse(tmp_path):
    def run(*wires, **options):
        return timing.analyse(write_route(tmp_path, *wires, **options), write_database(tmp_path))

    return run


# A flip-flop takes 0.4 ns to its output, and 0.1 to set up.
@pytest.mark.parametrize(
    ("wires", "options", "period"),
    [
        (through_product(9), {}, 9),
        (through_product(9), {"skew": 0.25}, 8.75),
        (through_product(9), {"skew": -0.25}, 9.25),
        (
            [("first/Q", f"{PRODUCT}/A0", 1), (f"{PRODUCT}/PCOUT3", "sum/PCIN3", 0), ("sum/P9", "last/D", 1)],
            {},
            0.4 + 1 + 4.5 + 1.5 + 1 + 0.1,
        ),
        ([*through_product(9), PRODUCT_CLOCK], {"MREG": "1"}, 2.5 + 4 + 0.1),
        ([("first/Q", f"{PRODUCT}/A0", 3), PRODUCT_CLOCK], {"MREG": "1"}, 0.4 + 3 + 2),
        ([RAM_CLOCK, ("ram.0.0/DOADO0", "last/D", 1)], {}, 2.4 + 1 + 0.1),
        ([RAM_CLOCK, ("first/Q", "ram.0.0/ADDRARDADDRU14", 2)], {}, 0.4 + 2 + 0.6),
        ([("first/Q", "carry/DI0", 1), ("carry/O1", "last/D", 1)], {}, 0.4 + 1 + 0.7 + 1 + 0.1),
        (
            [("clock/O", "memory/CLK", 1), ("first/Q", "memory/WA1", 1), ("memory/O6", "last/D", 2)],
            {},
            1.2 + 2 + 0.1,
        ),
        ([("clock/O", "memory/CLK", 1), ("memory/O6", "last/D", 2)], {}, 1.5 + 2 + 0.1),
    ],
)
def test_a_path_that_nextpnr_does_not_time_counts(analyse, wires, options, period):
    timed = analyse(*through_gate(2), *wires, **options)
    assert (timed.shared_mhz, timed.mhz) == pytest.approx((500, 1000 / period))


def test_the_longest_path_counts_whoever_times_it(analyse):
    timed = analyse(*through_gate(10), *through_product(9))
    assert (timed.shared_mhz, timed.mhz) == pytest.approx((100, 100))


@pytest.mark.parametrize(
    ("wires", "complaint"),
    [
        ([*through_gate(2), ("first/Q", "strange/DI3", 1)], "no delay is known for DI of XADC"),
        ([*through_gate(2), RAM_CLOCK, ("ram.0.0/CASCADEOUTA", "last/D", 1)], "CASCADEOUTA of RAMB36E1"),
        ([*through_gate(2), ("sum/P0", "sum/A0", 1)], "combinational loop through sum"),
        ([], "no path leads from a register"),
    ],
)
def test_a_circuit_that_cannot_be_timed_gets_no_clock(analyse, wires, complaint):
    with pytest.raises(timing.TimingError, match=complaint):
        analyse(*wires)


def test_the_critical_path_has_the_names_of_the_source(analyse, tmp_path):
    timed = analyse(
        ("first/Q", "first/D", 1),
        ("first/Q", f"{GATE}/A1", 1),
        (f"{GATE}/O6", f"{PRODUCT}/A0", 1),
        (f"{PRODUCT}/P0", "last/D", 1),
    )
    names = {"unit._zz_operand": [5], "unit.operands": [4, 5], "unit_port": [5], "$auto$9.a.b": [5]}
    top = {"netnames": {name: {"bits": bits} for name, bits in names.items()}, "cells": {}}
    (netlist := tmp_path / "netlist.json").write_text(json.dumps({"modules": {"BoardTop": top}}))
    assert critical_path.of_timing(timed, netlist) == [
        ("unit.operands[1]", "flip-flop", 0.4),
        ("top.v:7", "LUT, DSP", 6.6),
        ("unit.result[3]", "flip-flop, at its pin D", 7.7),
    ]


def test_the_critical_path_of_an_ecp5_is_that_of_the_log():
    log = """
        Info: Critical path report for clock '$glbnet$clock' (posedge -> posedge):
        Info:   clk-to-q  0.50  0.50 Source unit.operand_TRELLIS_FF_Q_3.Q
        Info:    routing  1.00  1.50 Net unit.sum_CCU2C_S0$CCU2_FCI_INT (9,5) -> (9,6)
        Info:      logic  0.25  1.75 Source unit.sum_LUT4_Z.F
        Info:      setup  0.25  2.00 Source unit.result_TRELLIS_FF_Q.DI
        Info: 1.00 ns logic, 1.00 ns routing
        Info:    routing  1.00  9.00 Net uart_rx$TRELLIS_IO_IN (0,0) -> (1,1)
    """
    steps = [(step.signal, step.nanoseconds) for step in critical_path.of_log(log)]
    assert steps == [("unit.operand", 0.5), ("unit.sum", 1.75), ("unit.result", 2)]
