/*
 * The offsets of masking/planes.h for a part of a ciphertext, from its fields c of `width` bits.
 *
 * With x as a fraction, and h1 as one of the same scale, x rounds to c exactly if x + h1 - c is at least 0
 * and less than 2^-width. The first offset sets the top bit if it is at least 0, and the second if it is
 * less.
 */
#ifndef SABER_MASKED_EDGES_H
#define SABER_MASKED_EDGES_H

#include "masking/planes.h"

#define U_SHIFT (16 - SABER_EQ)
#define V_SHIFT (16 - SABER_EP)

void saber_edges_u(mask_poly edges[MASK_SUMS], const word *packed_10);
void saber_edges_v(mask_poly edges[MASK_SUMS], const word *packed_et);

#endif
