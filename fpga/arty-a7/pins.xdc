# Arty A7-35T and A7-100T. One plain command a line, which is all that nextpnr reads.

create_clock -period 10.000 [get_ports oscillator]

set_property -dict {LOC E3 IOSTANDARD LVCMOS33} [get_ports oscillator]
set_property -dict {LOC C2 IOSTANDARD LVCMOS33} [get_ports reset_button]
set_property -dict {LOC A9 IOSTANDARD LVCMOS33} [get_ports uart_rx]
set_property -dict {LOC D10 IOSTANDARD LVCMOS33} [get_ports uart_tx]

# LD4 to LD7
set_property -dict {LOC H5 IOSTANDARD LVCMOS33} [get_ports {led[0]}]
set_property -dict {LOC J5 IOSTANDARD LVCMOS33} [get_ports {led[1]}]
set_property -dict {LOC T9 IOSTANDARD LVCMOS33} [get_ports {led[2]}]
set_property -dict {LOC T10 IOSTANDARD LVCMOS33} [get_ports {led[3]}]

# Pin 1 of Pmod JA
set_property -dict {LOC G13 IOSTANDARD LVCMOS33} [get_ports trigger]
