/* The portable transform and products. */
#include "common/bits.h"
#include "mldsa/poly.h"
#include "mldsa/rounding.h"
#include "mldsa/zetas.h"

#define LAST_FACTOR 41978 /* 2^64 / 256 modulo q */

/* Montgomery's reduction: x / 2^32 modulo q, within |x| / 2^32 + q/2. */
ALWAYS_INLINE int32_t reduce(int64_t x) {
    return (int32_t)(x >> 32) - high_product((int32_t)((uint32_t)x * MLDSA_Q_INVERSE), MLDSA_Q);
}

REPLACEABLE void mldsa_ntt(mldsa_poly *f) {
    const int32_t *zeta = zetas + 1;
    for (unsigned length = MLDSA_N / 2; length >= 1; length /= 2) {
        for (int32_t *x = f->coefficients; x != f->coefficients + MLDSA_N; x += length, zeta++) {
            for (const int32_t *end = x + length; x != end; x++) {
                const int32_t product = reduce((int64_t)x[length] * *zeta);
                x[length] = *x - product;
                *x += product;
            }
        }
    }
}

/* Scaling first brings each coefficient within 0.51 q, and 256 of those fit a word. */
REPLACEABLE void mldsa_intt(mldsa_poly *f) {
    for (unsigned i = 0; i < MLDSA_N; i++) {
        f->coefficients[i] = reduce((int64_t)f->coefficients[i] * LAST_FACTOR);
    }
    const int32_t *zeta = zetas + MLDSA_N - 1;
    for (unsigned length = 1; length < MLDSA_N; length *= 2) {
        for (int32_t *x = f->coefficients; x != f->coefficients + MLDSA_N; x += length, zeta--) {
            for (const int32_t *end = x + length; x != end; x++) {
                const int32_t sum = *x + x[length], difference = x[length] - *x;
                *x = length == MLDSA_N / 2 ? reduce((int64_t)sum * zetas[0]) : sum;
                x[length] = reduce((int64_t)difference * *zeta);
            }
        }
    }
}

REPLACEABLE void mldsa_multiply(mldsa_poly *restrict out, const mldsa_poly *a, const mldsa_poly *b) {
    _Pragma("GCC unroll 4") for (unsigned i = 0; i < MLDSA_N; i++) {
        out->coefficients[i] = reduce((int64_t)a->coefficients[i] * b->coefficients[i]);
    }
}

REPLACEABLE void mldsa_dot(mldsa_poly *restrict out, const mldsa_poly a[MLDSA_L],
                           const mldsa_poly b[MLDSA_L]) {
    for (unsigned i = 0; i < MLDSA_N; i++) {
        int64_t sum = 0;
        UNROLLED for (unsigned j = 0; j < MLDSA_L; j++) {
            sum += (int64_t)a[j].coefficients[i] * b[j].coefficients[i];
        }
        out->coefficients[i] = reduce(sum);
    }
}

ALWAYS_INLINE int32_t plus_product(int32_t sum, int32_t a, int32_t b) {
    return nearly_centred(sum + reduce((int64_t)a * b));
}

REPLACEABLE void mldsa_accumulate(word *sums, const int32_t *a, const int32_t *b, size_t groups) {
    enum { GROUP_WORDS = MLDSA_SUM_GROUP * MLDSA_SUM_BITS / 32 };
    ROLLED for (; groups > 0; groups--, sums += GROUP_WORDS, a += MLDSA_SUM_GROUP, b += MLDSA_SUM_GROUP) {
        uint32_t pending = 0, packed[GROUP_WORDS];
        UNROLLED for (unsigned i = 0; i < MLDSA_SUM_GROUP; i++) {
            const int32_t sum = plus_product(signed_field(sums, i, MLDSA_SUM_BITS), a[i], b[i]);
            put_field(packed, &pending, i, MLDSA_SUM_BITS, (uint32_t)sum);
        }
        UNROLLED for (unsigned i = 0; i < GROUP_WORDS; i++) {
            sums[i] = packed[i];
        }
    }
}
