// All that an exported SoC needs to run: a clock, a reset and something to take its bytes.
// Prints each byte in hexadecimal, and stops when the firmware does.
`timescale 1ns / 1ps

module testbench;
  reg clk = 0, reset = 1;
  wire tx_valid;
  wire [7:0] tx_payload, pins;

  Soc soc (
      .clk(clk), .reset(reset),
      .tx_valid(tx_valid), .tx_ready(1'b1), .tx_payload(tx_payload),
      .rx_valid(1'b0), .rx_ready(), .rx_payload(8'h00),
      .pins(pins), .platform(32'h0),
      .bus_valid(), .bus_write(), .bus_address(), .bus_wdata(), .bus_mask(),
      .bus_rdata(32'h0), .bus_error(1'b1)
  );

  always #5 clk = !clk;

  initial begin
    repeat (8) @(negedge clk);
    reset = 0;
    repeat (1000000) @(negedge clk);
    $display("timeout");
    $finish;
  end

  always @(posedge clk) begin
    if (!reset && tx_valid) $display("byte %h", tx_payload);
    if (!reset && pins[7]) begin
      $display("halted");
      $finish;
    end
  end
endmodule
