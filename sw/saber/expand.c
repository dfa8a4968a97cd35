#include "saber/expand.h"

void saber_expand_secret(small_vector out, fast_sponge *hash, packed_poly scratch, const uint8_t *seed) {
    fast_shake128_start(hash, seed, SABER_SEED_BYTES);
    for (unsigned j = 0; j < SABER_L; j++) {
        seek_noise(scratch, hash, j, false);
        fast_sponge_squeeze(hash, (uint8_t *)scratch, NOISE_BYTES);
        saber_sample(out[j], scratch);
    }
}

void saber_start_matrix(fast_sponge *hash, const uint8_t *seed) {
    seek_matrix(hash, seed);
}

void saber_expand_entry(packed_poly out, fast_sponge *hash, const uint8_t *seed, unsigned row,
                        unsigned column) {
    seek_entry(out, hash, seed, row, column, false);
    fast_sponge_squeeze(hash, (uint8_t *)out, SABER_BYTES(SABER_EQ));
}
