/*
 * For the Toeplitz unit, which multiplies in the background. It copies its operand first, so as soon as a
 * product has started, the core makes the next operand in the same place. The rest of that time goes to the
 * later secrets, and to the caller: a sum is returned only once the next product is under way.
 *
 *             in key generation                          in encryption and decryption
 *   unit      one secret, and the sum that is growing    the same
 *   small     live                                       live
 *   operand   the next term                              the next term
 *   spare     that term packed, or the caller's          the same, or a secret's noise
 *   sums      sum i holds the noise of s[i] until        -
 *             the product with A[0][i] has ended
 *   result    -                                          the last sum
 *
 * Every loop is unrolled, so that each place in a stream is a constant.
 */
#ifndef SABER_MEMORY_TOEPLITZ_H
#define SABER_MEMORY_TOEPLITZ_H

#include <vexsaber/isa.h>

#include "saber/api.h"
#include "saber/parts.h"

#define NEGACYCLIC 1

/* Term 0 starts the unit's sum anew. */
ALWAYS_INLINE void start_product(const saber_poly *a, unsigned term) {
    if (term == 0) {
        vx_tmul(a, NEGACYCLIC);
    } else {
        vx_tmac(a, NEGACYCLIC);
    }
}

ALWAYS_INLINE void read_noise(word *out, const saber_seeds *seeds, unsigned j) {
    read_stream(out, seeds->hash, seek_noise(out, seeds->hash, j, true), NOISE_BYTES);
}

/* The entry at this place in the stream. A column of SABER_L is the next row's first, if there is one. */
ALWAYS_INLINE void load_entry(saber_poly *out, const saber_seeds *seeds, unsigned row, unsigned column,
                              packed_poly spare) {
    if (column == SABER_L) {
        row++;
        column = 0;
    }
    if (row < SABER_L) {
        const size_t offset = seek_entry(spare, seeds->hash, seeds->matrix, row, column, true);
        read_residues(out, spare, seeds->hash, offset);
    }
}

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
    load_entry(&memory->operand, seeds, row, column + 1, memory->spare);
}

/* Goes as far as the first term of A's last row. Each product has time for one more job beside it. */
ALWAYS_INLINE void start_keypair(keypair_memory *memory, const saber_seeds *seeds, uint8_t *sk) {
    fast_shake128_start(seeds->hash, seeds->secret, SABER_SEED_BYTES);
    UNROLLED for (unsigned j = 0; j < SABER_L; j++) {
        read_noise(sum_place(memory, sk, j), seeds, j);
    }
    saber_start_matrix(seeds->hash, seeds->matrix);
    saber_sample(memory->small[0], sum_place(memory, sk, 0));
    load_entry(&memory->operand, seeds, 0, 0, memory->spare);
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
        vx_tclear();
    }
    return sum_place(memory, sk, i);
}

typedef struct {
    small_vector small;
    packed_poly spare;
    saber_poly operand;
    saber_poly result;
} encryption_memory;

ALWAYS_INLINE void start_term(const saber_poly *a, const word *nibbles, unsigned term) {
    vx_tsmall(nibbles);
    start_product(a, term);
}

/* Takes the sum out of the unit, and starts the given row if there is one. */
ALWAYS_INLINE const saber_poly *take_sum(encryption_memory *memory, const saber_seeds *seeds,
                                         unsigned next_row) {
    vx_tstore(&memory->result);
    if (next_row < SABER_L) {
        start_term(&memory->operand, memory->small[0], 0);
        load_entry(&memory->operand, seeds, next_row, 1, memory->spare);
    } else {
        vx_tclear();
    }
    return &memory->result;
}

ALWAYS_INLINE const saber_poly *message_sum(encryption_memory *memory, const saber_seeds *seeds,
                                            const uint8_t *pk) {
    fast_shake128_start(seeds->hash, seeds->secret, SABER_SEED_BYTES);
    UNROLLED for (unsigned j = 0; j < SABER_L; j++) {
        saber_unpack_10(&memory->operand, rounded_input(pk, j, memory->spare));
        read_noise(memory->spare, seeds, j);
        saber_sample(memory->small[j], memory->spare);
        start_term(&memory->operand, memory->small[j], j);
    }
    saber_start_matrix(seeds->hash, seeds->matrix);
    load_entry(&memory->operand, seeds, 0, 0, memory->spare);
    return take_sum(memory, seeds, 0);
}

ALWAYS_INLINE const saber_poly *row_sum(encryption_memory *memory, const saber_seeds *seeds, unsigned i) {
    UNROLLED for (unsigned j = 1; j < SABER_L; j++) {
        start_term(&memory->operand, memory->small[j], j);
        load_entry(&memory->operand, seeds, i, j + 1, memory->spare);
    }
    return take_sum(memory, seeds, i + 1);
}

/* Returns while the last product runs. */
ALWAYS_INLINE void start_decryption(encryption_memory *memory, const uint8_t *ct, const uint8_t *sk) {
    UNROLLED for (unsigned j = 0; j < SABER_L; j++) {
        read_secret_key(memory->small[j], sk, j, memory->spare);
        saber_unpack_10(&memory->operand, rounded_input(ct, j, memory->spare));
        start_term(&memory->operand, memory->small[j], j);
    }
}

ALWAYS_INLINE const saber_poly *decryption_sum(encryption_memory *memory) {
    return take_sum(memory, NULL, SABER_L);
}

ALWAYS_INLINE void multiply_matrix(saber_poly *out, const saber_poly *a, const saber_poly *s, unsigned rank) {
    saber_secret secrets[rank];
    UNROLLED for (unsigned i = 0; i < rank; i++) {
        UNROLLED for (unsigned j = 0; j < rank; j++) {
            if (i == 0) {
                saber_prepare_secret(&secrets[j], &s[j]);
            }
            start_term(a++, secrets[j].words, j);
        }
        vx_tstore(&out[i]);
    }
}

#endif
