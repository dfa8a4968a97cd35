/*
 * Memory-efficient Karatsuba, two levels merged. With four limbs and y = x^limb, the nine products
 * enter the result with the weights
 *
 *   (1 - y)(1 - y^2) * {1, -y, -y^2, y^3},  (1 - y^2) * {y, -y^3},  (1 - y) * {y^2, -y^3},  y^3.
 *
 * So the sum itself is divided by each common factor in turn, as a series in y, and the products are
 * added straight into it. Four passes over the sum replace all the memory for partial products.
 */
#include "saber/stages/stages.h"

#define LIMBS 8

typedef void product_adder(half *sum, const half *a, const half *b);

/* Multiplies by (1 - y^up) and divides by (1 - y^down), for each of them that is not zero. */
ALWAYS_INLINE void rescale(half *sum, unsigned limb, unsigned up, unsigned down, unsigned down_again) {
    ROLLED for (half *column = sum; column != sum + limb; column++) {
        uint32_t c[LIMBS];
        UNROLLED for (unsigned k = 0; k < LIMBS; k++) {
            c[k] = column[k * limb];
        }
        UNROLLED for (unsigned k = LIMBS - 1; k > 0; k--) {
            c[k] -= up && k >= up ? c[k - up] : 0;
        }
        UNROLLED for (unsigned k = 1; k < LIMBS; k++) {
            c[k] += down && k >= down ? c[k - down] : 0;
        }
        UNROLLED for (unsigned k = 1; k < LIMBS; k++) {
            c[k] += down_again && k >= down_again ? c[k - down_again] : 0;
            column[k * limb] = (half)c[k];
        }
    }
}

/* The sum of the limbs in the bit set `chosen`, times `sign`. */
ALWAYS_INLINE const half *evaluate(half *restrict out, const half *restrict in, unsigned limb,
                                   unsigned chosen, int sign) {
    if (sign > 0 && __builtin_popcount(chosen) == 1) {
        return in + limb * (unsigned)__builtin_ctz(chosen);
    }
    _Pragma("GCC unroll 4") for (unsigned i = 0; i < limb; i++) {
        int32_t total = 0;
        UNROLLED for (unsigned k = 0; k < 4; k++) {
            total += chosen >> k & 1 ? in[k * limb + i] : 0;
        }
        out[i] = (half)(sign * total);
    }
    return out;
}

ALWAYS_INLINE void karatsuba_add(half *sum, const half *a, const half *b, unsigned limb, half *scratch,
                                 product_adder add) {
#define ADD(chosen, sign, power)                                                                             \
    add(sum + power * limb, evaluate(scratch, a, limb, chosen, sign),                                        \
        evaluate(scratch + limb, b, limb, chosen, 1))
    rescale(sum, limb, 0, 1, 2);
    ADD(0x1, +1, 0);
    ADD(0x2, -1, 1);
    ADD(0x4, -1, 2);
    ADD(0x8, +1, 3);
    rescale(sum, limb, 1, 0, 0);
    ADD(0x3, +1, 1);
    ADD(0xC, -1, 3);
    rescale(sum, limb, 2, 1, 0);
    ADD(0x5, +1, 2);
    ADD(0xA, -1, 3);
    rescale(sum, limb, 1, 0, 0);
    ADD(0xF, +1, 3);
}

NEVER_INLINE void karatsuba_add_64(half sum[2 * LIMB], const half a[LIMB], const half b[LIMB]) {
    half scratch[2 * LEAF] WORD_ALIGNED;
    karatsuba_add(sum, a, b, LEAF, scratch, schoolbook_add);
}

void karatsuba_add_256(half sum[2 * SABER_N], const half a[SABER_N], const half b[SABER_N]) {
    half scratch[2 * LIMB] WORD_ALIGNED;
    karatsuba_add(sum, a, b, LIMB, scratch, karatsuba_add_64);
}
