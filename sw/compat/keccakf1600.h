/* The bare Keccak state of pqm4's common folder, over the SoC's fastest permutation. */
#ifndef COMPAT_KECCAKF1600_H
#define COMPAT_KECCAKF1600_H

#include <stdint.h>
#include <string.h>

void vx_keccak_permute(void *lanes);

static inline void KeccakF1600_StatePermute(uint64_t *lanes) {
    vx_keccak_permute(lanes);
}

/* The machine is little-endian, so the lanes hold the bytes in their order. */
static inline void KeccakF1600_StateXORBytes(uint64_t *lanes, const uint8_t *in, unsigned at,
                                             unsigned length) {
    for (unsigned i = 0; i < length; i++) {
        ((uint8_t *)lanes)[at + i] ^= in[i];
    }
}

static inline void KeccakF1600_StateExtractBytes(const uint64_t *lanes, uint8_t *out, unsigned at,
                                                 unsigned length) {
    memcpy(out, (const uint8_t *)lanes + at, length);
}

#endif
