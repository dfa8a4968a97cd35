/*
 * For firesaber-plus, and for SABER_LEAN with a multiplier that lacks saber_multiply_finish. Encryption keeps
 * one sum in the multiplier's own form, and prepares a secret again for each use. Key generation is that of
 * packed_sums.h.
 *
 *             while a term is loaded   while it is multiplied   once a sum is complete
 *   small     live                     live                     live
 *   sum       live                     live                     -
 *   input     the term, packed         secret                   -
 *   operand   being written            live                     result and spare
 */
#ifndef SABER_MEMORY_ONE_SECRET_H
#define SABER_MEMORY_ONE_SECRET_H

#include "saber/memory/packed_sums.h"

typedef struct {
    small_vector small;
    OPERAND_THEN_RESULT;
    union {
        packed_poly input;
        saber_secret secret;
    };
    saber_product sum;
} encryption_memory;

ALWAYS_INLINE void add_operand(encryption_memory *memory, unsigned j) {
    saber_load_secret(&memory->secret, memory->small[j]);
    add_to_row(&memory->result, &memory->sum, &memory->operand, &memory->secret, j, SABER_L);
}

ALWAYS_INLINE void multiply_rounded(encryption_memory *memory, const uint8_t *rounded) {
    ROLLED for (unsigned j = 0; j < SABER_L; j++) {
        saber_load_10(&memory->operand, rounded_input(rounded, j, memory->input));
        add_operand(memory, j);
    }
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
        saber_load_13(&memory->operand, memory->input);
        add_operand(memory, j);
    }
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
    saber_secret secret;
    saber_public operand;
    saber_product sum;
    for (unsigned i = 0; i < rank; i++) {
        for (unsigned j = 0; j < rank; j++) {
            saber_prepare_public(&operand, a++);
            saber_prepare_secret(&secret, &s[j]);
            add_to_row(&out[i], &sum, &operand, &secret, j, rank);
        }
    }
}

#endif
