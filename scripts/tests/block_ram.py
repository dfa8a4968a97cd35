"""Verilog models of the 7-series block RAMs, which Yosys lacks, after Xilinx's UG473.

They cover the modes that our netlist uses, and fail to elaborate in any other: true dual port, one
width of 2, 4, 9 or 18 bits, and writes only on port A, in the mode "no change" and without parity.
"""

_SETTINGS = (
    "DOA_REG DOB_REG INIT_A INIT_B SRVAL_A SRVAL_B READ_WIDTH_A READ_WIDTH_B WRITE_WIDTH_A WRITE_WIDTH_B"
)
_TEXTS = "RAM_MODE WRITE_MODE_A WRITE_MODE_B RAM_EXTENSION_A RAM_EXTENSION_B"

# An address counts bits, so a wider port ignores more of its low bits.
_BEHAVIOUR = """
  localparam SHIFT = $clog2(READ_WIDTH_A - READ_WIDTH_A / 9);  // a ninth bit is parity
  localparam WIDTH = 1 << SHIFT, ROWS = 1 << (ADDRESS_BITS - SHIFT);
  wire [ADDRESS_BITS-SHIFT-1:0] a = ADDRARDADDR[ADDRESS_BITS-1:SHIFT], b = ADDRBWRADDR[ADDRESS_BITS-1:SHIFT];
  reg [WIDTH-1:0] memory [0:ROWS-1];
  integer i;
  initial for (i = 0; i < ROWS; i = i + 1) memory[i] = DATA[WIDTH * i +: WIDTH];
  always @(posedge CLKARDCLK) if (ENARDEN) begin
    if (WRITE_WIDTH_A && WEA[0]) memory[a] <= DIADI[WIDTH-1:0];
    else DOADO <= memory[a];
  end
  always @(posedge CLKBWRCLK) if (ENBWREN) DOBDO <= memory[b];

  generate if (READ_WIDTH_A == 18) begin
    reg [1:0] parity [0:ROWS-1];
    integer j;
    initial for (j = 0; j < ROWS; j = j + 1) parity[j] = PARITY[2 * j +: 2];
    always @(posedge CLKARDCLK) if (ENARDEN) DOPADOP <= parity[a];
    always @(posedge CLKBWRCLK) if (ENBWREN) DOPBDOP <= parity[b];
  end endgenerate

  localparam IS_ROM = READ_WIDTH_A == 18 && WRITE_WIDTH_A == 0;
  localparam IS_RAM = READ_WIDTH_A <= 9 && WRITE_WIDTH_A == READ_WIDTH_A && WRITE_MODE_A == "NO_CHANGE";
  generate if (RAM_MODE == 0) begin end  // the module without its parameters
  else if (RAM_MODE != "TDP" || !(IS_ROM || IS_RAM) || READ_WIDTH_B != READ_WIDTH_A || WRITE_WIDTH_B
           || DOA_REG || DOB_REG)
    unmodelled mode();
  endgenerate
"""


def _module(name, address_pins, address_bits, data_bits):
    data = [f"INIT_{n:02X}" for n in reversed(range(4 * data_bits))]
    parity = [f"INITP_{n:02X}" for n in reversed(range(data_bits // 2))]
    bytes_ = data_bits // 8
    return f"""
module {name}(
  input CLKARDCLK, CLKBWRCLK, ENARDEN, ENBWREN, REGCEAREGCE, REGCEB,
  input RSTRAMARSTRAM, RSTRAMB, RSTREGARSTREG, RSTREGB,
  input [{address_pins - 1}:0] ADDRARDADDR, ADDRBWRADDR,
  input [{data_bits - 1}:0] DIADI, DIBDI,
  input [{bytes_ - 1}:0] DIPADIP, DIPBDIP, WEA,
  input [{2 * bytes_ - 1}:0] WEBWE,
  output reg [{data_bits - 1}:0] DOADO, DOBDO,
  output reg [{bytes_ - 1}:0] DOPADOP, DOPBDOP);
  parameter {", ".join(f"{each} = 0" for each in f"{_SETTINGS} {_TEXTS}".split())};
  parameter [255:0] {", ".join(f"{each} = 0" for each in data + parity)};
  localparam DATA = {{{", ".join(data)}}}, PARITY = {{{", ".join(parity)}}};
  localparam ADDRESS_BITS = {address_bits};
{_BEHAVIOUR}endmodule
"""


# The top address pin of a RAMB36E1 serves only a cascade.
MODELS = _module("RAMB36E1", 16, 15, 32) + _module("RAMB18E1", 14, 14, 16)
