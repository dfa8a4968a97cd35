/* The centred binomial distribution: of 2 eta random bits, the ones in the low half minus those in the high
 * half. */
#ifndef COMMON_BINOMIAL_H
#define COMMON_BINOMIAL_H

#include "common/bits.h"

/* Sample `index` of a group of fields of 2 eta bits. 2 <= eta <= 8; the result is in [-eta, eta]. */
ALWAYS_INLINE int32_t binomial_field(const word *group, unsigned index, unsigned eta) {
    /* Neighbours are counted together in one word; the compiler shares that work among them. */
    const unsigned together = eta <= 2 ? 8 : eta <= 4 ? 4 : 2, width = 2 * eta * together;
    const uint32_t each_half = (uint32_t)(((1ull << width) - 1) / ((1u << eta) - 1));
    const uint32_t each_sample = (uint32_t)(((1ull << width) - 1) / ((1u << 2 * eta) - 1));
    const uint32_t low_halves = each_sample * ((1u << eta) - 1);

    const uint32_t bits = unsigned_field(group, index / together, width);
    uint32_t ones = 0;
    UNROLLED for (unsigned bit = 0; bit < eta; bit++) {
        ones += bits >> bit & each_half;
    }
    /* Adding eta keeps each difference in [0, 2 eta], so none borrows from its neighbour. */
    const uint32_t raised = (ones & low_halves) + eta * each_sample - (ones >> eta & low_halves);
    return (int32_t)(raised >> 2 * eta * (index % together) & ((1u << 2 * eta) - 1)) - (int32_t)eta;
}

#endif
