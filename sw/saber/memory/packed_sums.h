/*
 * The half that columns.h and one_secret.h share: one prepared secret at a time, whose products are finished
 * at once and added to sums of 13-bit fields. In key generation those borrow the secret's place in sk, which
 * has just their size.
 *
 *                   while a term is loaded   while it is multiplied    once the sums are complete
 *   small, secret   live                     live                      small
 *   input           the term, packed         product                   -
 *   operand         being written            live, then result, spare  result and spare
 */
#ifndef SABER_MEMORY_PACKED_SUMS_H
#define SABER_MEMORY_PACKED_SUMS_H

#include "saber/parts.h"

typedef struct {
    small_vector small;
    OPERAND_THEN_RESULT;
    union {
        packed_poly input;
        saber_product product;
        saber_poly fused_product; /* which must lie apart from the operand */
    };
    saber_secret secret;
} column_memory;

/* sum += operand * secret */
ALWAYS_INLINE void add_product(uint8_t *sum, column_memory *memory) {
#ifdef VX_PROVIDES_saber_multiply_finish
    saber_multiply_finish(&memory->fused_product, &memory->operand, &memory->secret);
    add_to_packed(sum, &memory->fused_product, memory->spare);
#else
    saber_multiply(&memory->product, &memory->operand, &memory->secret);
    saber_finish(&memory->result, &memory->product);
    add_to_packed(sum, &memory->result, memory->spare);
#endif
}

ALWAYS_INLINE void add_entry(uint8_t *sum, column_memory *memory, const saber_seeds *seeds, unsigned row,
                             unsigned column) {
    saber_expand_entry(memory->input, seeds->hash, seeds->matrix, row, column);
    saber_load_13(&memory->operand, memory->input);
    add_product(sum, memory);
}

typedef column_memory keypair_memory;

ALWAYS_INLINE void start_keypair(keypair_memory *memory, const saber_seeds *seeds, uint8_t *sk) {
    saber_expand_secret(memory->small, seeds->hash, memory->input, seeds->secret);
    saber_start_matrix(seeds->hash, seeds->matrix);
    zero_bytes(sk, SABER_PKE_SECRET_BYTES);
    ROLLED for (unsigned j = 0; j < SABER_L; j++) {
        saber_load_secret(&memory->secret, memory->small[j]);
        ROLLED for (unsigned i = 0; i < SABER_L; i++) {
            add_entry(sk + i * Q_BYTES, memory, seeds, j, i);
        }
    }
}

ALWAYS_INLINE const saber_poly *keypair_sum(keypair_memory *memory, const saber_seeds *seeds, uint8_t *sk,
                                            unsigned i) {
    (void)seeds;
    saber_unpack_residues(&memory->result, aligned_input(sk + i * Q_BYTES, memory->spare, Q_BYTES));
    write_secret_key(sk, i, memory->small[i], memory->spare);
    return &memory->result;
}

#endif
