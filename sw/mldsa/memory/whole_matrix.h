/*
 * Signing and the commitment, for fast.h and gathered.h. The whole matrix is kept for all attempts, and the
 * mask until its attempt ends. The commitment is hashed in one piece. The strategy gives
 * transform_masks(out, packed, sampler), which does the work of mldsa_ntt_mask.
 *
 *   signing                        multiply_mask  split_row      the response
 *     sampler, mask                live           live           live, and the mask becomes z
 *     mask_transform               live           -              -
 *     w                            written        live           live, if `parts` points into it
 *     parts                        -              written        live
 *     products                     -              -              live
 */

typedef mldsa_matrix mldsa_sign_matrix;

typedef struct {
    mldsa_matrix_sampler sampler;
    word mask[MLDSA_L][MLDSA_WORDS(MLDSA_Z_BITS)];
    mldsa_poly w[MLDSA_K];
    union {
        mldsa_poly mask_transform[MLDSA_L];
        struct {
            mldsa_parts parts[MLDSA_K];
            mldsa_product products[2];
        };
    };
} mldsa_sign_memory;

ALWAYS_INLINE void begin_signing(mldsa_sign_memory *m, mldsa_sign_matrix *matrix, mldsa_matrix_seed *rho) {
    mldsa_begin_matrix(&m->sampler, matrix, rho);
}

ALWAYS_INLINE void sample_ahead_to_sign(mldsa_sign_memory *m) {
    mldsa_sample_ahead(&m->sampler);
}

ALWAYS_INLINE void multiply_mask(mldsa_sign_memory *m, mldsa_matrix_seed *rho, mldsa_secret_seed *seed,
                                 unsigned kappa) {
    (void)rho;
    for (unsigned j = 0; j < MLDSA_L; j++) {
        mldsa_sample_mask(m->mask[j], seed, kappa + j);
    }
    transform_masks(m->mask_transform, (const word *)m->mask, &m->sampler);
    mldsa_await_rows(&m->sampler, MLDSA_K);
    mldsa_dot_rows(m->w, (const mldsa_poly(*)[MLDSA_L])m->sampler.matrix->entries, m->mask_transform);
    mldsa_intt_rows(m->w);
}

ALWAYS_INLINE mldsa_poly *mask_product(mldsa_sign_memory *m, unsigned i) {
    return &m->w[i];
}

ALWAYS_INLINE word *mask_polynomial(mldsa_sign_memory *m, mldsa_secret_seed *seed, unsigned kappa,
                                    unsigned j) {
    (void)seed, (void)kappa;
    return m->mask[j];
}

ALWAYS_INLINE const word *accepted_response(mldsa_sign_memory *m, const mldsa_challenge *c,
                                            const mldsa_signing_key *key, mldsa_secret_seed *seed,
                                            unsigned kappa, unsigned j) {
    (void)c, (void)key;
    return mask_polynomial(m, seed, kappa, j);
}

typedef struct {
    uint8_t mu[MLDSA_HASH_BYTES];
    word w1[MLDSA_K][MLDSA_WORDS(MLDSA_W1_BITS)];
} mldsa_commitment;

ALWAYS_INLINE void begin_commitment(mldsa_commitment *commitment, const uint8_t *mu) {
    copy_bytes(commitment->mu, mu, MLDSA_HASH_BYTES);
}

ALWAYS_INLINE word *place_for_w1(mldsa_commitment *commitment, word *spare, unsigned i) {
    (void)spare;
    return commitment->w1[i];
}

ALWAYS_INLINE void commit_row(mldsa_commitment *commitment, const word *w1) {
    (void)commitment, (void)w1;
}

ALWAYS_INLINE void finish_commitment(mldsa_commitment *commitment, uint8_t *challenge) {
    fast_shake256(challenge, MLDSA_CHALLENGE_BYTES, (const uint8_t *)commitment, sizeof *commitment);
}
