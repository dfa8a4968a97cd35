#include "mlkem/pke.h"

#include "common/secret.h"

#define SEED MLKEM_SEED_BYTES
#define U_BYTES MLKEM_BYTES(MLKEM_DU)
#define V_BYTES MLKEM_BYTES(MLKEM_DV)

/*
 * Sets the matrix and the secrets, which are the transforms of the samples 0 to k - 1. They are also encoded
 * to `dk`, unless that is null. Each sample is hashed beside the work before it.
 */
ALWAYS_INLINE void expand_seeds(mlkem_memory *m, const uint8_t *matrix_seed, word *seed, uint8_t *dk) {
    start_noise(&m->sampler, seed, 0);
    choose_matrix(m, matrix_seed);
    ROLLED for (unsigned i = 0; i < MLKEM_K; i++) {
        mlkem_poly *const place = secret_place(&m->secrets, i, &m->sum);
        begin_noise_transform(place, read_noise(&m->sampler, MLKEM_ETA1));
        if (i + 1 < MLKEM_K) {
            start_noise(&m->sampler, seed, i + 1);
        }
        finish_transform(place);
        keep_secret(&m->secrets, i, place);
        if (dk) {
            encode_secret(m, i, place, dk + i * MLKEM_BYTES(12));
        }
    }
}

/* Algorithm 13. */
__attribute__((nonnull)) void mlkem_pke_keypair(uint8_t *ek, uint8_t *dk, const uint8_t *d) {
    MLKEM_MEMORY(m);
    word seeds[SEED / 4 + MLKEM_PADDED_SEED_WORDS], *const rho = seeds, *const sigma = seeds + SEED / 4;
    set_up_stages();
    copy_block(seeds, d);
    end_message(seeds, SEED + 1, MLKEM_K, SHA3_SUFFIX);
    fast_sponge_start_padded(&m->sampler.hash, SHA3_512_RATE, seeds, SEED + 1);
    fast_sponge_read(&m->sampler.hash, SHA3_512_RATE, seeds, 2 * SEED);
    declassify(rho, SEED, "the seed of the matrix");

    expand_seeds(m, (uint8_t *)rho, sigma, dk);
    ROLLED for (unsigned i = 0; i < MLKEM_K; i++, ek += MLKEM_BYTES(12)) {
        multiply_row(m, i, false);
        mlkem_poly *const error = spare_poly(m);
        start_noise(&m->sampler, sigma, MLKEM_K + i);
        begin_noise_transform(error, read_noise(&m->sampler, MLKEM_ETA1));
        finish_transform(error);
        encode_sum(ek, &m->sum, error);
    }
    copy_block(ek, rho);
}

/* Section 7.2. Encoding what was decoded gives the key back exactly if every field is below q. */
bool mlkem_pke_key_is_reduced(const uint8_t *ek) {
    word spare[MLKEM_BYTES(12) / 4];
    ROLLED for (unsigned i = 0; i < MLKEM_K; i++, ek += MLKEM_BYTES(12)) {
        if (!mlkem_is_reduced(aligned_input(ek, spare, MLKEM_BYTES(12)))) {
            return false;
        }
    }
    return true;
}

/* Begins the inverse of the sum, while the noise that is to be added to it is hashed. */
ALWAYS_INLINE const word *invert_beside_noise(mlkem_memory *m, word *seed, unsigned counter) {
    start_noise(&m->sampler, seed, counter);
    begin_inverse(&m->sum);
    return read_noise(&m->sampler, MLKEM_ETA2);
}

/* A part of the ciphertext that is only to be compared is made in the spare polynomial. */
ALWAYS_INLINE uint8_t *part_place(mlkem_memory *m, uint8_t *part, bool compares) {
    return compares ? (uint8_t *)spare_poly(m) : part;
}

ALWAYS_INLINE uint32_t part_difference(mlkem_memory *m, const uint8_t *part, bool compares, size_t length) {
    return compares ? secret_difference((uint8_t *)spare_poly(m), part, length) : 0;
}

/* Algorithm 14. */
uint32_t mlkem_pke_encrypt(uint8_t *ciphertext, bool compares, const uint8_t *ek, const word *message,
                           word seed[MLKEM_PADDED_SEED_WORDS]) {
    MLKEM_MEMORY(m);
    set_up_stages();
    expand_seeds(m, ek + MLKEM_VECTOR_BYTES(12), seed, NULL);

    uint8_t *const v = ciphertext + MLKEM_K * U_BYTES;
    multiply_key(m, ek);
    const word *noise = invert_beside_noise(m, seed, 2 * MLKEM_K);
    finish_v(part_place(m, v, compares), &m->sum, noise, message, spare_poly(m));
    uint32_t difference = part_difference(m, v, compares, V_BYTES);

    uint8_t *u = ciphertext;
    ROLLED for (unsigned i = 0; i < MLKEM_K; i++, u += U_BYTES) {
        multiply_row(m, i, true);
        noise = invert_beside_noise(m, seed, MLKEM_K + i);
        finish_u(part_place(m, u, compares), &m->sum, noise, spare_poly(m));
        difference |= part_difference(m, u, compares, U_BYTES);
    }
    return difference;
}

/* Algorithm 15. */
void mlkem_pke_decrypt(word *message, const uint8_t *ciphertext, const uint8_t *dk) {
    MLKEM_MEMORY(m);
    set_up_stages();
    ROLLED for (unsigned i = 0; i < MLKEM_K; i++, ciphertext += U_BYTES) {
        mlkem_poly *const place = secret_place(&m->secrets, i, &m->sum);
        begin_u_transform(place, ciphertext, spare_poly(m));
        finish_transform(place);
        keep_secret(&m->secrets, i, place);
    }
    multiply_key(m, dk);
    begin_inverse(&m->sum);
    finish_message(message, &m->sum, ciphertext, spare_poly(m), idle_words(&m->sampler));
}
