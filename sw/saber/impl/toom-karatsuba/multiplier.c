/* Toom-4 over two levels of in-place Karatsuba. */
#include "saber/stages/stages.h"

void saber_prepare_secret(saber_secret *out, const saber_poly *s) {
    toom_evaluate((half(*)[LIMB])out, s);
}

void saber_prepare_public(saber_public *out, const saber_poly *a) {
    toom_evaluate((half(*)[LIMB])out, a);
}

void saber_multiply_add(saber_product *product, saber_public *a, const saber_secret *s) {
    for (unsigned at = 0; at < TOOM_POINTS * LIMB; at += LIMB) {
        karatsuba_add_64((half *)product + 2 * at, (half *)a + at, (const half *)s + at);
    }
}

void saber_finish(saber_poly *out, saber_product *product) {
    toom_interpolate(out, (half(*)[2 * LIMB]) product);
}
