/*
 * The strategy for a SoC with all the units. The Keccak unit gathers the matrix in the background, an entry
 * beside each short step of other work. It runs ahead of the products, so the whole matrix is kept. Rows are
 * multiplied two at a time. memory.h describes the interface, and whole_matrix.h gives signing's part of it.
 *
 *   key generation, verification   sampling s1 and s2,   multiply_row   the rest of a row
 *                                  checking z
 *     rows.vector                  -                     live           live
 *     rows.results                 -                     written        live
 *     nibbles, spare, products     live                  -              live
 */
#include "mldsa/passes.h"

/* The rest of a transform whose outer pass is done. */
ALWAYS_INLINE void finish_transform(mldsa_poly *f, mldsa_matrix_sampler *sampler) {
    mldsa_sample_ahead(sampler);
    mldsa_ntt_middle(f);
    mldsa_sample_ahead(sampler);
    mldsa_ntt_inner(f);
    mldsa_sample_ahead(sampler);
}

/* Once the matrix is there, it is faster to transform all the polynomials together. */
ALWAYS_INLINE void transform_masks(mldsa_poly *out, const word *packed, mldsa_matrix_sampler *sampler) {
    if (sampler->done == MLDSA_K * MLDSA_L) {
        mldsa_ntt_mask(out, packed);
        return;
    }
    ROLLED for (unsigned j = 0; j < MLDSA_L; j++) {
        mldsa_ntt_outer_z(&out[j], (const uint8_t *)(packed + j * MLDSA_WORDS(MLDSA_Z_BITS)));
        finish_transform(&out[j], sampler);
    }
}

#include "mldsa/memory/whole_matrix.h"

typedef struct {
    mldsa_matrix_sampler sampler;
    mldsa_poly vector[MLDSA_L], results[2];
} mldsa_rows;

typedef struct {
} mldsa_row_work;

typedef struct {
    mldsa_rows rows;
    mldsa_row_work work;
    mldsa_nibbles nibbles;
} mldsa_keypair_memory;

typedef struct {
    mldsa_rows rows;
    mldsa_row_work work;
    mldsa_offsets offsets;
    union {
        mldsa_poly spare;
        mldsa_product products[RECOVERY_PRODUCTS];
    };
} mldsa_verify_memory;

typedef mldsa_matrix mldsa_rows_matrix;

_Static_assert(!RECOVERS_FROM_TRANSFORM, "multiply_row cannot give a transform");

ALWAYS_INLINE void begin_matrix(mldsa_rows *rows, mldsa_rows_matrix *matrix, mldsa_matrix_seed *rho) {
    mldsa_begin_matrix(&rows->sampler, matrix, rho);
}

ALWAYS_INLINE void sample_ahead(mldsa_rows *rows) {
    mldsa_sample_ahead(&rows->sampler);
}

ALWAYS_INLINE void begin_rows(mldsa_rows *rows, const mldsa_vector *vector) {
    const bool is_z = vector->polynomial_bytes == MLDSA_BYTES(MLDSA_Z_BITS);
    ROLLED for (unsigned j = 0; j < MLDSA_L; j++) {
        const uint8_t *const packed = vector->packed + j * vector->polynomial_bytes;
        (is_z ? mldsa_ntt_outer_z : mldsa_ntt_outer_small)(&rows->vector[j], packed);
        finish_transform(&rows->vector[j], &rows->sampler);
    }
}

ALWAYS_INLINE mldsa_poly *multiply_row(mldsa_rows *rows, mldsa_row_work *work, mldsa_matrix_seed *rho,
                                       const mldsa_vector *vector, unsigned i, bool as_transform) {
    (void)work, (void)rho, (void)vector, (void)as_transform;
    mldsa_matrix_sampler *const sampler = &rows->sampler;
    mldsa_poly *const row = &rows->results[i % 2];
    if (i % 2 == 0) {
        mldsa_await_rows(sampler, i + 2);
        const int32_t *const entries = sampler->matrix->stream + i * MLDSA_L * MLDSA_N;
        for (unsigned place = 0; place < MLDSA_N; place += MLDSA_DOT_COEFFICIENTS) {
            mldsa_dot_pair(row->coefficients + place, entries + place, rows->vector->coefficients + place);
            mldsa_sample_ahead(sampler);
        }
        mldsa_intt_inner(row);
        mldsa_sample_ahead(sampler);
        mldsa_intt_middle(row);
        mldsa_sample_ahead(sampler);
    }
    mldsa_intt_outer(row);
    mldsa_sample_ahead(sampler);
    return row;
}

ALWAYS_INLINE const mldsa_offsets *offsets_for_row(mldsa_verify_memory *m, const mldsa_challenge *c,
                                                   unsigned i) {
    if (i == 0) {
        find_offsets(&m->offsets, c);
    }
    return &m->offsets;
}
