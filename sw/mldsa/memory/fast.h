/*
 * The usual strategy: nothing is made twice. Key generation and verification use each row of the matrix once,
 * so they keep one at a time, and between rows its room serves their other steps. memory.h describes the
 * interface, and whole_matrix.h gives signing's part of it.
 *
 *   key generation, verification   sampling s1,   multiply_row   the rest of a row
 *                                  checking z
 *     rows.vector                  -              live           live
 *     rows.result                  -              written        live
 *     work                         -              live           -
 *     nibbles, spare, products     live           -              live
 */

ALWAYS_INLINE void transform_masks(mldsa_poly *out, const word *packed, mldsa_matrix_sampler *sampler) {
    (void)sampler;
    mldsa_ntt_mask(out, packed);
}

#include "mldsa/memory/whole_matrix.h"

typedef struct {
    mldsa_poly vector[MLDSA_L], result;
} mldsa_rows;

typedef union {
    mldsa_poly entries[MLDSA_L];
    int32_t stream[MLDSA_L * MLDSA_N + MLDSA_BLOCK_FIELDS];
} mldsa_row_work;

typedef struct {
    mldsa_rows rows;
    union {
        mldsa_row_work work;
        mldsa_nibbles nibbles;
    };
} mldsa_keypair_memory;

typedef struct {
    mldsa_rows rows;
    mldsa_offsets offsets;
    union {
        mldsa_row_work work;
        mldsa_poly spare;
        mldsa_product products[RECOVERY_PRODUCTS];
    };
} mldsa_verify_memory;

typedef struct {
} mldsa_rows_matrix;

ALWAYS_INLINE void begin_matrix(mldsa_rows *rows, mldsa_rows_matrix *matrix, mldsa_matrix_seed *rho) {
    (void)rows, (void)matrix, (void)rho;
}

ALWAYS_INLINE void sample_ahead(mldsa_rows *rows) {
    (void)rows;
}

ALWAYS_INLINE void begin_rows(mldsa_rows *rows, const mldsa_vector *vector) {
    for (unsigned j = 0; j < MLDSA_L; j++) {
        transform_element(&rows->vector[j], vector, j);
    }
}

ALWAYS_INLINE mldsa_poly *multiply_row(mldsa_rows *rows, mldsa_row_work *work, mldsa_matrix_seed *rho,
                                       const mldsa_vector *vector, unsigned i, bool as_transform) {
    (void)vector;
    mldsa_sample_row(work->stream, rho, i);
    mldsa_dot(&rows->result, work->entries, rows->vector);
    if (!as_transform) {
        mldsa_intt(&rows->result);
    }
    return &rows->result;
}

ALWAYS_INLINE const mldsa_offsets *offsets_for_row(mldsa_verify_memory *m, const mldsa_challenge *c,
                                                   unsigned i) {
    if (i == 0) {
        find_offsets(&m->offsets, c);
    }
    return &m->offsets;
}
