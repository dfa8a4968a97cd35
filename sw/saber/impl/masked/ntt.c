/*
 * product.h by the NTT. Both operands are low + 2^7 high, with digits within 64 and 32. The product of two
 * high digits vanishes modulo 2^13, and the other two sums are within 2^22, so the transform has them
 * exactly.
 */
#include "masking/planes.h"
#include "saber/impl/masked/product.h"

#define LOW_BITS 7

ALWAYS_INLINE int32_t sign_extended(int32_t x, unsigned bits) {
    return (int32_t)((uint32_t)x << (32 - bits)) >> (32 - bits);
}

static void transform_digits(public_term *out, const saber_poly *in) {
    saber_poly low, high;
    _Pragma("GCC unroll 8") for (unsigned i = 0; i < SABER_N; i++) {
        const int32_t x = in->coefficients[i], digit = sign_extended(x, LOW_BITS);
        low.coefficients[i] = (int16_t)digit;
        high.coefficients[i] = (int16_t)(sign_extended(x - digit, SABER_EQ) >> LOW_BITS);
    }
    saber_prepare_secret(&out->low, &low);
    saber_prepare_secret(&out->high, &high);
}

void prepare_share(prepared_share *out, const saber_poly share[SABER_L]) {
    for (unsigned j = 0; j < SABER_L; j++) {
        transform_digits(&out->terms[j], &share[j]);
    }
}

void load_term_13(public_term *out, const word *packed_13) {
    saber_poly a;
    saber_unpack_residues(&a, packed_13);
    transform_digits(out, &a);
}

void load_term_10(public_term *out, const word *packed_10) {
    saber_poly a;
    saber_unpack_10(&a, packed_10);
    transform_digits(out, &a);
}

void multiply_share(saber_poly *out, const public_term row[SABER_L], const prepared_share *share,
                    unsigned bits) {
    (void)bits;
    saber_product sums[2];
    saber_poly high;
    saber_multiply_digits(sums, row, share);
    saber_finish(out, &sums[0]);
    saber_finish(&high, &sums[1]);
    mask_accumulate(out, &high, 1 << LOW_BITS);
}
