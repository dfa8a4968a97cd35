/* Division by q as a multiplication, since a divider's time may depend on its operands. */
#ifndef MLKEM_REDUCE_H
#define MLKEM_REDUCE_H

#include "common/compiler.h"
#include "mlkem/params.h"

#define MLKEM_RECIPROCAL(bits) ((int32_t)(((1ll << (bits)) + MLKEM_Q / 2) / MLKEM_Q))

/* Barrett's reduction. The result is in [0, q], widened on each side by q |x| / 2^33. */
ALWAYS_INLINE int32_t mlkem_reduce(int32_t x) {
    return x - high_product(x, MLKEM_RECIPROCAL(32)) * MLKEM_Q;
}

/* x 2^26 / q, to within 1.25. */
ALWAYS_INLINE int32_t mlkem_fraction(int16_t x) {
    return high_product(x * (1 << 16), MLKEM_RECIPROCAL(42));
}

#endif
