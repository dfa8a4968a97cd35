/* Striding Toom-4 and Karatsuba: limbs take every fourth coefficient, so no product grows in length. */
#include "saber/stages/stages.h"

typedef half leaves[KARATSUBA_POINTS][LEAF];

static void evaluate(leaves out[TOOM_POINTS], const saber_poly *in) {
    half limbs[TOOM_POINTS][LIMB] WORD_ALIGNED;
    toom_evaluate_strided(limbs, in);
    for (unsigned p = 0; p < TOOM_POINTS; p++) {
        karatsuba_evaluate_strided(out[p], limbs[p]);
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
        negacyclic_add((half *)product + at, (half *)a + at, (const half *)s + at);
    }
}

/* Interleaves seven limbs. Limb 4 + j belongs to limb j, one place up and negated where it wraps. */
ALWAYS_INLINE void interleave(half *restrict out, const half *restrict limbs, unsigned length) {
    int32_t carried[4] = {0};
    UNROLLED for (unsigned j = 0; j < 3; j++) {
        carried[j] = -limbs[(5 + j) * length - 1];
    }
    ROLLED for (unsigned i = 0; i < length; i++) {
        UNROLLED for (unsigned j = 0; j < 4; j++) {
            out[4 * i + j] = (half)(limbs[j * length + i] + carried[j]);
            carried[j] = j < 3 ? limbs[(4 + j) * length + i] : 0;
        }
    }
}

void saber_finish(saber_poly *out, saber_product *product) {
    half limbs[TOOM_POINTS][LIMB] WORD_ALIGNED;
    for (unsigned p = 0; p < TOOM_POINTS; p++) {
        karatsuba_interpolate_strided(((leaves *)product)[p]);
        interleave(limbs[p], (half *)&((leaves *)product)[p], LEAF);
    }
    toom_interpolate_strided(limbs);
    interleave((half *)out, (half *)limbs, LIMB);
}
