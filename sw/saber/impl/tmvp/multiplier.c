/* TMVP-4 over two levels of TMVP-2. Each product is split and combined by itself, which takes little memory.
 */
#include "common/secret.h"
#include "saber/stages/stages.h"

void saber_multiply_add(saber_product *product, saber_public *a, const saber_secret *s) {
    half whole[2 * SABER_N] WORD_ALIGNED;
    half matrices[TOOM_POINTS][2 * LIMB] WORD_ALIGNED, limbs[TOOM_POINTS][LIMB] WORD_ALIGNED;
    negacyclic_matrix(whole, (const saber_poly *)s);
    tmvp4_matrix(matrices, whole);
    tmvp4_vector(limbs, (half *)a);
    for (unsigned p = 0; p < TOOM_POINTS; p++) {
        half(*small_matrices)[2 * LEAF] = (void *)whole;
        half(*leaves)[LEAF] = (void *)a;
        half(*sums)[LEAF] = (void *)(small_matrices + KARATSUBA_POINTS);
        tmvp2_matrix(small_matrices, matrices[p]);
        tmvp2_vector(leaves, limbs[p]);
        zero_bytes(sums, KARATSUBA_POINTS * sizeof *sums);
        for (unsigned k = 0; k < KARATSUBA_POINTS; k++) {
            toeplitz_add(sums[k], leaves[k], small_matrices[k]);
        }
        tmvp2_combine(limbs[p], sums);
    }
    tmvp4_combine(whole, limbs);
    _Pragma("GCC unroll 8") for (unsigned i = 0; i < SABER_N; i++) {
        ((half *)product)[i] += whole[i];
    }
}
