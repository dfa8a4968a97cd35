/*
 * Transforms and products in short steps, so that an entry of the matrix can be gathered beside each. These
 * kernels have no portable forms, and touch no CSR. A generator gives all of them or none.
 */
#ifndef MLDSA_PASSES_H
#define MLDSA_PASSES_H

#include "mldsa/poly.h"

/* One of the first two, and then the other two, are mldsa_ntt_small or mldsa_ntt_z at any alignment. */
void mldsa_ntt_outer_small(mldsa_poly *out, const uint8_t *packed);
void mldsa_ntt_outer_z(mldsa_poly *out, const uint8_t *packed);
void mldsa_ntt_middle(mldsa_poly *f);
void mldsa_ntt_inner(mldsa_poly *f);

/*
 * mldsa_dot for two rows, which share each load of b. A call takes MLDSA_DOT_COEFFICIENTS places of each
 * polynomial, from those that its arguments point at. The generator states that number.
 */
void mldsa_dot_pair(int32_t *out, const int32_t *a, const int32_t *b);

/* In this order, they are mldsa_intt. Two polynomials share the twiddles of the first two. */
void mldsa_intt_inner(mldsa_poly pair[2]);
void mldsa_intt_middle(mldsa_poly pair[2]);
void mldsa_intt_outer(mldsa_poly *f);

#endif
