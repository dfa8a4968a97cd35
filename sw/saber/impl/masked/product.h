/*
 * Sums of products of public polynomials and shares. A share is no small operand, so multiplier.h does not
 * take it as it is. Each backend cuts the operands into digits that it does take.
 */
#ifndef SABER_MASKED_PRODUCT_H
#define SABER_MASKED_PRODUCT_H

#include "saber/steps.h"

#ifdef SABER_TOEPLITZ
#define DIGITS(bits) (((bits) + 3) / 4)
typedef struct {
    word digits[DIGITS(SABER_EQ)][SABER_NIBBLE_WORDS];
} public_term;
typedef const saber_poly *prepared_share;
#else
typedef struct {
    saber_secret low, high;
} public_term;
typedef struct {
    public_term terms[SABER_L];
} prepared_share;
#endif

void load_term_13(public_term *out, const word *packed_13);
void load_term_10(public_term *out, const word *packed_10);

/* The share must stay as it is. */
void prepare_share(prepared_share *out, const saber_poly share[SABER_L]);

/* Right in its low `bits` bits. It leaves nothing in a unit. */
void multiply_share(saber_poly *out, const public_term row[SABER_L], const prepared_share *share,
                    unsigned bits);

/* For the NTT: the sums of the products of the low digits, and of those of one low and one high digit. */
void saber_multiply_digits(saber_product out[2], const public_term row[SABER_L], const prepared_share *share);

#endif
