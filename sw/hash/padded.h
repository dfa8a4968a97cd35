/*
 * The cheapest way to hash: a word-aligned message of less than a block, with its padding in place, and
 * output in whole lanes. Rates and lengths must be constants. On the Keccak unit each call is then a few
 * instructions, and a permutation goes on after it returns.
 *
 *     word seed[PADDED_WORDS(33)];                      the first 32 bytes are filled once
 *     end_message(seed, 33, counter, SHAKE_SUFFIX);
 *     fast_sponge_start_padded(&hash, SHAKE256_RATE, seed, 33);
 *     fast_sponge_read(&hash, SHAKE256_RATE, out, 128);
 */
#ifndef HASH_PADDED_H
#define HASH_PADDED_H

#include "hash/fast.h"

/* Room for a message and its suffix, in whole lanes. */
#define PADDED_WORDS(length) (2 * ((length) / KECCAK_LANE_BYTES + 1))

/* Writes the last lane: the message's last length % 8 bytes, at most three, from `tail`; then the suffix. */
ALWAYS_INLINE void end_message(word *padded, size_t length, uint32_t tail, uint8_t suffix) {
    padded[PADDED_WORDS(length) - 2] = tail | ((uint32_t)suffix << (8 * (length % KECCAK_LANE_BYTES)));
    padded[PADDED_WORDS(length) - 1] = 0;
}

/* Starts and absorbs, and leaves the first permutation to the caller. */
ALWAYS_INLINE void fast_sponge_load_padded(fast_sponge *hash, size_t rate, const word *padded,
                                           size_t length) {
    keccak_clear(&hash->state);
    keccak_absorb(&hash->state, 0, padded, PADDED_WORDS(length) / 2);
    keccak_absorb(&hash->state, rate / KECCAK_LANE_BYTES - 1, keccak_last_bit, 1);
}

/* The body of fast_sponge_start_padded. */
ALWAYS_INLINE void absorb_padded(fast_sponge *hash, size_t rate, const word *padded, size_t length) {
    fast_sponge_load_padded(hash, rate, padded, length);
    /* These stores run beside the unit's permutation, and leave software's as a tail call with no frame. */
    if (KECCAK_PERMUTES_IN_BACKGROUND) {
        keccak_permute(&hash->state);
    }
    hash->rate = rate;
    hash->position = 0;
    if (!KECCAK_PERMUTES_IN_BACKGROUND) {
        keccak_permute(&hash->state);
    }
}

/* Starts, absorbs and finishes. `length` excludes the padding. fast_sponge_read or fast_sponge_squeeze may
 * follow. */
#ifdef KECCAK_IN_UNIT
#define fast_sponge_start_padded absorb_padded
#else
#ifdef __cplusplus
extern "C" {
#endif
void fast_sponge_start_padded(fast_sponge *hash, size_t rate, const word *padded, size_t length);
#ifdef __cplusplus
}
#endif
#endif

/* Replaces the current block of output by the next. */
ALWAYS_INLINE void fast_sponge_next_block(fast_sponge *hash) {
    keccak_permute(&hash->state);
}

/* Where fast_sponge_block leaves a block: software has it in the state already, and the unit needs a copy. */
ALWAYS_INLINE word *fast_sponge_block_place(fast_sponge *hash, word *copy) {
#ifdef KECCAK_IN_UNIT
    (void)hash;
    return copy;
#else
    (void)copy;
    return hash->state.words;
#endif
}

/* The first whole lanes of the current block. They last until the sponge is used again. */
ALWAYS_INLINE const word *fast_sponge_block(fast_sponge *hash, word *copy, size_t length) {
    word *const place = fast_sponge_block_place(hash, copy);
    if (KECCAK_PERMUTES_IN_BACKGROUND) {
        keccak_squeeze(&hash->state, 0, place, length / KECCAK_LANE_BYTES);
    }
    return place;
}

/*
 * Copies whole lanes of output, from the start of the current block. It permutes between blocks but not
 * after the last, so more output takes fast_sponge_next_block first. It neither reads nor moves the position
 * of fast_sponge_squeeze.
 */
ALWAYS_INLINE void fast_sponge_read(fast_sponge *hash, size_t rate, word *out, size_t length) {
    const size_t full_blocks = (length - 1) / rate;
    ROLLED for (size_t block = 0; block < full_blocks; block++, out += rate / 4) {
        keccak_squeeze(&hash->state, 0, out, rate / KECCAK_LANE_BYTES);
        fast_sponge_next_block(hash);
    }
    keccak_squeeze(&hash->state, 0, out, (length - full_blocks * rate) / KECCAK_LANE_BYTES);
}

#endif
