/* Expanding seeds into the secret vector and, one entry at a time, the matrix. */
#ifndef SABER_EXPAND_H
#define SABER_EXPAND_H

#include "saber/memory.h"

/* Uses the sponge and the scratch bytes only while it runs. */
void saber_expand_secret(small_vector out, sponge *hash, packed_poly scratch, const uint8_t *seed);

/* Entries must be asked for row by row, except in Saber+, which derives each from the seed anew. */
void saber_start_matrix(sponge *hash, const uint8_t *seed);
void saber_expand_entry(packed_poly out, sponge *hash, const uint8_t *seed, unsigned row, unsigned column);

#endif
