/* One product by itself can share its twiddles, and pass from the transforms to the inverse in registers. */
#include "saber/multiplier.h"

/* From kernels/saber/vector_ntt.py. */
void fused_product(saber_poly *out, const saber_poly *a, const saber_poly *s, word scratch[2 * SABER_N]);

void polymul(saber_poly *out, const saber_poly *a, const saber_poly *s) {
    word scratch[2 * SABER_N];
    fused_product(out, a, s, scratch);
}
