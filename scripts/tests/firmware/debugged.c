/* For GDB. It prints its own cycles, which no stop may change. A test finds a line by its comment. */
#include <stdio.h>
#include <vexsaber/isa.h>

#include "platform/platform.h"

int total, spins;
_Alignas(4) int16_t lanes[8] = {1, 2, 3, 4, 5, 6, 7, 8};

__attribute__((noipa)) int add(int term) {
    total += term / 3; /* the addition */
    return total;
}

__attribute__((noipa)) void double_lanes(void) {
#ifdef VX_HAS_HELIUM
    vx_vld(1, lanes, 0);
    vx_vadd_h(2, 1, 1);
    vx_vst(2, lanes, 0);
    __asm__ volatile("li t0, 2\n"
                     "1: nop\n"
                     ".include \"vexsaber/isa.inc\"\n"
                     "loop t0, t0, 1b"
                     :
                     :
                     : "t0");
#endif
}

#ifdef VX_OWN_PAIRED
_Alignas(4) int32_t pair[8] = {1, 2, 3, 4, -5, 6, 7, 8};

__attribute__((noipa)) void load_pair(void) {
    vx_vld_p(3, pair, 0, 16);
    vx_vcmplt_wxp(3, 0);
}
#endif

int main(void) {
    for (int term = 3; term <= 12; term += 3) {
        add(term); /* the call */
    }
    double_lanes();
#ifdef VX_OWN_PAIRED
    load_pair();
#endif
    if (spins) {
        puts("spinning");
    }
    while (*(volatile int *)&spins) { /* the wait */
    }
    printf("total %d, lane %d, cycle %u\n", total, lanes[7], (unsigned)vx_cycles());
    return total;
}
