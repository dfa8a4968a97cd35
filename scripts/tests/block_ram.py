"""Verilog models of the 7-series block RAMs, which Yosys lacks, after Xilinx's UG473.

They cover the two modes that our netlist uses, and fail to elaborate in any other.
"""

_SETTINGS = (
    "DOA_REG DOB_REG INIT_A INIT_B SRVAL_A SRVAL_B READ_WIDTH_A READ_WIDTH_B WRITE_WIDTH_A WRITE_WIDTH_B"
)
_TEXTS = "RAM_MODE WRITE_MODE_A WRITE_MODE_B RAM_EXTENSION_A RAM_EXTENSION_B"

_TRUE_DUAL_PORT = """
  reg [7:0] memory [0:4095];
  integer i;
  initial for (i = 0; i < 4096; i = i + 1) memory[i] = DATA[8 * i +: 8];
  always @(posedge CLKARDCLK) if (ENARDEN) begin
    if (WEA[0]) memory[ADDRARDADDR[14:3]] <= DIADI[7:0];
    DOADO <= memory[ADDRARDADDR[14:3]];
  end
  always @(posedge CLKBWRCLK) if (ENBWREN) DOBDO <= memory[ADDRBWRADDR[14:3]];
  generate if (RAM_MODE == 0) begin end  // the module without its parameters
  else if (RAM_MODE != "TDP" || READ_WIDTH_A != 9 || READ_WIDTH_B != 9 || WRITE_WIDTH_A != 9
               || WRITE_WIDTH_B || WRITE_MODE_A != "READ_FIRST" || DOA_REG || DOB_REG)
    unmodelled mode();
  endgenerate
"""
_WIDE_ROM = """
  reg [35:0] memory [0:511];
  integer i;
  initial for (i = 0; i < 512; i = i + 1) memory[i] = {PARITY[4 * i +: 4], DATA[32 * i +: 32]};
  always @(posedge CLKARDCLK) if (ENARDEN) {DOPBDOP, DOPADOP, DOBDO, DOADO} <= memory[ADDRARDADDR[13:5]];
  generate if (RAM_MODE == 0) begin end  // the module without its parameters
  else if (RAM_MODE != "SDP" || READ_WIDTH_A != 36 || WRITE_WIDTH_B || DOA_REG || DOB_REG)
    unmodelled mode();
  endgenerate
"""


def _module(name, address_bits, data_bits, behaviour):
    data = [f"INIT_{n:02X}" for n in reversed(range(4 * data_bits))]
    parity = [f"INITP_{n:02X}" for n in reversed(range(data_bits // 2))]
    bytes_ = data_bits // 8
    return f"""
module {name}(
  input CLKARDCLK, CLKBWRCLK, ENARDEN, ENBWREN, REGCEAREGCE, REGCEB,
  input RSTRAMARSTRAM, RSTRAMB, RSTREGARSTREG, RSTREGB,
  input [{address_bits - 1}:0] ADDRARDADDR, ADDRBWRADDR,
  input [{data_bits - 1}:0] DIADI, DIBDI,
  input [{bytes_ - 1}:0] DIPADIP, DIPBDIP, WEA,
  input [{2 * bytes_ - 1}:0] WEBWE,
  output reg [{data_bits - 1}:0] DOADO, DOBDO,
  output reg [{bytes_ - 1}:0] DOPADOP, DOPBDOP);
  parameter {", ".join(f"{each} = 0" for each in f"{_SETTINGS} {_TEXTS}".split())};
  parameter [255:0] {", ".join(f"{each} = 0" for each in data + parity)};
  localparam DATA = {{{", ".join(data)}}}, PARITY = {{{", ".join(parity)}}};
{behaviour}endmodule
"""


MODELS = _module("RAMB36E1", 16, 32, _TRUE_DUAL_PORT) + _module("RAMB18E1", 14, 16, _WIDE_ROM)
