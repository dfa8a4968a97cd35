module pick (input clk, input [31:0] rs1, rs2, rs3, output reg [31:0] result);
  always @(posedge clk) result <= (rs1 & rs3) | (rs2 & ~rs3);
endmodule

module salted (input clk, input [31:0] rs1, rs2, salt, output reg [31:0] result);
  reg [31:0] sum;
  always @(posedge clk) begin
    sum <= rs1 + rs2;
    result <= sum ^ salt;
  end
endmodule
