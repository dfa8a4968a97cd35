/*
 * The smallest strategy: one polynomial is unpacked at a time. Each entry of the matrix is multiplied as it
 * is sampled, into sums of three bytes a coefficient, and w1 is hashed row by row. Key generation and
 * verification go by rows, and transform the vector again for each. Signing goes by columns, since its vector
 * takes hashing to make again. memory.h describes the interface.
 *
 *   key generation, verification   sampling s1,   multiply_row          the rest of a row
 *                                  checking z
 *     rows.poly (`spare`)          `spare`        element, then result  result
 *     work                         -              live                  -
 *     nibbles                      live           -                     live
 *     products, offsets            -              -                     live
 *
 *   signing      multiply_mask        split_row of row i         c s2    c s1        c t0
 *     sums       live                 live after row i           -       -           -
 *     parts      -                    live up to row i           live    live        live
 *     poly       a mask's transform   the row                    -       -           -
 *     products   -                    -                          first   first       both
 *     mask       until it is copied   -                          -       live        -
 */
#include "hash/parked.h"

typedef struct {
    word fields[MLDSA_WORDS(MLDSA_SUM_BITS)];
} mldsa_sums;

typedef struct {
    mldsa_poly poly;
} mldsa_rows;

typedef mldsa_sums mldsa_row_work;

typedef struct {
    mldsa_rows rows;
    union {
        mldsa_row_work work;
        mldsa_nibbles nibbles;
    };
} mldsa_keypair_memory;

typedef struct {
    union {
        mldsa_rows rows;
        mldsa_poly spare;
    };
    union {
        mldsa_row_work work;
        struct {
            mldsa_product products[RECOVERY_PRODUCTS];
            mldsa_offsets offsets;
        };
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
    (void)rows, (void)vector;
}

ALWAYS_INLINE mldsa_poly *multiply_row(mldsa_rows *rows, mldsa_row_work *work, mldsa_matrix_seed *rho,
                                       const mldsa_vector *vector, unsigned i, bool as_transform) {
    zero_bytes(work, sizeof *work);
    for (unsigned j = 0; j < MLDSA_L; j++) {
        transform_element(&rows->poly, vector, j);
        mldsa_accumulate_entry(work->fields, &rows->poly, rho, i, j);
    }
    mldsa_unpack_sums(&rows->poly, work->fields);
    if (!as_transform) {
        mldsa_intt(&rows->poly);
    }
    return &rows->poly;
}

ALWAYS_INLINE const mldsa_offsets *offsets_for_row(mldsa_verify_memory *m, const mldsa_challenge *c,
                                                   unsigned i) {
    (void)i;
    find_offsets(&m->offsets, c);
    return &m->offsets;
}

typedef struct {
    union {
        mldsa_sums sums[MLDSA_K];
        mldsa_parts parts[MLDSA_K];
    };
    union {
        mldsa_poly poly;
        mldsa_product products[2];
        struct {
            mldsa_product first_product;
            word mask[MLDSA_WORDS(MLDSA_Z_BITS)];
        };
    };
} mldsa_sign_memory;

_Static_assert(sizeof(mldsa_sums) == sizeof(mldsa_parts), "a row's parts replace just that row's sums");

typedef struct {
} mldsa_sign_matrix;

ALWAYS_INLINE void begin_signing(mldsa_sign_memory *m, mldsa_sign_matrix *matrix, mldsa_matrix_seed *rho) {
    (void)m, (void)matrix, (void)rho;
}

ALWAYS_INLINE void sample_ahead_to_sign(mldsa_sign_memory *m) {
    (void)m;
}

ALWAYS_INLINE word *mask_polynomial(mldsa_sign_memory *m, mldsa_secret_seed *seed, unsigned kappa,
                                    unsigned j) {
    mldsa_sample_mask(m->mask, seed, kappa + j);
    return m->mask;
}

/* There is no room to keep z, so it is made again. */
ALWAYS_INLINE const word *accepted_response(mldsa_sign_memory *m, const mldsa_challenge *c,
                                            const mldsa_signing_key *key, mldsa_secret_seed *seed,
                                            unsigned kappa, unsigned j) {
    word *const z = mask_polynomial(m, seed, kappa, j);
    add_c_s1_again(c, key, &m->first_product, z, j);
    return z;
}

/* The mask lies where its transform goes. Its copy takes the stack that the hash has just left. */
MLDSA_STEP void transform_mask(mldsa_sign_memory *m) {
    word copy[MLDSA_WORDS(MLDSA_Z_BITS)];
    copy_blocks(copy, m->mask, sizeof copy);
    mldsa_ntt_z(&m->poly, copy);
}

ALWAYS_INLINE void multiply_mask(mldsa_sign_memory *m, mldsa_matrix_seed *rho, mldsa_secret_seed *seed,
                                 unsigned kappa) {
    zero_bytes(m->sums, sizeof m->sums);
    for (unsigned j = 0; j < MLDSA_L; j++) {
        mask_polynomial(m, seed, kappa, j);
        transform_mask(m);
        for (unsigned i = 0; i < MLDSA_K; i++) {
            mldsa_accumulate_entry(m->sums[i].fields, &m->poly, rho, i, j);
        }
    }
}

ALWAYS_INLINE mldsa_poly *mask_product(mldsa_sign_memory *m, unsigned i) {
    mldsa_unpack_sums(&m->poly, m->sums[i].fields);
    mldsa_intt(&m->poly);
    return &m->poly;
}

typedef sponge mldsa_commitment;

ALWAYS_INLINE void begin_commitment(mldsa_commitment *commitment, const uint8_t *mu) {
    fast_sponge_start(&commitment->fast, SHAKE256_RATE);
    fast_sponge_absorb(&commitment->fast, mu, MLDSA_HASH_BYTES);
    park_sponge(commitment);
}

ALWAYS_INLINE word *place_for_w1(mldsa_commitment *commitment, word *spare, unsigned i) {
    (void)commitment, (void)i;
    return spare;
}

ALWAYS_INLINE void commit_row(mldsa_commitment *commitment, const word *w1) {
    fast_sponge_absorb(resume_sponge(commitment), (const uint8_t *)w1, MLDSA_BYTES(MLDSA_W1_BITS));
    park_sponge(commitment);
}

ALWAYS_INLINE void finish_commitment(mldsa_commitment *commitment, uint8_t *challenge) {
    fast_sponge *const hash = resume_sponge(commitment);
    fast_sponge_finish(hash, SHAKE_SUFFIX);
    fast_sponge_squeeze(hash, challenge, MLDSA_CHALLENGE_BYTES);
}
