/* Masks, expanded from the 32 bytes that an operation has drawn from randombytes. */
#ifndef MASKING_PADS_H
#define MASKING_PADS_H

#include "masking/masking.h"

/* Fills m->pads anew, and ends any fast sponge. Sampling may write an eighth more than it is asked for. */
void mask_draw_pads(masking *m, size_t length, bool samples);

ALWAYS_INLINE void mask_draw(masking *m, size_t length) {
    mask_draw_pads(m, length, false);
}

/* Of halfwords that are uniform modulo MASK_MODULUS, which is a power of two or has 12 bits. */
ALWAYS_INLINE void mask_draw_polynomials(masking *m, size_t count) {
    mask_draw_pads(m, count * MASK_N * sizeof(int16_t), MASK_MODULUS % 2);
}

#endif
