/* pqm4's platform layer, without its measuring of the stack, which `bench` does from outside. */
#ifndef COMPAT_HAL_H
#define COMPAT_HAL_H

#include <stdint.h>
#include <stdio.h>

#include "platform/platform.h"

enum clock_mode { CLOCK_FAST, CLOCK_BENCHMARK };

/* The SoC has one clock, and no wait states. */
static inline void hal_setup(enum clock_mode mode) {
    (void)mode;
}

static inline void hal_send_str(const char *line) {
    puts(line);
}

/* In cycles. A host build only checks the answers, so it has no clock. */
static inline uint64_t hal_get_time(void) {
#if __riscv_xlen == 32
    return vx_cycles();
#else
    return 0;
#endif
}

#endif
