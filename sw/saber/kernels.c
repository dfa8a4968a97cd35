/* The defaults of the multiplier interface, and the products that `bench --kernels` measures. */
#include "saber/memory.h"

/* Unless a method says otherwise, its three forms are plain coefficients. */
REPLACEABLE void saber_prepare_secret(saber_secret *out, const saber_poly *s) {
    copy_bytes(out, s, sizeof *s);
}

REPLACEABLE void saber_prepare_public(saber_public *out, const saber_poly *a) {
    copy_bytes(out, a, sizeof *a);
}

REPLACEABLE void saber_finish(saber_poly *out, saber_product *product) {
    copy_bytes(out, product, sizeof *out);
}

REPLACEABLE void saber_multiply(saber_product *product, saber_public *a, const saber_secret *s) {
    wipe(product, sizeof *product);
    saber_multiply_add(product, a, s);
}

REPLACEABLE void polymul(saber_poly *out, const saber_poly *a, const saber_poly *s) {
    saber_secret secret;
    saber_public operand;
    saber_product product;
    saber_prepare_secret(&secret, s);
    saber_prepare_public(&operand, a);
    saber_multiply(&product, &operand, &secret);
    saber_finish(out, &product);
}

void matvec(saber_poly out[SABER_L], const saber_poly a[SABER_L][SABER_L], const saber_poly s[SABER_L]) {
    saber_secret secrets[SABER_L];
    saber_public operands[KEEPS_ROWS ? SABER_L : 1];
    saber_product product;
    for (unsigned j = 0; j < SABER_L; j++) {
        saber_prepare_secret(&secrets[j], &s[j]);
    }
    for (unsigned i = 0; i < SABER_L; i++) {
        if (KEEPS_ROWS) {
            for (unsigned j = 0; j < SABER_L; j++) {
                saber_prepare_public(&operands[j], &a[i][j]);
            }
            saber_multiply_row(&out[i], operands, secrets);
        } else {
            for (unsigned j = 0; j < SABER_L; j++) {
                saber_prepare_public(operands, &a[i][j]);
                (j == 0 ? saber_multiply : saber_multiply_add)(&product, operands, &secrets[j]);
            }
            saber_finish(&out[i], &product);
        }
    }
}
