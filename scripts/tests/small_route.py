"""A routed circuit of a few cells, as nextpnr writes one, and a database in Project X-Ray's layout.

The delays are invented, and round, so that a test can add them up.
"""

import json

_DATABASE = {
    "DSP_L": {
        "DSP48E1_AREG_0_A_INPUT_DIRECT_MREG_0_PREG_0_USE_MULT_MULTIPLY": [
            "IOPATH A P 4",
            "IOPATH A PCOUT 4.5",
        ],
        "DSP48E1_AREG_0_A_INPUT_CASCADE_MREG_0_PREG_0_USE_MULT_MULTIPLY": ["IOPATH A P 40"],
        "DSP48E1_AREG_0_MREG_0_PREG_0_USE_DPORT_TRUE": ["IOPATH A P 41"],
        "DSP48E1_ADREG_1_AREG_0": ["SETUP A CLK 42"],
        "DSP48E1_AREG_0_MREG_1": ["SETUP A CLK 2"],
        "DSP48E1_MREG_1_PREG_0": ["IOPATH CLK P 2.5"],
        "DSP48E1_PREG_0": ["IOPATH PCIN P 1.5"],
    },
    "BRAM_L": {
        "RAMBFIFO36E1": ["SETUP ADDRAU CLKARDCLKU 0.6"],
        "RAMBFIFO36E1RAM_MODE_U_RAMB18TDP_U_DOA_REG_U_0": ["IOPATH CLKARDCLKU DOADOU 2.4"],
        "RAMBFIFO36E1RAM_MODE_U_RAMB18TDP_EN_ECC_READ_TRUE": ["IOPATH CLKARDCLKU DOADOU 43"],
    },
    "slicem": {
        "CARRY4_AX": ["IOPATH DI0 O1 0.7"],
        "CARRY4_O5": ["IOPATH DI0 O1 0.3"],
        "LUT_OR_MEM6LRAM": ["IOPATH CLK O6 1.2", "SETUP WA1 CLK 0.1"],
        "LUT_OR_MEM6SHFREG": ["IOPATH CLK O6 1.5"],
    },
}
_FLIP_FLOP = "SLICE_FFX", ["IOPATH CK Q 0.4", "SETUPHOLD D CK 0.1"]
_CELLS = {
    "clock": ("BUFGCTRL", []),
    "first": _FLIP_FLOP,
    "last": _FLIP_FLOP,
    "$abc$1/gate[0]": ("SLICE_LUTX", ["IOPATH A1 O6 0.2"]),
    "$flatten\\unit.$mul$top.v:7$1": ("DSP48E1_DSP48E1", []),
    "sum": ("DSP48E1_DSP48E1", []),
    "ram.0.0": ("RAMB36E1_RAMB36E1", ["IOPATH CLKARDCLK DOADO0 2.4"]),  # of a port that it does not have
    "carry": ("CARRY4", []),
    "memory": ("SLICE_LUTX", []),
    "strange": ("XADC", []),
}
GATE, PRODUCT = list(_CELLS)[3:5]
NO_REGISTERS = dict.fromkeys(("AREG", "ADREG", "MREG", "PREG"), "0" * 32)


def write_database(folder):
    def entry(text):
        word, start, end, slow = text.split()
        if word == "SETUP":
            return f"(HOLD {start} (posedge {end}) (50::50))\n(SETUP {start} (posedge {end}) (-0.2::{slow}))"
        return f"(IOPATH {start} {end} (0.01::0.02)(0.03::{slow}))"

    (timings := folder / "artix7" / "timings").mkdir(parents=True, exist_ok=True)
    for tile, models in _DATABASE.items():
        cells = (_cell(kind, "SITE", map(entry, entries)) for kind, entries in models.items())
        (timings / f"{tile}.sdf").write_text(f"(DELAYFILE\n(TIMESCALE 1ns)\n{''.join(cells)})\n")
    return folder


def write_route(folder, *wires, skew=0.0, **settings):
    """Each wire is (driver, sink, ns). Both flip-flops have a clock, the last one `skew` later."""

    def picoseconds(delay):
        return f"(1:2:{float(delay) * 1000:g})"

    def entry(text):
        word, start, end, delay = text.split()
        if word == "SETUPHOLD":
            return f"(SETUPHOLD (posedge {start}) (posedge {end}) {picoseconds(delay)} {picoseconds(50)})"
        return f"(IOPATH {start} {end} {picoseconds(delay)} {picoseconds(delay)})"

    def escaped(name):
        return "".join(f"\\{letter}" if letter in "$\\[]:" else letter for letter in name)

    wires = [("clock/O", "first/CK", 1), ("clock/O", "last/CK", 1 + skew), *wires]
    lines = [f"(INTERCONNECT {escaped(a)} {escaped(b)} {picoseconds(delay) * 2})" for a, b, delay in wires]
    cells = [_cell(kind, escaped(name), map(entry, entries)) for name, (kind, entries) in _CELLS.items()]
    folder.mkdir(exist_ok=True)
    (folder / "top.sdf").write_text(
        f"(DELAYFILE\n(TIMESCALE 1ps)\n{_cell('top', '', lines)}{''.join(cells)})\n"
    )
    nets = {"first/Q": "unit._zz_operand", "last/Q": "unit.result[3]", f"{GATE}/O6": "$abc$2"}
    both = dict.fromkeys((PRODUCT, "sum"), NO_REGISTERS | settings)
    (folder / "details.json").write_text(json.dumps({"nets": nets, "settings": both}))
    return folder


def through_gate(delay):
    """A path that nextpnr times, with a period of `delay`."""
    return [("first/Q", f"{GATE}/A1", 0.3), (f"{GATE}/O6", "first/D", delay - 1)]


def through_product(delay):
    """One that it does not."""
    return [("first/Q", f"{PRODUCT}/A12", 0.5), (f"{PRODUCT}/P20", "last/D", delay - 5)]


def _cell(kind, instance, entries):
    return "\n".join(["(CELL", f'(CELLTYPE "{kind}")', f"(INSTANCE {instance})", *entries, ")\n"])
