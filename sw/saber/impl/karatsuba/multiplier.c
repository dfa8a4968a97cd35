/* Four levels of in-place Karatsuba, into a sum of 512 coefficients that is reduced at the end. */
#include "saber/stages/stages.h"

void saber_multiply_add(saber_product *product, saber_public *a, const saber_secret *s) {
    karatsuba_add_256((half *)product, (half *)a, (const half *)s);
}

void saber_finish(saber_poly *restrict out, saber_product *restrict product) {
    const half *sum = (half *)product;
    _Pragma("GCC unroll 8") for (unsigned i = 0; i < SABER_N; i++) {
        out->coefficients[i] = (int16_t)(sum[i] - sum[SABER_N + i]);
    }
}
