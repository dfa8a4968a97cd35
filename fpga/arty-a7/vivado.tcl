# Vivado in batch mode, from top.v and pins.xdc to top.bit.
# Arguments: the part, then any further options of synth_design.

set part [lindex $argv 0]
file delete top.bit slack.txt

# Vivado would only warn of a missing memory file, a latch or a constraint that names nothing.
foreach id {{Synth 8-4445} {Synth 8-327} {Vivado 12-584}} {
    set_msg_config -id $id -new_severity ERROR
}

read_verilog top.v
read_xdc pins.xdc

proc synthesize {synthesis optimisation} {
    synth_design -top BoardTop -part $::part {*}[lrange $::argv 1 end] {*}$synthesis
    set_property CFGBVS VCCO [current_design]
    set_property CONFIG_VOLTAGE 3.3 [current_design]
    opt_design {*}$optimisation
}

# Vivado maps for speed. If the placer then finds no room, as for want of LUTs, map again for area.
# Its reason is in a message and not in the error, so any other fault fails a second time.
synthesize {} {}
if {[catch place_design]} {
    puts "The design could not be placed. Trying again for area."
    close_design
    synthesize {-directive AreaOptimized_high} {-directive ExploreArea}
    place_design
}
phys_opt_design
route_design

write_checkpoint -force routed.dcp
report_utilization -file utilization.rpt
report_utilization -hierarchical -file units.rpt
report_timing_summary -file timing.rpt

set setup [get_property SLACK [get_timing_paths -setup -max_paths 1]]
set hold [get_property SLACK [get_timing_paths -hold -max_paths 1]]
if {![string is double -strict $setup] || ![string is double -strict $hold]} {
    puts "ERROR: no path was timed"
    exit 1
}
set file [open slack.txt w]
puts $file "$setup $hold"
close $file

# Vivado itself would write a bitstream that misses timing.
if {$setup < 0 || $hold < 0} {
    puts "ERROR: timing is not met: setup slack $setup ns, hold slack $hold ns"
    exit 1
}
write_bitstream -force top.bit
