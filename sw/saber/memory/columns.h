/*
 * For saber-plus, whose entries come in any order. Encryption takes A by columns, so that each secret is
 * prepared once and only one is kept. Its sums are all open together, packed as in key generation.
 *
 *            in message_sum      once v' is complete   in decryption
 *   column   see packed_sums.h   result                one term at a time
 *   sums     b'                  b'                    the sum, in the multiplier's own form
 *   spare    v'                  the caller's          the same, and then the caller's
 */
#ifndef SABER_MEMORY_COLUMNS_H
#define SABER_MEMORY_COLUMNS_H

#include "saber/memory/packed_sums.h"

typedef struct {
    column_memory column;
    union {
        struct {
            packed_poly sums[SABER_L];
            packed_poly spare;
        };
        saber_product sum;
    };
} encryption_memory;

ALWAYS_INLINE const saber_poly *message_sum(encryption_memory *memory, const saber_seeds *seeds,
                                            const uint8_t *pk) {
    column_memory *column = &memory->column;
    saber_expand_secret(column->small, seeds->hash, column->input, seeds->secret);
    zero_bytes(memory->sums, sizeof memory->sums);
    zero_bytes(memory->spare, sizeof memory->spare);
    ROLLED for (unsigned j = 0; j < SABER_L; j++) {
        saber_load_secret(&column->secret, column->small[j]);
        ROLLED for (unsigned i = 0; i < SABER_L; i++) {
            add_entry((uint8_t *)memory->sums[i], column, seeds, i, j);
        }
        saber_load_10(&column->operand, rounded_input(pk, j, column->input));
        add_product((uint8_t *)memory->spare, column);
    }
    saber_unpack_residues(&column->result, memory->spare);
    return &column->result;
}

ALWAYS_INLINE const saber_poly *row_sum(encryption_memory *memory, const saber_seeds *seeds, unsigned i) {
    (void)seeds;
    saber_unpack_residues(&memory->column.result, memory->sums[i]);
    return &memory->column.result;
}

ALWAYS_INLINE void start_decryption(encryption_memory *memory, const uint8_t *ct, const uint8_t *sk) {
    column_memory *column = &memory->column;
    ROLLED for (unsigned j = 0; j < SABER_L; j++) {
        read_secret_key(column->small[j], sk, j, column->input);
        saber_load_secret(&column->secret, column->small[j]);
        saber_load_10(&column->operand, rounded_input(ct, j, column->input));
        add_to_row(&column->result, &memory->sum, &column->operand, &column->secret, j, SABER_L);
    }
}

ALWAYS_INLINE const saber_poly *decryption_sum(encryption_memory *memory) {
    return &memory->column.result;
}

ALWAYS_INLINE void multiply_matrix(saber_poly *out, const saber_poly *a, const saber_poly *s, unsigned rank) {
    column_memory column;
    packed_poly sums[rank];
    zero_bytes(sums, sizeof sums);
    for (unsigned j = 0; j < rank; j++) {
        saber_prepare_secret(&column.secret, &s[j]);
        for (unsigned i = 0; i < rank; i++) {
            saber_prepare_public(&column.operand, &a[i * rank + j]);
            add_product((uint8_t *)sums[i], &column);
        }
    }
    for (unsigned i = 0; i < rank; i++) {
        saber_unpack_residues(&out[i], sums[i]);
    }
}

#endif
