/*
 * ML-DSA's kernels, all replaceable. A coefficient is any representative modulo q within the stated
 * bound. Transforms are in the order of FIPS 204.
 */
#ifndef MLDSA_POLY_H
#define MLDSA_POLY_H

#include "common/compiler.h"
#include "mldsa/params.h"

typedef struct {
    int32_t coefficients[MLDSA_N];
} __attribute__((may_alias)) mldsa_poly;

/* From within q to within 10 q. */
void mldsa_ntt(mldsa_poly *f);
/*
 * From within 5 q to within 7/8 q, times 2^32 to undo a product's division. A result that is
 * truly within q/8 has no other representative in that range, so it comes out exact.
 */
void mldsa_intt(mldsa_poly *f);

/* Products of transforms, over 2^32. One is within 3/4 q. In a sum a is in [0, q), and l terms are within 4
 * q. */
void mldsa_multiply(mldsa_poly *out, const mldsa_poly *a, const mldsa_poly *b);
void mldsa_dot(mldsa_poly *out, const mldsa_poly a[MLDSA_L], const mldsa_poly b[MLDSA_L]);

void mldsa_add(mldsa_poly *f, const mldsa_poly *addend);
void mldsa_subtract(mldsa_poly *f, const mldsa_poly *subtrahend);

/* 1 if any coefficient is at least `bound` in magnitude, and else 0. */
uint32_t mldsa_exceeds(const mldsa_poly *f, int32_t bound);

/* Algorithm 36. w is within q and becomes its low part; the high part is packed. */
void mldsa_decompose(word *packed_w1, mldsa_poly *w);
/* Algorithm 35. t is within q. The low d bits of each t0 are its field, ready to pack. */
void mldsa_power2round(word *packed_t1, uint16_t t0[MLDSA_N], const mldsa_poly *t);
void mldsa_pack_t0(word *packed, const uint16_t t0[MLDSA_N]);
/* Algorithm 39, from the high part of w and the low part of w - c s2 + c t0. Returns how many bits are set.
 */
uint32_t mldsa_make_hints(word *bits, const mldsa_poly *low, const word *packed_w1);

/* Appends the 23-bit fields of a SHAKE128 block that are below q, and returns the new end. */
#define MLDSA_BLOCK_FIELDS 56
int32_t *mldsa_reject(int32_t *out, const word *block);

void mldsa_pack_small(word *packed, const mldsa_poly *s);
void mldsa_pack_z(word *packed, const mldsa_poly *z);
void mldsa_unpack_small(mldsa_poly *out, const word *packed);
void mldsa_unpack_z(mldsa_poly *out, const word *packed);
void mldsa_unpack_t0(mldsa_poly *out, const word *packed);
/* Times 2^d. */
void mldsa_unpack_t1(mldsa_poly *out, const word *packed);

/* For `bench --kernels`. As in ML-DSA, the matrix is given as transforms in [0, q). */
void polymul(mldsa_poly *out, const mldsa_poly *a, const mldsa_poly *b);
void matvec(mldsa_poly out[MLDSA_K], const mldsa_poly a[MLDSA_K][MLDSA_L], const mldsa_poly b[MLDSA_L]);

#endif
