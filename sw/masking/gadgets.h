/*
 * The functions that need both shares. vexsaber/kernels/masking/gadgets.py has each with its argument.
 *
 * All arrays are word-aligned, and lie between the zeros `below` and `above`. Pads must be fresh.
 */
#ifndef MASKING_GADGETS_H
#define MASKING_GADGETS_H

#include "masking/masking.h"

#define FENCE_PARAMETERS mask_zeros *below, const mask_zeros *above
#define FENCE(m) &(m)->below, (m)->above

/* z ^= ~x & y, on sheets of Keccak. Each sharing must be uniform, and independent of the others. */
void mask_toffoli(word *z0, word *z1, const word *x0, const word *x1, const word *y0, const word *y1,
                  FENCE_PARAMETERS);

/* One plane of x &= y * factor, with two planes of pads. Second shares lie MASK_SUMS rows on. */
void mask_and(word *x, const word *y, uint32_t factor, const word *pads, FENCE_PARAMETERS);

/*
 * One bit of the sum of two arithmetic shares: the next carry, or at the top the bit itself. For the message
 * that is one plane of one sum, and for the comparison whole rows of MASK_SUMS. A carry takes pads of that
 * size: one, and one more for each sum.
 */
typedef void mask_carry(mask_row *next, const mask_row *carry, const word *first, const word *second,
                        const word *pads, FENCE_PARAMETERS);
typedef void mask_top(mask_row *bits, const mask_row *carry, const word *first, const word *second,
                      FENCE_PARAMETERS);
mask_carry mask_message_carry, mask_comparison_carry;
mask_top mask_message_top, mask_comparison_top;

/*
 * From Boolean shares of 256 packed fields to arithmetic shares of a polynomial, with one polynomial of pads
 * for each bit of a field. Those are uniform modulo 2^16, or else modulo q, and the results then within q.
 *
 * Two sample a binomial distribution, and the third is ML-KEM's Decompress of one bit.
 */
typedef void mask_bit_sum(word *out0, word *out1, const word *fields0, const word *fields1, const word *pads,
                          FENCE_PARAMETERS);
mask_bit_sum mask_noise_1, mask_noise_2, mask_decompress_message;

#endif
