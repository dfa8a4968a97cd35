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
    zero_bytes(product, sizeof *product);
    saber_multiply_add(product, a, s);
}

REPLACEABLE void polymul(saber_poly *out, const saber_poly *a, const saber_poly *s) {
    multiply_matrix(out, a, s, 1);
}

void matvec(saber_poly out[SABER_L], const saber_poly a[SABER_L][SABER_L], const saber_poly s[SABER_L]) {
    multiply_matrix(out, (const saber_poly *)a, s, SABER_L);
}
