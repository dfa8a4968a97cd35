/* Round-3 Saber reads both the secret and the matrix from one unbroken SHAKE128 stream each. */
#include "saber/expand.h"

void saber_expand_secret(small_vector out, sponge *hash, packed_poly scratch, const uint8_t *seed) {
    shake128_start(hash, seed, SABER_SEED_BYTES);
    for (unsigned i = 0; i < SABER_L; i++) {
        sponge_squeeze(hash, (uint8_t *)scratch, SABER_BYTES(SABER_MU));
        saber_sample(out[i], scratch);
    }
}

void saber_start_matrix(sponge *hash, const uint8_t *seed) {
    shake128_start(hash, seed, SABER_SEED_BYTES);
}

void saber_expand_entry(packed_poly out, sponge *hash, const uint8_t *seed, unsigned row, unsigned column) {
    (void)seed, (void)row, (void)column;
    sponge_squeeze(hash, (uint8_t *)out, SABER_BYTES(SABER_EQ));
}
