/* The names are those of FIPS 203. Each sample of noise is hashed beside the work before it. */
#include "mlkem/pke.h"

#include "common/secret.h"

#define SEED MLKEM_SEED_BYTES
#define ENCODED_BYTES MLKEM_BYTES(12) /* of a polynomial of a key */
#define U_BYTES MLKEM_BYTES(MLKEM_DU)
#define V_BYTES MLKEM_BYTES(MLKEM_DV)

/*
 * The matrix is that of rho, and the vector is the transform of the samples 0 to k - 1 of `seed`: s in key
 * generation, and y in encryption. It is also encoded to `dk`, unless that is null.
 */
ALWAYS_INLINE void expand_seeds(mlkem_memory *memory, const uint8_t *rho, word *seed, uint8_t *dk) {
    start_noise(&memory->sampler, seed, 0);
    choose_matrix(memory, rho);
    ROLLED for (unsigned i = 0; i < MLKEM_K; i++) {
        mlkem_poly *const element = element_place(&memory->vector, i, &memory->sum);
        begin_noise_transform(element, read_noise(&memory->sampler, MLKEM_ETA1));
        if (i + 1 < MLKEM_K) {
            start_noise(&memory->sampler, seed, i + 1);
        }
        finish_transform(element);
        keep_element(&memory->vector, i, element);
        if (dk) {
            encode_element(memory, i, element, dk + i * ENCODED_BYTES);
        }
    }
}

__attribute__((nonnull)) void mlkem_pke_keypair(uint8_t *ek, uint8_t *dk, const uint8_t *d) {
    mlkem_memory memory;
    word seeds[SEED / 4 + MLKEM_PADDED_SEED_WORDS], *const rho = seeds, *const sigma = seeds + SEED / 4;
    set_up_stages();

    /* (rho, sigma) = G(d || k) */
    copy_block(seeds, d);
    end_message(seeds, SEED + 1, MLKEM_K, SHA3_SUFFIX);
    fast_sponge_start_padded(&memory.sampler.hash, SHA3_512_RATE, seeds, SEED + 1);
    fast_sponge_read(&memory.sampler.hash, SHA3_512_RATE, seeds, 2 * SEED);
    declassify(rho, SEED, "the seed of the matrix");

    /* t = A s + e, all as transforms */
    expand_seeds(&memory, (uint8_t *)rho, sigma, dk);
    ROLLED for (unsigned i = 0; i < MLKEM_K; i++, ek += ENCODED_BYTES) {
        multiply_row(&memory, i, false);
        mlkem_poly *const e = spare_poly(&memory);
        start_noise(&memory.sampler, sigma, MLKEM_K + i);
        begin_noise_transform(e, read_noise(&memory.sampler, MLKEM_ETA1));
        finish_transform(e);
        encode_sum(ek, &memory.sum, e);
    }
    copy_block(ek, rho);
}

/* Encoding what was decoded gives the key back exactly if every field is below q. */
bool mlkem_pke_key_is_reduced(const uint8_t *ek) {
    word spare[ENCODED_BYTES / 4];
    ROLLED for (unsigned i = 0; i < MLKEM_K; i++, ek += ENCODED_BYTES) {
        if (!mlkem_is_reduced(aligned_input(ek, spare, ENCODED_BYTES))) {
            return false;
        }
    }
    return true;
}

/* Sets the matrix, and the vector to the transform of y. */
ALWAYS_INLINE void begin_encryption(mlkem_memory *memory, const uint8_t *ek, word *r) {
    set_up_stages();
    expand_seeds(memory, ek + MLKEM_K * ENCODED_BYTES, r, NULL);
}

/* Begins the inverse of the sum, and meanwhile hashes the noise that is to be added to it. */
ALWAYS_INLINE const word *invert_beside_noise(mlkem_memory *memory, word *r, unsigned counter) {
    start_noise(&memory->sampler, r, counter);
    begin_inverse(&memory->sum);
    return read_noise(&memory->sampler, MLKEM_ETA2);
}

/* c2 = Compress(t^T y + e2 + Decompress(m)). `c2` may be the spare polynomial. */
ALWAYS_INLINE void encrypt_v(uint8_t *c2, mlkem_memory *memory, const uint8_t *t, const word *m, word *r) {
    multiply_key(memory, t);
    const word *const e2 = invert_beside_noise(memory, r, 2 * MLKEM_K);
    finish_v(c2, &memory->sum, e2, m, spare_poly(memory));
}

/* Polynomial i of c1 = Compress(A^T y + e1), likewise. */
ALWAYS_INLINE void encrypt_u(uint8_t *c1, mlkem_memory *memory, word *r, unsigned i) {
    multiply_row(memory, i, true);
    const word *const e1 = invert_beside_noise(memory, r, MLKEM_K + i);
    finish_u(c1, &memory->sum, e1, spare_poly(memory));
}

void mlkem_pke_encrypt(uint8_t *c, const uint8_t *ek, const word *m, word r[MLKEM_PADDED_SEED_WORDS]) {
    mlkem_memory memory;
    begin_encryption(&memory, ek, r);
    encrypt_v(c + MLKEM_K * U_BYTES, &memory, ek, m, r);
    ROLLED for (unsigned i = 0; i < MLKEM_K; i++, c += U_BYTES) {
        encrypt_u(c, &memory, r, i);
    }
}

uint32_t mlkem_pke_encryption_difference(const uint8_t *c, const uint8_t *ek, const word *m,
                                         word r[MLKEM_PADDED_SEED_WORDS]) {
    mlkem_memory memory;
    uint8_t *const part = (uint8_t *)spare_poly(&memory);
    begin_encryption(&memory, ek, r);
    encrypt_v(part, &memory, ek, m, r);
    uint32_t difference = secret_difference(part, c + MLKEM_K * U_BYTES, V_BYTES);
    ROLLED for (unsigned i = 0; i < MLKEM_K; i++, c += U_BYTES) {
        encrypt_u(part, &memory, r, i);
        difference |= secret_difference(part, c, U_BYTES);
    }
    return difference;
}

/* m = Compress(v - s^T u) */
void mlkem_pke_decrypt(word *m, const uint8_t *c, const uint8_t *dk) {
    mlkem_memory memory;
    set_up_stages();
    ROLLED for (unsigned i = 0; i < MLKEM_K; i++, c += U_BYTES) {
        mlkem_poly *const u = element_place(&memory.vector, i, &memory.sum);
        begin_u_transform(u, c, spare_poly(&memory));
        finish_transform(u);
        keep_element(&memory.vector, i, u);
    }
    multiply_key(&memory, dk);
    begin_inverse(&memory.sum);
    finish_message(m, &memory.sum, c, spare_poly(&memory), idle_words(&memory.sampler));
}
