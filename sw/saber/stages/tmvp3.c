/* TMVP-3: five products of a third the size, in place of nine. */
#include "saber/stages/stages.h"

#define POINTS 5

void tmvp3(half out[3 * LEAF], const half matrix[6 * LEAF], const half vector[3 * LEAF]) {
    half matrices[POINTS][2 * LEAF] WORD_ALIGNED, vectors[POINTS][LEAF] WORD_ALIGNED;
    half products[POINTS][LEAF] WORD_ALIGNED = {{0}};
    tmvp3_matrix(matrices, matrix);
    tmvp3_vector(vectors, vector);
    for (unsigned p = 0; p < POINTS; p++) {
        toeplitz_add(products[p], vectors[p], matrices[p]);
    }
    tmvp3_combine(out, products);
}
