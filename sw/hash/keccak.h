/*
 * The backend under FIPS 202: a Keccak-f[1600] state, and four things to do with it.
 * A lane is two words, the low one first.
 *
 * A backend with its state in RAM supplies keccak_f1600. The unit's backend defines KECCAK_IN_UNIT.
 */
#ifndef HASH_KECCAK_H
#define HASH_KECCAK_H

#include "common/compiler.h"

#define KECCAK_LANES 25
#define KECCAK_LANE_BYTES 8

/* The lane that ends a block's padding. */
extern const word keccak_last_bit[2];

#ifdef KECCAK_IN_UNIT
#include "hash/impl/unit/keccak_unit.h"
#else

#define KECCAK_PERMUTES_IN_BACKGROUND false

typedef struct {
    word words[2 * KECCAK_LANES];
} keccak_state;

#ifdef __cplusplus
extern "C" {
#endif
void keccak_f1600(keccak_state *state);
#ifdef __cplusplus
}
#endif

ALWAYS_INLINE void keccak_permute(keccak_state *state) {
    keccak_f1600(state);
}

ALWAYS_INLINE void keccak_clear(keccak_state *state) {
    /* Volatile, or the compiler calls memset. */
    _Pragma("GCC unroll 50") for (unsigned i = 0; i < 2 * KECCAK_LANES; i++) {
        ((volatile word *)state->words)[i] = 0;
    }
}

/* XORs `count` lanes, at least one, into the state from lane `first` on. */
ALWAYS_INLINE void keccak_absorb(keccak_state *state, size_t first, const word *in, size_t count) {
    word *lane = state->words + 2 * first;
    const word *const end = in + 2 * count;
    ROLLED for (bool more = true; more; more = in != end) {
        const uint32_t low = lane[0] ^ in[0], high = lane[1] ^ in[1];
        lane[0] = low;
        lane[1] = high;
        lane += 2;
        in += 2;
    }
}

/* Copies `count` lanes, at least one, out of the state from lane `first` on. */
ALWAYS_INLINE void keccak_squeeze(keccak_state *state, size_t first, word *out, size_t count) {
    const word *lane = state->words + 2 * first;
    const word *const end = out + 2 * count;
    if (count % 2) { /* the loop takes two */
        const uint32_t low = lane[0], high = lane[1];
        out[0] = low;
        out[1] = high;
        lane += 2;
        out += 2;
    }
    ROLLED for (; out != end; lane += 4, out += 4) {
        const uint32_t first_low = lane[0], first_high = lane[1], low = lane[2], high = lane[3];
        out[0] = first_low;
        out[1] = first_high;
        out[2] = low;
        out[3] = high;
    }
}

/* Erases whatever state is kept outside RAM, unless a call of the library is using it. */
ALWAYS_INLINE void keccak_forget(void) {}

#endif
#endif
