/* Two coefficients at a time, with the `packed` group. */
#include <vexsaber/isa.h>

#include "mlkem/poly.h"
#include "mlkem/reduce.h"

#define PAIR(poly) (((word *)(poly))[i])

void mlkem_dot(mlkem_poly *restrict out, const mlkem_poly a[MLKEM_K], const mlkem_prepared b[MLKEM_K]) {
    _Pragma("GCC unroll 2") for (unsigned i = 0; i < MLKEM_N / 2; i++) {
        uint32_t even = 0, odd = 0;
        UNROLLED for (unsigned j = 0; j < MLKEM_K; j++) {
            even = vx_mac2(PAIR(&a[j]), PAIR(&b[j].twisted), even);
            odd = vx_mac2x(PAIR(&a[j]), PAIR(&b[j].plain), odd);
        }
        PAIR(out) = vx_pack((uint32_t)mlkem_reduce((int32_t)even), (uint32_t)mlkem_reduce((int32_t)odd));
    }
}

void mlkem_add(mlkem_poly *restrict f, const mlkem_poly *restrict addend) {
    _Pragma("GCC unroll 8") for (unsigned i = 0; i < MLKEM_N / 2; i++) {
        PAIR(f) = vx_add16(PAIR(f), PAIR(addend));
    }
}
