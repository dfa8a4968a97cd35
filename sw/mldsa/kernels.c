/* Whole products, for `bench --kernels`. */
#include "common/secret.h"
#include "mldsa/poly.h"

static void transform_copies(mldsa_poly *out, const mldsa_poly *in, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        copy_bytes(&out[i], &in[i], sizeof in[i]);
        mldsa_ntt(&out[i]);
    }
}

void polymul(mldsa_poly *out, const mldsa_poly *a, const mldsa_poly *b) {
    mldsa_poly factors[2];
    transform_copies(&factors[0], a, 1);
    transform_copies(&factors[1], b, 1);
    mldsa_multiply(out, &factors[0], &factors[1]);
    mldsa_intt(out);
}

#ifdef MLDSA_LEAN
/* By rows, as in key generation and verification. */
void matvec(mldsa_poly out[MLDSA_K], const mldsa_poly a[MLDSA_K][MLDSA_L], const mldsa_poly b[MLDSA_L]) {
    mldsa_set_modulus();
    for (unsigned i = 0; i < MLDSA_K; i++) {
        word sums[MLDSA_WORDS(MLDSA_SUM_BITS)];
        zero_bytes(sums, sizeof sums);
        for (unsigned j = 0; j < MLDSA_L; j++) {
            mldsa_poly transform;
            transform_copies(&transform, &b[j], 1);
            mldsa_accumulate(sums, a[i][j].coefficients, transform.coefficients, MLDSA_N / MLDSA_SUM_GROUP);
        }
        mldsa_unpack_sums(&out[i], sums);
        mldsa_intt(&out[i]);
    }
}
#else
/* As in signing. */
void matvec(mldsa_poly out[MLDSA_K], const mldsa_poly a[MLDSA_K][MLDSA_L], const mldsa_poly b[MLDSA_L]) {
    mldsa_poly transforms[MLDSA_L];
    mldsa_set_modulus();
    transform_copies(transforms, b, MLDSA_L);
    mldsa_dot_rows(out, a, transforms);
    mldsa_intt_rows(out);
}
#endif
