/* Every product of two coefficients, as a Toeplitz matrix times a vector, in blocks that fit the registers.
 */
#include "saber/stages/stages.h"

void saber_prepare_secret(saber_secret *out, const saber_poly *s) {
    negacyclic_matrix((half *)out, s);
}

void saber_multiply_add(saber_product *product, saber_public *a, const saber_secret *s) {
    for (unsigned row = 0; row < SABER_N; row += LEAF) {
        for (unsigned column = 0; column < SABER_N; column += LEAF) {
            const half *block = (const half *)s + SABER_N - LEAF + row - column;
            toeplitz_add((half *)product + row, (half *)a + column, block);
        }
    }
}
