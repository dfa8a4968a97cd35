/*
 * The offsets of masking/planes.h for a part of a ciphertext, from its fields c of d bits.
 *
 * x compresses to c exactly if e(c) < x <= e(c + 1), where e(c) = floor((2 c - 1) q / 2^(d + 1)). The first
 * offset sets the top bit if the left holds, and the second if the right does.
 *
 * Neighbouring residues are 19.68 units of a fraction apart. Each of the three fractions is up to 1 unit too
 * small, and up to 0.2 off either way. Dropping three planes of both shares loses up to 14. So the sum is
 * from 16.5 too small to 1.5 too large, and EDGE_MARGIN puts that between two residues.
 */
#ifndef MLKEM_MASKED_EDGES_H
#define MLKEM_MASKED_EDGES_H

#include "masking/planes.h"
#include "mlkem/params.h"

/* 2^16 / q */
#define FRACTION_WHOLE ((1 << 16) / MLKEM_Q)
#define FRACTION_PART ((((1 << 16) % MLKEM_Q << 15) + MLKEM_Q / 2) / MLKEM_Q)

#define COMPARED_PLANES 13
#define EDGE_MARGIN 2

void mlkem_edges_u(mask_poly edges[MASK_SUMS], const word *packed_du);
void mlkem_edges_v(mask_poly edges[MASK_SUMS], const word *packed_dv);

#endif
