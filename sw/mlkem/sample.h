/* What K-PKE draws from SHAKE: the entries of the matrix, and the bits of the noise. */
#ifndef MLKEM_SAMPLE_H
#define MLKEM_SAMPLE_H

#include "common/bytes.h"
#include "hash/sampling.h"
#include "mlkem/fused.h"

/* A seed, with room behind it for a counter and the padding. */
#define MLKEM_PADDED_SEED_WORDS PADDED_WORDS(MLKEM_SEED_BYTES + 2)

_Static_assert(MLKEM_SEED_BYTES == 4 * BLOCK_WORDS, "copy_block copies a seed");

/* Software's output is used where it lies, in the state. Only noise of more than a block needs a copy. */
#ifdef KECCAK_IN_UNIT
#define MLKEM_OUTPUT_BYTES (2 * MLKEM_BLOCK_FIELDS)
#else
#define MLKEM_OUTPUT_BYTES (MLKEM_ETA1 == 3 ? MLKEM_BYTES(2 * MLKEM_ETA1) : 0)
#endif

typedef struct {
    word output[MLKEM_OUTPUT_BYTES / 4];
    fast_sponge hash;
} mlkem_sampler;

/* Room for a block of SHAKE128, while the sampler is idle. */
ALWAYS_INLINE word *idle_words(mlkem_sampler *s) {
    return fast_sponge_block_place(&s->hash, s->output);
}

/* PRF of section 4.1. The Keccak unit works on its own until read_noise. */
ALWAYS_INLINE void start_noise(mlkem_sampler *s, word padded_seed[MLKEM_PADDED_SEED_WORDS],
                               unsigned counter) {
    end_message(padded_seed, MLKEM_SEED_BYTES + 1, counter, SHAKE_SUFFIX);
    fast_sponge_start_padded(&s->hash, SHAKE256_RATE, padded_seed, MLKEM_SEED_BYTES + 1);
}

/* The bits last until the sampler is used again. */
ALWAYS_INLINE const word *read_noise(mlkem_sampler *s, unsigned eta) {
    if (MLKEM_BYTES(2 * eta) <= SHAKE256_RATE) {
        return fast_sponge_block(&s->hash, s->output, MLKEM_BYTES(2 * eta));
    }
    fast_sponge_read(&s->hash, SHAKE256_RATE, s->output, MLKEM_BYTES(2 * eta));
    return s->output;
}

/* Appends the candidates of the current block that are below q, up to `end` only. */
int16_t *mlkem_reject_up_to(int16_t *out, const word *block, const int16_t *end);

/* Algorithm 7, for A or for its transpose. The seed is public, and is not needed once this returns. */
ALWAYS_INLINE void start_entry(mlkem_sampler *s, word padded_seed[MLKEM_PADDED_SEED_WORDS], unsigned row,
                               unsigned column, bool transposed) {
    const uint32_t indices = transposed ? row | column << 8 : column | row << 8;
    end_message(padded_seed, MLKEM_SEED_BYTES + 2, indices, SHAKE_SUFFIX);
    fast_sponge_start_padded(&s->hash, SHAKE128_RATE, padded_seed, MLKEM_SEED_BYTES + 2);
}

/*
 * The last block gives more coefficients than are needed. With `has_room`, a block's worth of them may go
 * behind the entry. Without, the sampler must lie directly behind it, and only its `output` may be hit.
 */
#if defined(SPONGE_SAMPLES) && !defined(VX_PROVIDES_mlkem_reject)

ALWAYS_INLINE int16_t *sample_block(int16_t *out) {
    return fast_sponge_sample_halfwords(out, SHAKE128_RATE, MLKEM_Q, 12);
}

ALWAYS_INLINE void read_entry(mlkem_sampler *s, int16_t *entry, bool has_room) {
    (void)has_room;
    /* Two blocks are never enough, and three nearly always are. */
    int16_t *next = sample_block(entry);
    fast_sponge_next_block(&s->hash);
    next = sample_block(next);
    do {
        fast_sponge_next_block(&s->hash);
        next = sample_block(next);
    } while (__builtin_expect(next < entry + MLKEM_N, 0));
}

#else

ALWAYS_INLINE void read_entry(mlkem_sampler *s, int16_t *entry, bool has_room) {
    for (int16_t *next = entry, *const end = entry + MLKEM_N;; fast_sponge_next_block(&s->hash)) {
        const word *block = fast_sponge_block(&s->hash, s->output, SHAKE128_RATE);
        const bool fits = has_room || end - next >= MLKEM_BLOCK_FIELDS;
        next = fits ? mlkem_reject(next, block) : mlkem_reject_up_to(next, block, end);
        if (next >= end) {
            return;
        }
    }
}

#endif
#endif
