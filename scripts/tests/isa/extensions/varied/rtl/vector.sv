module choose #(parameter int BITS = 16) (
    input  logic signed [BITS-1:0] a, b,
    input  logic greater,
    output logic [BITS-1:0] chosen
);
  always_comb chosen = (a > b) == greater ? a : b;
endmodule

module extreme (input logic [31:0] va, vb, input logic wide, is_vmax, output logic [31:0] result);
  logic [31:0] whole, halves;
  choose #(32) both (va, vb, is_vmax, whole);
  choose low (va[15:0], vb[15:0], is_vmax, halves[15:0]);
  choose high (va[31:16], vb[31:16], is_vmax, halves[31:16]);
  assign result = wide ? whole : halves;
endmodule

module ramp (
    input  logic clk,
    input  logic [31:0] va, salt,
    input  logic [4:0] shift32,
    input  logic [1:0] beat,
    output logic [31:0] result
);
  logic [31:0] stages[3];
  always_ff @(posedge clk) begin
    stages[0] <= va + ({30'd0, beat} << shift32);
    for (int i = 1; i < 3; i++) stages[i] <= stages[i-1];
  end
  assign result = stages[2] ^ salt;
endmodule
