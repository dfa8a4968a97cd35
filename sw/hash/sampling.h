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

/*
 * Gathering is the same sampling in the background, into a buffer of the unit. It exists where
 * SPONGE_GATHERS is defined.
 *
 *     fast_sponge_load_padded(&hash, rate, seed, length);
 *     fast_sponge_gather_words(rate, bound, 24, blocks);
 *     ...                                      work that uses neither the Keccak unit nor any CSR
 *     bytes = fast_sponge_deliver(out, 1024);
 *
 * If that falls short, fast_sponge_next_block and the functions above go on from `bytes`. The buffer outlasts
 * any hashing. So in a series it is faster to load the next message, then to deliver, and then to gather,
 * which runs beside the copy. A result that falls short must then be sampled anew.
 */
#if defined(SPONGE_SAMPLES) && defined(VX_OWN_GATHER)
#define SPONGE_GATHERS

#define GATHERED_BYTES 1024 /* at most; the rest is dropped */
#define GATHERED_ROW_BYTES 16

/* Each permutes and samples 1 to 7 times, in 24 cycles and one more for each 8 bytes of candidates. */
ALWAYS_INLINE void fast_sponge_gather_halfwords(size_t rate, uint32_t bound, unsigned width,
                                                unsigned blocks) {
    vx_kgather_h(bound, (int)width, (int)(8 * rate / (4 * width)), (int)blocks);
}

ALWAYS_INLINE void fast_sponge_gather_words(size_t rate, uint32_t bound, unsigned width, unsigned blocks) {
    vx_kgather_w(bound, (int)width, (int)(8 * rate / (2 * width)), (int)blocks);
}

/*
 * Copies exactly `length` bytes, and returns how many were gathered. Any beyond those are stale. The address
 * and the constant length must be multiples of GATHERED_ROW_BYTES.
 */
ALWAYS_INLINE size_t fast_sponge_deliver(void *out, size_t length) {
    return vx_kdeliver(out, (int)(length / GATHERED_ROW_BYTES));
}

/*
 * An operation calls this after its last delivery, so that it leaves nothing in the buffer. It ends the
 * sponge, and takes 133 cycles in the background.
 */
ALWAYS_INLINE void fast_sponge_wipe_gathered(void) {
    vx_kclear();
    vx_kappend(GATHERED_BYTES / KECCAK_LANE_BYTES);
}

#endif
#endif
