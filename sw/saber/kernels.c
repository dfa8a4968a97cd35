/* The products that `bench --kernels` measures, through the same interface as the scheme's. */
#include "saber/multiplier.h"

REPLACEABLE void polymul(saber_poly *out, const saber_poly *a, const saber_poly *s) {
    saber_secret secret;
    saber_public operand;
    saber_product product;
    saber_prepare_secret(&secret, s);
    saber_prepare_public(&operand, a);
    saber_multiply(&product, &operand, &secret);
    saber_finish(out, &product);
}

REPLACEABLE void matvec(saber_poly out[SABER_L], const saber_poly a[SABER_L][SABER_L],
                        const saber_poly s[SABER_L]) {
    saber_secret secrets[SABER_L];
    saber_public operand;
    saber_product product;
    for (unsigned j = 0; j < SABER_L; j++) {
        saber_prepare_secret(&secrets[j], &s[j]);
    }
    for (unsigned i = 0; i < SABER_L; i++) {
        for (unsigned j = 0; j < SABER_L; j++) {
            saber_prepare_public(&operand, &a[i][j]);
            (j == 0 ? saber_multiply : saber_multiply_add)(&product, &operand, &secrets[j]);
        }
        saber_finish(&out[i], &product);
    }
}
