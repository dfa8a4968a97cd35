/* The portable transform and products. */
#include "common/bits.h"
#include "mlkem/poly.h"
#include "mlkem/reduce.h"
#include "mlkem/zetas.h"

#define INVERSE_OF_128 3303

/* Each of the seven layers adds less than 1.1 q, so results stay within 9 q. */
REPLACEABLE void mlkem_ntt(mlkem_poly *f) {
    const int16_t *zeta = zetas + 1;
    for (unsigned length = MLKEM_N / 2; length >= 2; length /= 2) {
        for (int16_t *x = f->coefficients; x != f->coefficients + MLKEM_N; x += length, zeta++) {
            for (const int16_t *end = x + length; x != end; x++) {
                const int32_t product = mlkem_reduce(x[length] * *zeta);
                x[length] = (int16_t)(*x - product);
                *x = (int16_t)(*x + product);
            }
        }
    }
}

REPLACEABLE void mlkem_intt(mlkem_poly *f) {
    const int16_t *zeta = zetas + MLKEM_N / 2 - 1;
    for (unsigned length = 2; length < MLKEM_N; length *= 2) {
        for (int16_t *x = f->coefficients; x != f->coefficients + MLKEM_N; x += length, zeta--) {
            for (const int16_t *end = x + length; x != end; x++) {
                const int32_t sum = *x + x[length], difference = x[length] - *x;
                *x = (int16_t)mlkem_reduce(sum);
                x[length] = (int16_t)mlkem_reduce(difference * *zeta);
            }
        }
    }
    for (unsigned i = 0; i < MLKEM_N; i++) {
        f->coefficients[i] = (int16_t)mlkem_reduce(f->coefficients[i] * INVERSE_OF_128);
    }
}

/* Neighbouring pairs have the roots zeta and -zeta of the last layer. */
REPLACEABLE void mlkem_prepare(mlkem_prepared *restrict out, const mlkem_poly *restrict b) {
    for (unsigned i = 0; i < MLKEM_N; i += 4) {
        const int32_t zeta = zetas[MLKEM_N / 4 + i / 4];
        UNROLLED for (unsigned j = 0; j < 4; j++) {
            const int16_t value = b->coefficients[i + j];
            out->plain.coefficients[i + j] = value;
            out->twisted.coefficients[i + j] =
                j % 2 ? (int16_t)mlkem_reduce(value * (j < 2 ? zeta : -zeta)) : value;
        }
    }
}

/* A sum has 2 k terms within 4095 * 2^15, so it is below 2^30. */
REPLACEABLE void mlkem_dot(mlkem_poly *out, const mlkem_poly a[MLKEM_K], const mlkem_prepared b[MLKEM_K]) {
    for (unsigned i = 0; i < MLKEM_N; i += 2) {
        int32_t even = 0, odd = 0;
        UNROLLED for (unsigned j = 0; j < MLKEM_K; j++) {
            const int16_t *x = a[j].coefficients + i, *y = b[j].plain.coefficients + i;
            even += x[0] * y[0] + x[1] * b[j].twisted.coefficients[i + 1];
            odd += x[0] * y[1] + x[1] * y[0];
        }
        out->coefficients[i] = (int16_t)mlkem_reduce(even);
        out->coefficients[i + 1] = (int16_t)mlkem_reduce(odd);
    }
}

/* Eight fields fill three words, and have two roots, each with both signs. A sum stays below 2^26. */
REPLACEABLE void mlkem_multiply_add(mlkem_poly *restrict sum, const mlkem_poly *restrict a,
                                    const word *restrict packed_12) {
    const int16_t *zeta = zetas + MLKEM_N / 4, *x = a->coefficients;
    int16_t *total = sum->coefficients;
    ROLLED for (; zeta != zetas + MLKEM_N / 2; zeta += 2, x += 8, total += 8, packed_12 += 3) {
        UNROLLED for (unsigned i = 0; i < 8; i += 2) {
            const int32_t y0 = (int32_t)unsigned_field(packed_12, i, 12);
            const int32_t y1 = (int32_t)unsigned_field(packed_12, i + 1, 12);
            const int32_t square = mlkem_reduce(x[i + 1] * y1) * zeta[i / 4];
            total[i] = (int16_t)mlkem_reduce(total[i] + x[i] * y0 + (i % 4 ? -square : square));
            total[i + 1] = (int16_t)mlkem_reduce(total[i + 1] + x[i] * y1 + x[i + 1] * y0);
        }
    }
}
