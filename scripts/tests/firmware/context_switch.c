/* A timer handler that saves the units, destroys what they hold, and restores them, every few dozen cycles.
 */
#include <vexsaber/isa.h>

#include "platform/platform.h"
#include "platform/units.h"

volatile uint32_t interrupts;
static vx_units saved, other_task;

__attribute__((interrupt, aligned(4))) static void handler(void) {
    vx_save_units(&saved);
    vx_restore_units(&other_task);
    vx_restore_units(&saved);
    VX_REGISTER(VX_TIMER) = 100 + ++interrupts % 32;
}

void start_interrupts(void) {
    for (unsigned i = 0; i < sizeof other_task; i++) {
        ((volatile uint8_t *)&other_task)[i] = (uint8_t)(37 * i + 1);
    }
    VX_REGISTER(VX_TIMER) = 128;
    __asm__ volatile("csrw mtvec, %0; csrw mie, %1; csrsi mstatus, 8" : : "r"(handler), "r"(0x80));
}
