/*
 * Rejection sampling straight from the Keccak unit's state. It exists where SPONGE_SAMPLES is defined.
 *
 * Each function cuts the current block of output into fields of `width` bits, and each field to the bit
 * length of `bound`. It appends those below the bound at `out`, which needs room for all, and returns the
 * new end. The block stays, so more output takes fast_sponge_next_block first. The rate and the width must be
 * constants, and the fields must fill the block. Which fields are kept decides the next address.
 */
#ifndef HASH_SAMPLING_H
#define HASH_SAMPLING_H

#include "hash/padded.h"

#if defined(KECCAK_IN_UNIT) && defined(VX_HAS_SAMPLE)
#define SPONGE_SAMPLES

/* The width is 4, 8, 12 or 16. */
ALWAYS_INLINE int16_t *fast_sponge_sample_halfwords(int16_t *out, size_t rate, uint32_t bound,
                                                    unsigned width) {
    vx_ksample_h(out, bound, (int)width, (int)(8 * rate / (4 * width)));
    return (int16_t *)((uint8_t *)out + vx_read_sampled());
}

/* The width is 8, 16, 24 or 32. */
ALWAYS_INLINE int32_t *fast_sponge_sample_words(int32_t *out, size_t rate, uint32_t bound, unsigned width) {
    vx_ksample_w(out, bound, (int)width, (int)(8 * rate / (2 * width)));
    return (int32_t *)((uint8_t *)out + vx_read_sampled());
}

#endif
#endif
