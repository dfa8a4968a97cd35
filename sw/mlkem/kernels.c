/* What `bench --kernels` measures: the scheme's own passes and products, with plain polynomials at the ends.
 */
#include "mlkem/memory.h"

void matvec(mlkem_poly out[MLKEM_K], const mlkem_poly a[MLKEM_K][MLKEM_K], const mlkem_poly b[MLKEM_K]) {
    mlkem_vector vector;
    set_up_stages();
    for (unsigned i = 0; i < MLKEM_K; i++) {
        transform_plainly(&vector, i, &b[i], &out[i]);
    }
    for (unsigned i = 0; i < MLKEM_K; i++) {
        mlkem_poly sum[MLKEM_IS_FUSED];
        multiply_plainly(&out[i], a[i], &vector, sum);
    }
}

#if MLKEM_IS_FUSED
/* Where kernels are fused, these two stand for mlkem_ntt and mlkem_intt, which the scheme then never runs. */
void mlkem_fused_ntt(mlkem_poly *transform, const mlkem_poly *f) {
    mlkem_set_modulus();
    mlkem_ntt_columns_plain(transform, f);
    mlkem_ntt_rows(transform);
}

void mlkem_fused_intt(mlkem_poly *out, mlkem_poly *sum) {
    mlkem_set_modulus();
    mlkem_intt_rows(sum);
    mlkem_intt_columns_plain(out, sum);
}
#endif
