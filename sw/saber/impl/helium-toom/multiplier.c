/* Striding Toom-4, one level of striding Karatsuba, and 21 products modulo x^32 + 1, all on vectors. */
#include "saber/multiplier.h"

#define LIMBS_WORDS (7 * 64 / 2)

/* From kernels/saber/vector_splitting.py. Interpolation destroys its input. */
void toom_split(word *limbs, const saber_poly *in);
void karatsuba_split(word *leaves, const word *limbs);
void karatsuba_join(word *limbs, word *leaves);
void toom_join(saber_poly *out, word *limbs);

static void evaluate(word *leaves, const saber_poly *in) {
    word limbs[LIMBS_WORDS];
    toom_split(limbs, in);
    karatsuba_split(leaves, limbs);
}

void saber_prepare_secret(saber_secret *out, const saber_poly *s) {
    evaluate(out->words, s);
}

void saber_prepare_public(saber_public *out, const saber_poly *a) {
    evaluate(out->words, a);
}

void saber_finish(saber_poly *out, saber_product *product) {
    word limbs[LIMBS_WORDS];
    karatsuba_join(limbs, product->words);
    toom_join(out, limbs);
}
