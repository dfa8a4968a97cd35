/*
 * Key generation on the Toeplitz unit in the least memory: each entry of A is used as the stream gives it.
 * This is a part of toeplitz.h.
 *
 *   unit      one secret, and the sum that is growing
 *   small     live
 *   operand   the next term
 *   spare     that term packed, or the caller's
 *   sums      sum i holds the noise of s[i] until the product with A[0][i] has ended
 */
#ifndef SABER_MEMORY_TOEPLITZ_ROWS_H
#define SABER_MEMORY_TOEPLITZ_ROWS_H

/* The first sums borrow the rest of the secret key, which is written later. Three bytes go to alignment. */
#define SUMS_IN_KEY ((CRYPTO_SECRETKEYBYTES - SABER_PKE_SECRET_BYTES - 3) / sizeof(saber_poly))

typedef struct {
    small_vector small;
    packed_poly spare;
    saber_poly operand;
    saber_poly later_sums[SABER_L - SUMS_IN_KEY];
} keypair_memory;

ALWAYS_INLINE void *sum_place(keypair_memory *memory, uint8_t *sk, unsigned i) {
    saber_poly *in_key = (saber_poly *)(sk + SABER_PKE_SECRET_BYTES + -(uintptr_t)sk % 4);
    return i < SUMS_IN_KEY ? &in_key[i] : &memory->later_sums[i - SUMS_IN_KEY];
}

/* The stream gives A by rows, so each term of b belongs to another sum than the last: the unit swaps them. */
ALWAYS_INLINE void start_keypair_term(keypair_memory *memory, const saber_seeds *seeds, uint8_t *sk,
                                      unsigned row, unsigned column) {
    if (row > 0 || column > 0) {
        vx_tstore(sum_place(memory, sk, column > 0 ? column - 1 : SABER_L - 1));
    }
    if (column == 0) {
        vx_tsmall(memory->small[row]);
    }
    if (row > 0) {
        vx_tload(sum_place(memory, sk, column));
    }
    start_product(&memory->operand, row);
    load_entry(&memory->operand, seeds, row * SABER_L + column + 1, memory->spare, false);
}

/* Goes as far as the first term of A's last row. Each product has time for one more job beside it. */
ALWAYS_INLINE void start_keypair(keypair_memory *memory, const saber_seeds *seeds, uint8_t *sk) {
    fast_shake128_start(seeds->hash, seeds->secret, SABER_SEED_BYTES);
    UNROLLED for (unsigned j = 0; j < SABER_L; j++) {
        read_noise(sum_place(memory, sk, j), seeds, j);
    }
    seek_matrix(seeds->hash, seeds->matrix);
    saber_sample(memory->small[0], sum_place(memory, sk, 0));
    load_entry(&memory->operand, seeds, 0, memory->spare, false);
    UNROLLED for (unsigned term = 0; term <= SABER_L * (SABER_L - 1); term++) {
        start_keypair_term(memory, seeds, sk, term / SABER_L, term % SABER_L);
        const unsigned job = term + 1;
        if (job < SABER_L) {
            saber_sample(memory->small[job], sum_place(memory, sk, job));
        } else if (job < 2 * SABER_L) {
            write_secret_key(sk, job - SABER_L, memory->small[job - SABER_L], memory->spare);
        }
    }
}

ALWAYS_INLINE const saber_poly *keypair_sum(keypair_memory *memory, const saber_seeds *seeds, uint8_t *sk,
                                            unsigned i) {
    if (i + 1 < SABER_L) {
        start_keypair_term(memory, seeds, sk, SABER_L - 1, i + 1);
    } else {
        vx_tstore(sum_place(memory, sk, i));
    }
    return sum_place(memory, sk, i);
}

#endif
