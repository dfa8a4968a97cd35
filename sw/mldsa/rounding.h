/* Reducing and decomposing one coefficient, for the portable kernels. */
#ifndef MLDSA_ROUNDING_H
#define MLDSA_ROUNDING_H

#include "common/secret.h"
#include "mldsa/params.h"

ALWAYS_INLINE int32_t raised_if_negative(int32_t x) {
    return x + ((int32_t)value_barrier((uint32_t)(x >> 31)) & MLDSA_Q);
}

/* From within 2^30 to within 5/8 q, as q = 2^23 - 8191. */
ALWAYS_INLINE int32_t nearly_centred(int32_t x) {
    return x - ((x + (1 << 22)) >> 23) * MLDSA_Q;
}

/*
 * With t = w + gamma2 in [0, q), the high part is (t - 1) / (2 gamma2), or 0 for t = 0. A reciprocal
 * that is rounded down gives just that: only exact multiples lose one.
 */
ALWAYS_INLINE int32_t split_high(int32_t *w) {
    const int32_t t = raised_if_negative(raised_if_negative(*w + MLDSA_GAMMA2 - MLDSA_Q));
    const int32_t high = high_product(t, (1ll << 48) / (2 * MLDSA_GAMMA2)) >> 16;
    *w = t - MLDSA_GAMMA2 - high * (2 * MLDSA_GAMMA2);
    return high;
}

/*
 * With m = MLDSA_W1_VALUES, the integer nearest to m w / q, for a w within q. As q = 2 gamma2 m + 1, this is
 * the high part modulo m. No m w / q is within 1 / (2 q) of a half, and the reciprocal errs by less.
 */
ALWAYS_INLINE int32_t nearest_step(int32_t w) {
    const int32_t reciprocal = (((int64_t)MLDSA_W1_VALUES << 48) + MLDSA_Q / 2) / MLDSA_Q;
    return (high_product(w, reciprocal) + (1 << 15)) >> 16;
}

/* m w modulo q, centred. That is m times the low part, less the high part. */
ALWAYS_INLINE int32_t scaled_low(int32_t w) {
    return w * MLDSA_W1_VALUES - nearest_step(w) * MLDSA_Q;
}

#endif
