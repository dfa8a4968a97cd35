/* Coefficient 255 - t of a * s is coefficient 255 of a * s * x^t, so the product comes from the top down. */
#include <vexsaber/isa.h>

#include "saber/multiplier.h"

void saber_multiply_add(saber_product *product, saber_public *a, const saber_secret *s) {
    int16_t *sums = ((saber_poly *)product)->coefficients;
    vx_mine_load(s);
    for (int k = SABER_N - 1; k >= 0; k--) {
        /* This is read first, since a load would wait for the unit to leave the RAM's port. */
        const int16_t before = sums[k];
        vx_mine_dot(a);
        sums[k] = (int16_t)vx_mine_sum(before);
    }
    vx_reset_mine(); /* which leaves no secret in the unit */
}
