/*
 * For a multiplier with saber_multiply_row, whose sum never leaves the registers. All terms of a sum must
 * be ready at once. The stream gives A by rows and key generation needs its columns, so that keeps all of A.
 *
 *                    while terms are loaded     once a sum is complete
 *   small, secrets   live                       live
 *   matrix           live, in key generation    the same
 *   input            the next term, packed      -
 *   operands         the terms, prepared        result and spare, clear of the first term
 */
#ifndef SABER_MEMORY_ROWS_H
#define SABER_MEMORY_ROWS_H

#include "saber/parts.h"

#define OPERANDS_THEN_RESULT                                                                                 \
    union {                                                                                                  \
        saber_public operands[SABER_L];                                                                      \
        struct {                                                                                             \
            saber_public first_term;                                                                         \
            saber_poly result;                                                                               \
            packed_poly spare;                                                                               \
        };                                                                                                   \
    }

typedef struct {
    small_vector small;
    OPERANDS_THEN_RESULT;
    saber_secret secrets[SABER_L];
    packed_poly matrix[SABER_L][SABER_L];
} keypair_memory;

ALWAYS_INLINE void start_keypair(keypair_memory *memory, const saber_seeds *seeds, uint8_t *sk) {
    saber_expand_secret(memory->small, seeds->hash, memory->spare, seeds->secret);
    saber_start_matrix(seeds->hash, seeds->matrix);
    fast_sponge_squeeze(seeds->hash, (uint8_t *)memory->matrix, sizeof memory->matrix);
    ROLLED for (unsigned j = 0; j < SABER_L; j++) {
        saber_load_secret(&memory->secrets[j], memory->small[j]);
        write_secret_key(sk, j, memory->small[j], memory->spare);
    }
}

ALWAYS_INLINE const saber_poly *keypair_sum(keypair_memory *memory, const saber_seeds *seeds, uint8_t *sk,
                                            unsigned i) {
    (void)seeds, (void)sk;
    ROLLED for (unsigned j = 0; j < SABER_L; j++) {
        saber_load_13(&memory->operands[j], memory->matrix[j][i]);
    }
    saber_multiply_row(&memory->result, memory->operands, memory->secrets);
    return &memory->result;
}

typedef struct {
    small_vector small;
    packed_poly input;
    OPERANDS_THEN_RESULT;
    saber_secret secrets[SABER_L];
} encryption_memory;

/* Prepares each secret on the way. */
ALWAYS_INLINE void multiply_rounded(encryption_memory *memory, const uint8_t *rounded) {
    ROLLED for (unsigned j = 0; j < SABER_L; j++) {
        saber_load_secret(&memory->secrets[j], memory->small[j]);
        saber_load_10(&memory->operands[j], rounded_input(rounded, j, memory->input));
    }
    saber_multiply_row(&memory->result, memory->operands, memory->secrets);
}

ALWAYS_INLINE const saber_poly *message_sum(encryption_memory *memory, const saber_seeds *seeds,
                                            const uint8_t *pk) {
    saber_expand_secret(memory->small, seeds->hash, memory->input, seeds->secret);
    saber_start_matrix(seeds->hash, seeds->matrix);
    multiply_rounded(memory, pk);
    return &memory->result;
}

ALWAYS_INLINE const saber_poly *row_sum(encryption_memory *memory, const saber_seeds *seeds, unsigned i) {
    ROLLED for (unsigned j = 0; j < SABER_L; j++) {
        saber_expand_entry(memory->input, seeds->hash, seeds->matrix, i, j);
        saber_load_13(&memory->operands[j], memory->input);
    }
    saber_multiply_row(&memory->result, memory->operands, memory->secrets);
    return &memory->result;
}

ALWAYS_INLINE void start_decryption(encryption_memory *memory, const uint8_t *ct, const uint8_t *sk) {
    ROLLED for (unsigned j = 0; j < SABER_L; j++) {
        read_secret_key(memory->small[j], sk, j, memory->input);
    }
    multiply_rounded(memory, ct);
}

ALWAYS_INLINE const saber_poly *decryption_sum(encryption_memory *memory) {
    return &memory->result;
}

ALWAYS_INLINE void multiply_matrix(saber_poly *out, const saber_poly *a, const saber_poly *s, unsigned rank) {
    saber_secret secrets[rank];
    saber_public operands[rank];
    for (unsigned j = 0; j < rank; j++) {
        saber_prepare_secret(&secrets[j], &s[j]);
    }
    for (unsigned i = 0; i < rank; i++) {
        for (unsigned j = 0; j < rank; j++) {
            saber_prepare_public(&operands[j], a++);
        }
        if (rank == SABER_L) {
            saber_multiply_row(&out[i], operands, secrets);
        } else { /* the same for a row of one term */
#ifdef VX_PROVIDES_saber_multiply_finish
            saber_multiply_finish(&out[i], operands, secrets);
#else
            saber_product sum;
            add_to_row(&out[i], &sum, operands, secrets, 0, 1);
#endif
        }
    }
}

#endif
