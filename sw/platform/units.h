/*
 * Saving and restoring all that the SoC holds beside the core: the vector registers, the custom CSRs, the
 * Keccak unit's state, shares and buffer, and the Toeplitz unit's operand and sums.
 *
 * The library does this by itself when one of its calls interrupts another. A scheduler does it at each
 * switch of tasks, and so does a handler that runs between intrinsics of your own.
 */
#ifndef PLATFORM_UNITS_H
#define PLATFORM_UNITS_H

#include <stdint.h>

#include "vexsaber/registers.h"

#define VX_PLUS_ONE(address) +1
#define VX_WRITABLE_CSRS (0 VX_EACH_WRITABLE_CSR(VX_PLUS_ONE))

/* The vector unit has such CSRs too. */
#if VX_WRITABLE_CSRS > 0 || defined(VX_HAS_KECCAK) || defined(VX_HAS_TOEPLITZ)
#define VX_UNITS_HOLD_STATE 1
#else
#define VX_UNITS_HOLD_STATE 0
#endif

/* All zeros is the state of a new task. A saved state is as secret as the code that it interrupted. */
typedef struct {
    uint32_t were_in_use;
#if VX_WRITABLE_CSRS > 0
    uint32_t csrs[VX_WRITABLE_CSRS];
#endif
#ifdef VX_OWN_PAIRED
    uint32_t vectors[16][8]; /* each register, and then its twin */
#elif defined(VX_HAS_HELIUM)
    uint32_t vectors[16][4];
#endif
#ifdef VX_HAS_KECCAK
    uint32_t lanes[25][2];
#endif
#ifdef VX_OWN_SHARES
    uint32_t shares[2][26][2]; /* shares 1 and 2, each with its guards */
#endif
#ifdef VX_OWN_GATHER
    uint32_t buffer_start; /* the first word at a multiple of 16 bytes, which malloc does not promise */
    uint32_t buffer[256 + 3];
#endif
#ifdef VX_HAS_TOEPLITZ
    uint32_t sums[128];
    uint32_t small[128]; /* it is read as halfwords, and then packed into the first 32 words */
#endif
} vx_units;

#ifdef __cplusplus
extern "C" {
#endif

/* Waits for the units. Afterwards they are free for any use, and their content is undefined. */
void vx_save_units(vx_units *saved);
void vx_restore_units(const vx_units *saved);

/* Nonzero while a call of the library has its state in the units. It is saved and restored with them. */
extern volatile uint32_t vx_units_in_use;

#ifdef __cplusplus
}
#endif

#endif
