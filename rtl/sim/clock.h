// Runs the model through a cycle: `settle` after its inputs are set, and then `rise`.
#pragma once

#include "VSoc.h"

#if VX_ONLY_RISING_EDGE

#include "VSoc___024root.h"

// vexsaber/build/simulator.py has found that the rising edge is the model's only event, and that no logic
// lies between an input and a flip-flop's process. So of Verilator's scheduler only this region is needed.
bool VSoc___024root___eval_nba(VSoc___024root *model);

inline void settle(VSoc &) {}

inline void rise(VSoc &soc) {
    soc.rootp->__VnbaTriggered[0] = 1;
    VSoc___024root___eval_nba(soc.rootp);
}

#else

inline void settle(VSoc &soc) {
    soc.clk = 0;
    soc.eval();
}

inline void rise(VSoc &soc) {
    soc.clk = 1;
    soc.eval();
}

#endif
