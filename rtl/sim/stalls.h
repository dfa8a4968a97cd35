// What the harness must know of the trace port's codes for stalls. vexsaber/isa/pipeline.py has them all.
#pragma once

#include "VSoc.h"

// A Verilog unit may work on an instruction, and reach RAM for it, while that still waits to issue.
inline bool awaits_verilog_unit(const VSoc &soc) {
    constexpr unsigned FIRST_VERILOG_UNIT = 9;
    return soc.trace_stall >= FIRST_VERILOG_UNIT;
}
