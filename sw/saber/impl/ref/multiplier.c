/* The definition of the product, in plain C. Sums wrap modulo 2^16, a multiple of q. */
#include "saber/multiplier.h"

void saber_multiply_add(saber_product *product, saber_public *a, const saber_secret *s) {
    const saber_poly *large = (const saber_poly *)a, *small = (const saber_poly *)s;
    saber_poly *sums = (saber_poly *)product;
    for (unsigned k = 0; k < SABER_N; k++) {
        int32_t sum = sums->coefficients[k];
        for (unsigned i = 0; i <= k; i++) {
            sum += large->coefficients[i] * small->coefficients[k - i];
        }
        for (unsigned i = k + 1; i < SABER_N; i++) { /* x^256 = -1 */
            sum -= large->coefficients[i] * small->coefficients[SABER_N + k - i];
        }
        sums->coefficients[k] = (int16_t)sum;
    }
}
