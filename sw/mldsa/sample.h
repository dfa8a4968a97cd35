/* Section 7.3 of FIPS 204: polynomials from seeds. */
#ifndef MLDSA_SAMPLE_H
#define MLDSA_SAMPLE_H

#include "common/secret.h"
#include "hash/padded.h"
#include "mldsa/alignment.h"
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

/* The whole matrix. It is public, so an operation may keep it where the stack is not wiped. */
typedef union {
    mldsa_poly entries[MLDSA_K][MLDSA_L];
    int32_t stream[MLDSA_K * MLDSA_L * MLDSA_N + MLDSA_BLOCK_FIELDS];
} __attribute__((aligned(16))) mldsa_matrix;

/*
 * Algorithm 32, in steps. If it MLDSA_SAMPLES_AHEAD, the Keccak unit gathers an entry in the background from
 * each mldsa_sample_ahead to the next. Any hash may come between these calls, but it waits for that entry.
 */
typedef struct {
    mldsa_matrix *matrix;
    mldsa_matrix_seed *rho;
    unsigned done; /* entries */
} mldsa_matrix_sampler;

void mldsa_begin_matrix(mldsa_matrix_sampler *sampler, mldsa_matrix *matrix, mldsa_matrix_seed *rho);
void mldsa_take_entry(mldsa_matrix_sampler *sampler);

ALWAYS_INLINE void mldsa_sample_ahead(mldsa_matrix_sampler *sampler) {
    if (MLDSA_SAMPLES_AHEAD && sampler->done < MLDSA_K * MLDSA_L) {
        mldsa_take_entry(sampler);
    }
}

/* Returns once the first rows are there. */
ALWAYS_INLINE void mldsa_await_rows(mldsa_matrix_sampler *sampler, unsigned rows) {
    while (sampler->done < rows * MLDSA_L) {
        mldsa_take_entry(sampler);
    }
}

/* Erases whatever the samplers keep outside RAM and the Keccak state. */
ALWAYS_INLINE void mldsa_forget_samples(void) {
#if MLDSA_GATHERS
    fast_sponge_wipe_gathered();
#endif
}

/* Algorithm 30, for one entry, which is not kept: its product with b goes straight to mldsa_accumulate. */
void mldsa_accumulate_entry(word *sums, const mldsa_poly *b, mldsa_matrix_seed *rho, unsigned row,
                            unsigned column);

/* Algorithm 33: s1 and s2, packed. If `out` is not aligned, each polynomial may pass through `packed`. */
void mldsa_sample_secrets(uint8_t *out, word *packed, mldsa_nibbles *spare, mldsa_secret_seed *seed);

/* One packed polynomial of algorithm 34. */
void mldsa_sample_mask(word *packed, mldsa_secret_seed *seed, unsigned counter);

/* Algorithm 29, as 256 signed bytes. Returns their sum. Its time depends on the seed, which must be public.
 */
int32_t mldsa_sample_challenge(word *bytes, const uint8_t *seed);

#endif
