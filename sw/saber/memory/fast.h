/*
 * Each secret polynomial is prepared once, and each sum is finished once. The stream gives A by rows, so
 * encryption keeps every prepared secret and one sum, and key generation one secret and every sum.
 *
 *                    while terms are added      once a sum is complete
 *   small, secrets   live                       live
 *   sums             live                       the later ones, in key generation
 *   input            the next term, packed      -
 *   operand          the next term, prepared    result and spare
 */
#ifndef SABER_MEMORY_FAST_H
#define SABER_MEMORY_FAST_H

#include "saber/parts.h"

typedef struct {
    small_vector small;
    OPERAND_THEN_RESULT;
    packed_poly input;
    saber_secret secret;
    saber_product sums[SABER_L];
} keypair_memory;

/* Adds all rows of A but the last, each of whose entries completes a sum. */
ALWAYS_INLINE void start_keypair(keypair_memory *memory, const saber_seeds *seeds, uint8_t *sk) {
    (void)sk;
    saber_expand_secret(memory->small, seeds->hash, memory->input, seeds->secret);
    saber_start_matrix(seeds->hash, seeds->matrix);
    ROLLED for (unsigned j = 0; j < SABER_L - 1; j++) {
        saber_load_secret(&memory->secret, memory->small[j]);
        ROLLED for (unsigned i = 0; i < SABER_L; i++) {
            saber_expand_entry(memory->input, seeds->hash, seeds->matrix, j, i);
            saber_load_13(&memory->operand, memory->input);
            add_term(&memory->sums[i], &memory->operand, &memory->secret, j);
        }
    }
    saber_load_secret(&memory->secret, memory->small[SABER_L - 1]);
}

ALWAYS_INLINE const saber_poly *keypair_sum(keypair_memory *memory, const saber_seeds *seeds, uint8_t *sk,
                                            unsigned i) {
    saber_expand_entry(memory->input, seeds->hash, seeds->matrix, SABER_L - 1, i);
    saber_load_13(&memory->operand, memory->input);
    add_last_term(&memory->result, &memory->sums[i], &memory->operand, &memory->secret);
    write_secret_key(sk, i, memory->small[i], memory->spare);
    return &memory->result;
}

typedef struct {
    small_vector small;
    OPERAND_THEN_RESULT;
    packed_poly input;
    saber_product sum;
    saber_secret secrets[SABER_L];
} encryption_memory;

ALWAYS_INLINE void add_operand(encryption_memory *memory, unsigned j) {
    add_to_row(&memory->result, &memory->sum, &memory->operand, &memory->secrets[j], j, SABER_L);
}

/* Prepares each secret on the way. */
ALWAYS_INLINE void multiply_rounded(encryption_memory *memory, const uint8_t *rounded) {
    ROLLED for (unsigned j = 0; j < SABER_L; j++) {
        saber_load_secret(&memory->secrets[j], memory->small[j]);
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
    saber_secret secrets[rank];
    saber_public operand;
    saber_product sum;
    for (unsigned j = 0; j < rank; j++) {
        saber_prepare_secret(&secrets[j], &s[j]);
    }
    for (unsigned i = 0; i < rank; i++) {
        for (unsigned j = 0; j < rank; j++) {
            saber_prepare_public(&operand, a++);
            add_to_row(&out[i], &sum, &operand, &secrets[j], j, rank);
        }
    }
}

#endif
