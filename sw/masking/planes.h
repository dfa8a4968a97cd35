/*
 * From arithmetic shares to Boolean ones. A KEM needs only one bit of each sum of two shares, the top one.
 *
 * A coefficient x modulo q is first scaled to the 16-bit fraction 2^16 x / q, share by share. The top bit of
 * the sum then says in which half of the circle x lies, and a public offset turns that circle. Decryption is
 * one such test. A comparison is two: that x is above the lower end of what rounds to the ciphertext's
 * coefficient, and below the upper end. So the re-encryption is never compressed.
 */
#ifndef MASKING_PLANES_H
#define MASKING_PLANES_H

#include "masking/masking.h"

#define MASK_HALF_TURN 0x8000

typedef struct {
    int16_t coefficients[MASK_N];
} WORD_ALIGNED __attribute__((may_alias)) mask_poly;

/* Times whole + part / 2^15, rounded down, modulo 2^16. */
typedef struct {
    int32_t whole, part;
} mask_factor;

/* These three have a portable form in portable.c. sum += term * factor, modulo 2^16. */
void mask_accumulate(void *sum, const void *term, int32_t factor);

/* out = in * factor + addend, which may be in place. */
void mask_scale(void *out, const void *in, mask_factor factor, int32_t addend);

/* Bit p of share[16 k + l] * factor + offsets[16 k + l] becomes bit k of halfword l, p rows from `planes`. */
void mask_slice(word *planes, const void *share, const mask_poly *offsets, mask_factor factor);

/* Within a SHARE_WISE function: polynomial i of its share, for `sums` tests with an offset each. */
void mask_enter(masking *m, unsigned share, unsigned i, const void *poly, mask_factor factor,
                const mask_poly *offsets, unsigned sums);

/* The top bits of polynomial 0, from the sum of so many top planes. */
void mask_decide_message(masking *m, mask_shares message, unsigned planes);

/* Within a SHARE_WISE function, after mask_enter: turns polynomial i by a half where the message had a 1. */
void mask_add_message(masking *m, unsigned share, unsigned i);

/* Replaces `key` with `fallback` unless the top bits of both sums are 1 throughout. Nothing tells which. */
void mask_keep_if_all_set(masking *m, mask_shares key, mask_shares fallback, unsigned planes);

/* Each half of the 16 rows holds a square of bits, which this mirrors. */
ALWAYS_INLINE void transpose_squares(uint32_t rows[MASK_PLANES]) {
    UNROLLED for (unsigned half = MASK_PLANES / 2; half > 0; half /= 2) {
        const uint32_t low_bits = UINT32_MAX / ((1u << half) + 1);
        UNROLLED for (unsigned top = 0; top < MASK_PLANES; top++) {
            if (!(top & half)) {
                const uint32_t moving = (rows[top] >> half ^ rows[top + half]) & low_bits;
                rows[top] ^= moving << half;
                rows[top + half] ^= moving;
            }
        }
    }
}

#endif
