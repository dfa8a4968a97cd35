/* vexsaber run sw/apps/examples/vector_sum.c --soc vector --beats scale_and_add */
#include <stdio.h>
#include <vexsaber/isa.h>

#define COUNT 64

/* Intrinsics name vector registers by number; the compiler does not allocate them. */
enum { X, Y };

/* y += factor * x, eight 16-bit lanes at a time. Both arrays must be word-aligned. */
__attribute__((noipa)) void scale_and_add(int16_t *y, const int16_t *x, uint32_t factor) {
    for (const int16_t *end = x + COUNT; x != end;) {
        x = vx_vldp(X, x, 16);
        vx_vld(Y, y, 0);
        vx_vmla_hx(Y, X, factor);
        y = vx_vstp(Y, y, 16);
    }
}

int main(void) {
    _Alignas(4) int16_t x[COUNT], y[COUNT];
    for (int16_t i = 0; i < COUNT; i++) {
        x[i] = i;
        y[i] = 1;
    }
    scale_and_add(y, x, 3);
    printf("1 + 3 * 63 = %d\n", y[COUNT - 1]);
    return 0;
}
