/*
 * Expanding seeds into the secret vector and the matrix, a polynomial at a time.
 *
 * Round-3 Saber reads both from one unbroken SHAKE128 stream each. Saber+ lays them out otherwise, and
 * interoperates with nothing: see docs/multipliers.md.
 */
#ifndef SABER_EXPAND_H
#define SABER_EXPAND_H

#include "common/bytes.h"
#include "hash/padded.h"
#include "saber/stream.h"

/* The whole secret. Uses the sponge and the scratch bytes only while it runs. */
void saber_expand_secret(small_vector out, fast_sponge *hash, packed_poly scratch, const uint8_t *seed);

/* Entries must be asked for row by row, except in saber-plus, which derives each from the seed anew. */
void saber_start_matrix(fast_sponge *hash, const uint8_t *seed);
void saber_expand_entry(packed_poly out, fast_sponge *hash, const uint8_t *seed, unsigned row,
                        unsigned column);

/*
 * The layouts, for code that reads the streams itself. The seek functions bring the sponge to a polynomial's
 * bytes, and return their offset for stream.h. With `unrolled` they read as that file does, and their
 * indices must be constants.
 */

#ifdef SABER_PLUS
#define IS_PLUS true
#else
#define IS_PLUS false
#endif
#define SEEDS_EACH_ENTRY (IS_PLUS && SABER_L == 3)
#define NOISE_BYTES SABER_BYTES(SABER_MU)

/* From the start of one secret's bytes in their stream to the start of the next. */
#define NOISE_DISTANCE (IS_PLUS && SABER_L == 2 ? 2 * SHAKE128_RATE : NOISE_BYTES)

/* Saber+ drops the end of a block wherever keeping it would save no permutation. */
ALWAYS_INLINE void skip_to_block_end(word *scratch, fast_sponge *hash, size_t offset, bool unrolled) {
    const size_t length = SHAKE128_RATE - offset % SHAKE128_RATE;
    if (unrolled) {
        read_stream(scratch, hash, offset, length);
    } else {
        fast_sponge_squeeze(hash, (uint8_t *)scratch, length);
    }
}

/* After fast_shake128_start on the secret's seed: to what saber_sample takes for s[j], for j = 0, 1, ... */
ALWAYS_INLINE size_t seek_noise(word *scratch, fast_sponge *hash, unsigned j, bool unrolled) {
    if (NOISE_DISTANCE > NOISE_BYTES && j > 0) {
        skip_to_block_end(scratch, hash, NOISE_BYTES, unrolled);
        return 0;
    }
    return j * NOISE_BYTES;
}

ALWAYS_INLINE void seek_matrix(fast_sponge *hash, const uint8_t *seed) {
    if (!SEEDS_EACH_ENTRY) {
        fast_shake128_start(hash, seed, SABER_SEED_BYTES);
    }
}

ALWAYS_INLINE size_t entry_offset(unsigned row, unsigned column) {
    const size_t index = row * SABER_L + column;
    /* In the other two sets of Saber+, two entries take five blocks. */
    return (SEEDS_EACH_ENTRY ? 0 : IS_PLUS ? index % 2 : index) * SABER_BYTES(SABER_EQ);
}

/* Does nothing unless the entry starts a block. */
ALWAYS_INLINE size_t seek_entry(word *scratch, fast_sponge *hash, const uint8_t *seed, unsigned row,
                                unsigned column, bool unrolled) {
    const size_t index = row * SABER_L + column;
    if (SEEDS_EACH_ENTRY) {
        copy_block(scratch, seed);
        end_message(scratch, SABER_SEED_BYTES + 2, row | column << 8, SHAKE_SUFFIX);
        fast_sponge_start_padded(hash, SHAKE128_RATE, scratch, SABER_SEED_BYTES + 2);
    } else if (IS_PLUS && index > 0 && index % 2 == 0) {
        skip_to_block_end(scratch, hash, 2 * SABER_BYTES(SABER_EQ), unrolled);
    }
    return entry_offset(row, column);
}

#endif
