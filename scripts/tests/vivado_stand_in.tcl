# Runs a Vivado script with stand-ins for its commands. Settings in the environment steer it.

proc setting {name default} {
    expr {[info exists ::env($name)] ? $::env($name) : $default}
}
proc write {name text} {
    set file [open $name w]
    puts $file $text
    close $file
}

set fatal {}
foreach step {set_property current_design close_design opt_design phys_opt_design route_design
              write_checkpoint report_timing_summary} {
    proc $step args {}
}
foreach reader {read_verilog read_xdc} {
    proc $reader name { close [open $name] }
}
proc set_msg_config {-id id -new_severity severity} { lappend ::fatal $id }
proc synth_design args {
    set ::for_area [expr {"AreaOptimized_high" in $args}]
    set record [open [setting SYNTHESES /dev/null] a]
    puts $record $args
    close $record
    foreach n [lrepeat 40 0] { puts "WARNING: Unused sequential element exceptionPort_$n was removed." }
    if {[setting WARNING none] in $::fatal} {
        puts "ERROR: \[[setting WARNING none]\] as Vivado words it"
        exit 1
    }
}
# As in Vivado, a step prints its errors, and raises one that says nothing of their cause.
proc fail {id text} {
    puts "ERROR: \[$id\] $text"
    error "ERROR: \[Common 17-39\] 'place_design' failed due to earlier errors."
}
proc place_design args {
    if {[setting [expr {$::for_area ? "FEWEST_LUTS" : "LUTS"}] 2345] > 20800} {
        fail {DRC UTLZ-1} "This design requires more Slice LUTs cells than are available in the target device."
    }
    if {[setting CROWDED 0] && !$::for_area} {
        fail {Place 30-487} "The packing of instances into the device could not be obeyed."
    }
    if {[setting BAD_PIN 0]} {
        fail {Place 30-58} "IO placement is infeasible."
    }
}
proc report_utilization args {
    write [lindex $args end] "| Slice LUTs*  | 2345 | 0 |\n| Slice Registers | 1234 |\n| Block RAM Tile | 48.5 |\n| DSPs | 4 |"
}
proc get_timing_paths {kind args} { string toupper [string range $kind 1 end] }
proc get_property {name path} { setting $path 0.5 }
proc write_bitstream {-force name} { write $name bits }

set script [lindex $argv [lsearch $argv -source]+1]
if {"-notrace" ni [lrange $argv 0 [lsearch $argv -tclargs]]} {
    puts [exec sed {s/^/# /} $script]
}
set argv [lrange $argv [lsearch $argv -tclargs]+1 end]
source $script
