/* The challenge's products on the Toeplitz unit. challenge/halfwords.h describes the functions. */
#include <vexsaber/isa.h>

#define MULTIPLIES_IN_BACKGROUND true

typedef struct {
    mldsa_halfwords poly;
} multiplier_operand;

ALWAYS_INLINE void multiplier_load(const word *nibbles) {
    vx_tsmall(nibbles);
}

ALWAYS_INLINE void multiplier_start(mldsa_halfwords *out, const word *nibbles, multiplier_operand *operand) {
    (void)out, (void)nibbles;
    vx_tmul(operand, 1);
}

ALWAYS_INLINE void multiplier_finish(mldsa_halfwords *out) {
    vx_tstore(out);
}

ALWAYS_INLINE void multiplier_forget(void) {
    vx_tclear();
}
