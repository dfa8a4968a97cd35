/* TMVP-4 over two levels of TMVP-2 with block recombination: a secret is split once, and a sum combined once.
 */
#include "saber/stages/stages.h"

typedef half leaves[KARATSUBA_POINTS][LEAF];
typedef half leaf_matrices[KARATSUBA_POINTS][2 * LEAF];

void saber_prepare_secret(saber_secret *out, const saber_poly *s) {
    half matrices[TOOM_POINTS][2 * LIMB] WORD_ALIGNED;
    negacyclic_matrix((half *)out, s);
    tmvp4_matrix(matrices, (half *)out);
    for (unsigned p = 0; p < TOOM_POINTS; p++) {
        tmvp2_matrix(((leaf_matrices *)out)[p], matrices[p]);
    }
}

void saber_prepare_public(saber_public *out, const saber_poly *a) {
    half limbs[TOOM_POINTS][LIMB] WORD_ALIGNED;
    tmvp4_vector(limbs, (const half *)a);
    for (unsigned p = 0; p < TOOM_POINTS; p++) {
        tmvp2_vector(((leaves *)out)[p], limbs[p]);
    }
}

void saber_multiply_add(saber_product *product, saber_public *a, const saber_secret *s) {
    for (unsigned at = 0; at < TOOM_POINTS * KARATSUBA_POINTS * LEAF; at += LEAF) {
        toeplitz_add((half *)product + at, (half *)a + at, (const half *)s + 2 * at);
    }
}

void saber_finish(saber_poly *out, saber_product *product) {
    half limbs[TOOM_POINTS][LIMB] WORD_ALIGNED;
    for (unsigned p = 0; p < TOOM_POINTS; p++) {
        tmvp2_combine(limbs[p], ((leaves *)product)[p]);
    }
    tmvp4_combine((half *)out, limbs);
}
