/*
 * The kernels on either side of a 16-bit product with the challenge, all replaceable. Only
 * challenge/halfwords.h calls them. The challenge has at most 60 terms, each 1 or -1, so the product of an
 * operand within 512 is exact.
 */
#ifndef MLDSA_HALFWORDS_H
#define MLDSA_HALFWORDS_H

#include "mldsa/poly.h"

typedef struct {
    int16_t coefficients[MLDSA_N];
} WORD_ALIGNED __attribute__((may_alias)) mldsa_halfwords;

/* The challenge, from 256 signed bytes to signed nibbles. */
void mldsa_pack_challenge(word *nibbles, const word *bytes);

/* Operands, from packed polynomials at any alignment. -t0 = 2^7 high + low, and t1 is centred on 0. */
#define MLDSA_T0_LOW_BITS 7
#define MLDSA_T1_CENTRE 512
void mldsa_operand_small(mldsa_halfwords *out, const uint8_t *packed);
void mldsa_operand_t0_low(mldsa_halfwords *out, const uint8_t *packed);
void mldsa_operand_t0_high(mldsa_halfwords *out, const uint8_t *packed);
void mldsa_operand_t1(mldsa_halfwords *out, const uint8_t *packed);

/* The high parts of algorithm 36, of a w within 15/16 q. */
void mldsa_high_bits(word *packed_w1, const mldsa_poly *w);

/* w within 7/8 q, as signed fields. */
#define MLDSA_ROW_BITS 24
void mldsa_pack_row(word *packed, const mldsa_poly *w);

/*
 * Writes the scaled_low of rounding.h for each coefficient of w - c s2, as signed fields. Returns 1 if any
 * low part reaches gamma2 - beta in magnitude, and else 0. After a 1, the fields may be anything.
 */
uint32_t mldsa_lower_row(word *lows, const mldsa_poly *w, const mldsa_halfwords *product);
/* The same in place, of a w from mldsa_pack_row. */
uint32_t mldsa_lower_packed_row(word *row, const mldsa_halfwords *product);

/* z = y + c s1, which may be in place. Returns 1 if z reaches gamma1 - beta in magnitude, and else 0. */
uint32_t mldsa_shift_mask(word *packed_z, const word *packed_y, const mldsa_halfwords *product);

/*
 * Algorithm 39, from those fields and from c times the low and the high half of -t0, which it destroys.
 * `bits` may be `lows`. Returns how many bits are set, or more than omega if c t0 reaches gamma2.
 */
uint32_t mldsa_hint_row(word *bits, const word *lows, mldsa_halfwords products[2]);

/*
 * Subtracts 2^d c t1 from w, which is within 7/8 q before and after. c t1 is the product with the centred t1,
 * plus MLDSA_T1_CENTRE times the 256 signed bytes of `offsets`.
 */
void mldsa_subtract_c_t1(mldsa_poly *w, const mldsa_halfwords *product, const word *offsets);

#endif
