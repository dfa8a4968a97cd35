module engine #(
    parameter DELAY = 2
) (
    input clk,
    input reset,
    input cmd_valid,
    output cmd_ready,
    input [9:0] cmd_payload_function_id,
    input [31:0] cmd_payload_inputs_0,
    input [31:0] cmd_payload_inputs_1,
    output rsp_valid,
    input rsp_ready,
    output [31:0] rsp_payload_outputs_0,
    output busy,
    output ram_valid,
    output ram_busy,
    output [31:0] ram_address,
    output [7:0] ram_mask,
    output [63:0] ram_wdata,
    input [63:0] ram_rdata
);
  localparam PUT = 0, GET = 1, FLY = 8, LOAD = 9, STORE = 1023, SWAP = 5, FAULT = 6;
  // Faults are planted while it runs, so that one simulator shows them all.
  localparam NOT_READY = 1, SILENT = 2, BUSY = 3, KEEPS_PORT = 4, LATE = 5, BEYOND = 6, WRITES = 7, ADDS = 8;
  reg [3:0] fault = 0;

  reg [127:0] r, old;
  reg [31:0] base;
  reg [9:0] doing;
  reg [7:0] left;  // cycles

  wire [9:0] asked = cmd_payload_function_id;
  wire starts = cmd_valid && cmd_ready;
  wire answers_late = doing == PUT || doing == LOAD || doing == SWAP;
  wire answers_now = asked == GET || asked == FLY || asked == STORE || asked == FAULT;
  assign busy = left != 0 || fault == BUSY;
  assign cmd_ready = left == 0 && rsp_ready && fault != NOT_READY;
  assign rsp_valid = (starts && answers_now || left == 1 && answers_late) && fault != SILENT;
  assign rsp_payload_outputs_0 = r[32*cmd_payload_inputs_0[1:0]+:32] + DELAY;

  wire reads = (doing == LOAD || doing == SWAP) && (left == 5 || left == 4);
  wire writes = doing == SWAP && (left == 3 || left == 2) || doing == STORE && (left == 151 || left == 2);
  assign ram_valid = reads || writes;
  assign ram_busy = doing == STORE && left != 0 && fault != LATE || fault == KEEPS_PORT;
  assign ram_address = base + (left[0] ? 0 : fault == BEYOND ? 16 : 8);
  assign ram_mask = !writes && fault != WRITES ? 0 : doing == STORE && !left[0] ? 8'h3f : 8'hff;
  assign ram_wdata = left[0] ? old[63:0] : old[127:64];

  always @(posedge clk) begin
    if (left != 0) left <= left - 1;
    if (starts) begin
      doing <= asked;
      old   <= r;
      case (asked)
        PUT: begin
          left <= DELAY;
          r[32*cmd_payload_inputs_0[1:0]+:32] <= cmd_payload_inputs_1;
        end
        FLY: left <= 9;
        LOAD, SWAP, STORE: begin
          left <= asked == STORE ? 151 : 5;
          base <= cmd_payload_inputs_0;
        end
        FAULT: begin
          if (cmd_payload_inputs_0[31:16] == 16'hBAD0) fault <= cmd_payload_inputs_0[3:0];
          if (cmd_payload_inputs_0 == 32'hBAD00000) $display("no fault is planted");
        end
      endcase
    end
    if ((doing == LOAD || doing == SWAP) && (left == 4 || left == 3)) r <= {ram_rdata, r[127:64]};
    if (doing == FLY && left == 1)
      r[63:0] <= {fault == ADDS ? r[31:0] + r[63:32] : r[31:0] - r[63:32], r[31:0] + r[63:32]};
    if (reset) begin
      r <= 0;
      left <= 0;
    end
  end
endmodule

module invert #(
    parameter depth = 1
) (
    input clk,
    input [31:0] rs1,
    output [31:0] result
);
  reg [31:0] held;
  always @(posedge clk) held <= ~rs1;
  assign result = depth == 1 ? ~rs1 : held;
endmodule
