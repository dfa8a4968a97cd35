/* The names are those of FIPS 203. schedule.h explains how the hashing runs beside the kernels. */
#include "mlkem/pke.h"

#include "common/secret.h"
#include "mlkem/key_hash.h"

#define SEED MLKEM_SEED_BYTES
#define ENCODED_BYTES MLKEM_BYTES(12) /* of a polynomial of a key */
#define U_BYTES MLKEM_BYTES(MLKEM_DU)

/*
 * The matrix is that of rho, and the vector is the transform of the samples 0 to k - 1 of `seed`: s in key
 * generation, and y in encryption. It is also encoded to `dk`, unless that is null.
 */
ALWAYS_INLINE void expand_seeds(mlkem_memory *memory, mlkem_schedule *schedule, const uint8_t *rho,
                                word *seed, uint8_t *dk) {
    start_noise(schedule, seed, 0, MLKEM_ETA1);
    choose_matrix(memory, rho);
    SCHEDULED for (unsigned i = 0; i < MLKEM_K; i++) {
        mlkem_poly *const element = element_place(&memory->vector, i, &memory->sum);
        sample_ahead(schedule);
        begin_noise_transform(element, read_noise(schedule));
        finish_transform(element);
        keep_element(&memory->vector, i, element);
        if (dk) {
            encode_element(memory, i, element, dk + i * ENCODED_BYTES);
        }
        if (i + 1 < MLKEM_K) {
            start_noise(schedule, seed, i + 1, MLKEM_ETA1);
        }
    }
}

__attribute__((nonnull(2))) void mlkem_pke_keypair(uint8_t *ek, uint8_t *dk, const uint8_t *d,
                                                   mlkem_public_memory *unwiped) {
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
    mlkem_schedule schedule = new_schedule(&memory, unwiped, false);
    expand_seeds(&memory, &schedule, (uint8_t *)rho, sigma, dk);
    SCHEDULED for (unsigned i = 0; i < MLKEM_K; i++, ek += ENCODED_BYTES) {
        mlkem_poly *const e = spare_poly(&memory);
        begin_row_sum(&memory, &schedule, i);
        start_noise(&schedule, sigma, MLKEM_K + i, MLKEM_ETA1);
        sample_ahead(&schedule);
        begin_noise_transform(e, read_noise(&schedule));
        sample_ahead(&schedule);
        finish_transform(e);
        encode_row_sum(ek, &memory, &schedule, e);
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

/* Sets the matrix, and the vector to the transform of y. Then the sum is t^T y. */
ALWAYS_INLINE void begin_encryption(mlkem_memory *memory, mlkem_schedule *schedule, const uint8_t *ek,
                                    word *r) {
    set_up_stages();
    expand_seeds(memory, schedule, ek + MLKEM_K * ENCODED_BYTES, r, NULL);
    multiply_key(memory, ek);
}

/* Begins the inverse of the sum, and meanwhile hashes the noise that is to be added to it. */
ALWAYS_INLINE const word *invert_beside_noise(mlkem_memory *memory, mlkem_schedule *schedule, word *r,
                                              unsigned counter) {
    start_noise(schedule, r, counter, MLKEM_ETA2);
    sample_ahead(schedule);
    begin_inverse(&memory->sum);
    sample_ahead(schedule);
    return read_noise(schedule);
}

void mlkem_pke_encrypt(uint8_t *c, const uint8_t *ek, const word *m, word r[MLKEM_PADDED_SEED_WORDS],
                       mlkem_public_memory *unwiped) {
    mlkem_memory memory;
    mlkem_schedule schedule = new_schedule(&memory, unwiped, true);
    begin_encryption(&memory, &schedule, ek, r);

    /* c2 = Compress(t^T y + e2 + Decompress(m)) */
    const word *const e2 = invert_beside_noise(&memory, &schedule, r, 2 * MLKEM_K);
    finish_v(c + MLKEM_K * U_BYTES, &memory.sum, e2, m, spare_poly(&memory));

    /* c1 = Compress(A^T y + e1) */
    SCHEDULED for (unsigned i = 0; i < MLKEM_K; i++, c += U_BYTES) {
        multiply_row(&memory, &schedule, i);
        const word *const e1 = invert_beside_noise(&memory, &schedule, r, MLKEM_K + i);
        finish_u(c, &memory.sum, e1, spare_poly(&memory));
    }
}

uint32_t mlkem_pke_encryption_difference(const uint8_t *c, const uint8_t *ek, const word *m,
                                         word r[MLKEM_PADDED_SEED_WORDS], mlkem_public_memory *unwiped) {
    mlkem_memory memory;
    mlkem_schedule schedule = new_schedule(&memory, unwiped, true);
    begin_encryption(&memory, &schedule, ek, r);

    const word *const e2 = invert_beside_noise(&memory, &schedule, r, 2 * MLKEM_K);
    uint32_t difference = v_difference(c + MLKEM_K * U_BYTES, &memory.sum, e2, m, spare_poly(&memory));

    SCHEDULED for (unsigned i = 0; i < MLKEM_K; i++, c += U_BYTES) {
        multiply_row(&memory, &schedule, i);
        const word *const e1 = invert_beside_noise(&memory, &schedule, r, MLKEM_K + i);
        difference |= u_difference(c, &memory.sum, e1, spare_poly(&memory));
    }
    return difference;
}

/* m = Compress(v - s^T u), with a block of the key's hash beside each kernel. */
void mlkem_pke_decrypt(word *m, const uint8_t *c, const uint8_t *dk) {
    _Static_assert(MLKEM_KEY_BLOCKS <= 2 * MLKEM_K + 3, "each block has its turn");
    mlkem_memory memory;
    const uint8_t *const ek = dk + MLKEM_K * ENCODED_BYTES;
    int block = 0;
    set_up_stages();
    SCHEDULED for (unsigned i = 0; i < MLKEM_K; i++, c += U_BYTES) {
        mlkem_poly *const u = element_place(&memory.vector, i, &memory.sum);
        absorb_key_block(ek, block++);
        begin_u_transform(u, c, spare_poly(&memory));
        absorb_key_block(ek, block++);
        finish_transform(u);
        keep_element(&memory.vector, i, u);
    }
    absorb_key_block(ek, block++);
    multiply_key(&memory, dk);
    absorb_key_block(ek, block++);
    begin_inverse(&memory.sum);
    absorb_key_block(ek, block);
    finish_message(m, &memory.sum, c, spare_poly(&memory), idle_words(&memory.sampler));
}
