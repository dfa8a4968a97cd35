/* The backend whose state is the Keccak unit's. hash/keccak.h describes the functions. */
#ifndef HASH_KECCAK_UNIT_H
#define HASH_KECCAK_UNIT_H

#include <vexsaber/isa.h>

#include "platform/units.h"

#define KECCAK_PERMUTES_IN_BACKGROUND true

typedef struct {
} keccak_state;

extern const uint64_t keccak_absorb_table[KECCAK_LANES], keccak_squeeze_table[KECCAK_LANES];

/* Enters transfers.S, which touches only these three registers, so the caller need save nothing. */
ALWAYS_INLINE void keccak_transfer(const uint64_t *entry, size_t first, const word *lanes) {
    register const word *address __asm__("t1") = lanes;
    register size_t lane __asm__("t2") = first;
    __asm__ volatile("jalr t0, %0" : : "r"(entry), "r"(address), "r"(lane) : "t0", "memory");
}

ALWAYS_INLINE void keccak_permute(keccak_state *state) {
    (void)state;
    vx_kpermute();
}

ALWAYS_INLINE void keccak_clear(keccak_state *state) {
    (void)state;
    vx_kclear();
}

ALWAYS_INLINE void keccak_absorb(keccak_state *state, size_t first, const word *in, size_t count) {
    (void)state;
    if (__builtin_constant_p(count)) {
        vx_kabsorb(in, first, (int)count);
    } else {
        keccak_transfer(&keccak_absorb_table[count - 1], first, in);
    }
}

ALWAYS_INLINE void keccak_squeeze(keccak_state *state, size_t first, word *out, size_t count) {
    (void)state;
    if (__builtin_constant_p(count)) {
        vx_ksqueeze(out, first, (int)count);
    } else {
        keccak_transfer(&keccak_squeeze_table[count - 1], first, out);
    }
}

ALWAYS_INLINE void keccak_forget(void) {
    if (!vx_units_in_use) {
        vx_kclear();
    }
}

#endif
