/* Toom-4, two levels of Karatsuba, and 63 schoolbook products. Sums are interpolated once, at the end. */
#include "saber/stages/stages.h"

typedef half leaves[KARATSUBA_POINTS][LEAF];
typedef half leaf_products[KARATSUBA_POINTS][2 * LEAF];

static void evaluate(leaves out[TOOM_POINTS], const saber_poly *in) {
    half limbs[TOOM_POINTS][LIMB] WORD_ALIGNED;
    toom_evaluate(limbs, in);
    for (unsigned p = 0; p < TOOM_POINTS; p++) {
        karatsuba_evaluate(out[p], limbs[p]);
    }
}

void saber_prepare_secret(saber_secret *out, const saber_poly *s) {
    evaluate((leaves *)out, s);
}

void saber_prepare_public(saber_public *out, const saber_poly *a) {
    evaluate((leaves *)out, a);
}

void saber_multiply_add(saber_product *product, saber_public *a, const saber_secret *s) {
    for (unsigned at = 0; at < TOOM_POINTS * KARATSUBA_POINTS * LEAF; at += LEAF) {
        schoolbook_add((half *)product + 2 * at, (half *)a + at, (const half *)s + at);
    }
}

void saber_finish(saber_poly *out, saber_product *product) {
    half limbs[TOOM_POINTS][2 * LIMB] WORD_ALIGNED;
    for (unsigned p = 0; p < TOOM_POINTS; p++) {
        karatsuba_interpolate(limbs[p], ((leaf_products *)product)[p]);
    }
    toom_interpolate(out, limbs);
}
