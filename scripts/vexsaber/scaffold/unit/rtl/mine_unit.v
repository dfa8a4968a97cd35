// It answers each command at once, and then reads a polynomial from RAM while the core runs on.
module mine_unit #(
    parameter LANES = 8
) (
    input  wire                clk,
    input  wire                reset,
    // The handshake of CFU-Playground.
    input  wire                cmd_valid,
    output wire                cmd_ready,
    input  wire [        31:0] cmd_payload_inputs_0,
    output wire                rsp_valid,
    output wire [        31:0] rsp_payload_outputs_0,
    // Which instruction the command is.
    input  wire                is_mine_load,
    input  wire                is_mine_dot,
    output wire                busy,
    // The data of a read comes in the next cycle.
    output wire                ram_valid,
    output reg  [        31:0] ram_address,
    input  wire [16*LANES-1:0] ram_rdata
);
  localparam BITS = 5 * 256, STEP = 5 * LANES;

  reg [BITS-1:0] s;  // coefficient 0 lowest
  reg [15:0] sum;
  reg [7:0] reads_left;
  reg arriving, finishing, loading;

  assign ram_valid = reads_left != 0;
  assign busy = ram_valid || arriving || finishing;
  assign cmd_ready = !busy;
  assign rsp_valid = cmd_valid && cmd_ready;
  assign rsp_payload_outputs_0 = {16'd0, cmd_payload_inputs_0[15:0] + sum};
  wire starts = cmd_valid && cmd_ready && (is_mine_load || is_mine_dot);

  // Coefficient i of the operand meets coefficient 255 - i of s, which has rotated to the top by then.
  reg [STEP-1:0] narrowed;
  reg signed [15:0] products;
  integer lane;
  always @* begin
    products = 0;
    for (lane = 0; lane < LANES; lane = lane + 1) begin
      narrowed[5*lane+:5] = ram_rdata[16*lane+:5];
      products = products + $signed(ram_rdata[16*lane+:16]) * $signed(s[BITS-5*(lane+1)+:5]);
    end
  end

  always @(posedge clk) begin
    arriving  <= ram_valid;
    finishing <= arriving && !ram_valid && !loading;
    if (starts) begin
      reads_left <= 256 / LANES;
      ram_address <= cmd_payload_inputs_0;
      loading <= is_mine_load;
      if (is_mine_dot) sum <= 0;
    end
    if (ram_valid) begin
      reads_left  <= reads_left - 1;
      ram_address <= ram_address + 2 * LANES;
    end
    if (arriving && loading) s <= {narrowed, s[BITS-1:STEP]};
    if (arriving && !loading) begin
      sum <= sum + products;
      s   <= {s[BITS-STEP-1:0], s[BITS-1-:STEP]};
    end
    if (finishing) s <= {s[BITS-6:0], -s[BITS-1-:5]};
    if (reset) {s, sum, reads_left, arriving, finishing} <= 0;
  end
endmodule
