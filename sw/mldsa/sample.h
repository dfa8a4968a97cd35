/* Section 7.3 of FIPS 204: polynomials from seeds. */
#ifndef MLDSA_SAMPLE_H
#define MLDSA_SAMPLE_H

#include "common/secret.h"
#include "hash/padded.h"
#include "mldsa/poly.h"
#include "mldsa/units.h"

/* A function of a header with a frame of its own, so that its buffers are on the stack only while it runs. */
#define MLDSA_STEP static NEVER_INLINE __attribute__((unused))

/* Seeds, with room for the two bytes of counter and the padding that a sampler writes after them. */
typedef struct {
    word words[PADDED_WORDS(MLDSA_SEED_BYTES + 2)];
} mldsa_matrix_seed;

typedef struct {
    word words[PADDED_WORDS(MLDSA_HASH_BYTES + 2)];
} mldsa_secret_seed;

/* Algorithm 32, for one row. Sampling takes whole blocks, so MLDSA_BLOCK_FIELDS words may follow the row. */
void mldsa_sample_row(int32_t *out, mldsa_matrix_seed *rho, unsigned row);

#if MLDSA_OVERLAPS_SAMPLING
/* mldsa_intt of f, and meanwhile mldsa_sample_row. */
void mldsa_intt_and_sample_row(mldsa_poly *f, int32_t *out, mldsa_matrix_seed *rho, unsigned row);

/*
 * Its kernel. `padded` is the seed of the row's first entry, and `bound` is q. Each entry gets just five
 * blocks. Returns 1 if those were too few for any, and else 0.
 */
uint32_t mldsa_intt_sampling(mldsa_poly *f, int32_t *out, word *padded, uint32_t bound);
#endif

/* Algorithm 30, for one entry, which is not kept: its product with b goes straight to mldsa_accumulate. */
void mldsa_accumulate_entry(word *sums, const mldsa_poly *b, mldsa_matrix_seed *rho, unsigned row,
                            unsigned column);

/* One packed polynomial of algorithm 33, and one of algorithm 34. */
void mldsa_sample_small(word *packed, mldsa_nibbles *spare, mldsa_secret_seed *seed, unsigned counter);
void mldsa_sample_mask(word *packed, mldsa_secret_seed *seed, unsigned counter);

/* Algorithm 29, as 256 signed bytes. Returns their sum. Its time depends on the seed, which must be public.
 */
int32_t mldsa_sample_challenge(word *bytes, const uint8_t *seed);

#endif
