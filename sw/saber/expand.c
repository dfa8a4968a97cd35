/*
 * Round-3 Saber reads both the secret and the matrix from one unbroken SHAKE128 stream each.
 * Saber+ lays them out otherwise, and interoperates with nothing: see docs/multipliers.md.
 */
#include "saber/expand.h"

#ifdef SABER_PLUS
#define IS_PLUS true
#else
#define IS_PLUS false
#endif

/* Saber+ drops the end of a block wherever keeping it would save no permutation. */
static void skip_to_block_end(sponge *hash, packed_poly scratch) {
    sponge_squeeze(hash, (uint8_t *)scratch, (SHAKE128_RATE - hash->position) % SHAKE128_RATE);
}

void saber_expand_secret(small_vector out, sponge *hash, packed_poly scratch, const uint8_t *seed) {
    shake128_start(hash, seed, SABER_SEED_BYTES);
    for (unsigned i = 0; i < SABER_L; i++) {
        sponge_squeeze(hash, (uint8_t *)scratch, SABER_BYTES(SABER_MU));
        saber_sample(out[i], scratch);
        if (IS_PLUS && SABER_L == 2) {
            skip_to_block_end(hash, scratch);
        }
    }
}

void saber_start_matrix(sponge *hash, const uint8_t *seed) {
    if (!ENCRYPTS_BY_COLUMNS) {
        shake128_start(hash, seed, SABER_SEED_BYTES);
    }
}

void saber_expand_entry(packed_poly out, sponge *hash, const uint8_t *seed, unsigned row, unsigned column) {
    if (ENCRYPTS_BY_COLUMNS) {
        uint8_t *input = (uint8_t *)out;
        copy_bytes(input, seed, SABER_SEED_BYTES);
        input[SABER_SEED_BYTES] = (uint8_t)row;
        input[SABER_SEED_BYTES + 1] = (uint8_t)column;
        shake128_start(hash, input, SABER_SEED_BYTES + 2);
    } else if (IS_PLUS && (row * SABER_L + column) % 2 == 0) { /* two entries take five blocks */
        skip_to_block_end(hash, out);
    }
    sponge_squeeze(hash, (uint8_t *)out, SABER_BYTES(SABER_EQ));
}
