/* What K-PKE draws from SHAKE: the entries of the matrix, and the bits of the noise. */
#ifndef MLKEM_SAMPLE_H
#define MLKEM_SAMPLE_H

#include "common/bytes.h"
#include "hash/sampling.h"
#include "mlkem/fused.h"

/* A seed, with room behind it for a counter and the padding. */
#define MLKEM_PADDED_SEED_WORDS PADDED_WORDS(MLKEM_SEED_BYTES + 2)

_Static_assert(MLKEM_SEED_BYTES == 4 * BLOCK_WORDS, "copy_block copies a seed");

/* Whether the Keccak unit samples whole entries by itself. schedule.h then says when. */
#if defined(SPONGE_GATHERS) && MLKEM_IS_FUSED && !defined(VX_PROVIDES_mlkem_reject)
#define MLKEM_GATHERS true
#else
#define MLKEM_GATHERS false
#endif

/* Software's output is used where it lies, in the state. Only noise of more than a block needs a copy. */
#if MLKEM_GATHERS
#define MLKEM_OUTPUT_BYTES MLKEM_BYTES(2 * MLKEM_ETA1)
#elif defined(KECCAK_IN_UNIT)
#define MLKEM_OUTPUT_BYTES (2 * MLKEM_BLOCK_FIELDS)
#else
#define MLKEM_OUTPUT_BYTES (MLKEM_ETA1 == 3 ? MLKEM_BYTES(2 * MLKEM_ETA1) : 0)
#endif

typedef struct {
    word output[MLKEM_OUTPUT_BYTES / 4];
    fast_sponge hash;
} mlkem_sampler;

/* Room for v, while the sampler is idle. */
ALWAYS_INLINE word *idle_words(mlkem_sampler *s) {
    return fast_sponge_block_place(&s->hash, s->output);
}

/* PRF of section 4.1. The Keccak unit works on its own until squeeze_noise. */
ALWAYS_INLINE void hash_noise(mlkem_sampler *s, word padded_seed[MLKEM_PADDED_SEED_WORDS], unsigned counter) {
    end_message(padded_seed, MLKEM_SEED_BYTES + 1, counter, SHAKE_SUFFIX);
    fast_sponge_start_padded(&s->hash, SHAKE256_RATE, padded_seed, MLKEM_SEED_BYTES + 1);
}

/* The bits last until the sampler is used again. */
ALWAYS_INLINE const word *squeeze_noise(mlkem_sampler *s, unsigned eta) {
    if (MLKEM_BYTES(2 * eta) <= SHAKE256_RATE) {
        return fast_sponge_block(&s->hash, s->output, MLKEM_BYTES(2 * eta));
    }
    fast_sponge_read(&s->hash, SHAKE256_RATE, s->output, MLKEM_BYTES(2 * eta));
    return s->output;
}

/* Appends the candidates of the current block that are below q, up to `end` only. */
int16_t *mlkem_reject_up_to(int16_t *out, const word *block, const int16_t *end);

/* The two bytes that follow the seed, for an entry of A or of its transpose. */
ALWAYS_INLINE uint32_t entry_indices(unsigned row, unsigned column, bool transposed) {
    return transposed ? row | column << 8 : column | row << 8;
}

#if MLKEM_GATHERS

/* Two are never enough, and three fall short for one entry in 120. */
#define MLKEM_GATHERED_BLOCKS 3

/* These two leave the first permutation to the caller. */
ALWAYS_INLINE void load_noise(mlkem_sampler *s, word padded_seed[MLKEM_PADDED_SEED_WORDS], unsigned counter) {
    end_message(padded_seed, MLKEM_SEED_BYTES + 1, counter, SHAKE_SUFFIX);
    fast_sponge_load_padded(&s->hash, SHAKE256_RATE, padded_seed, MLKEM_SEED_BYTES + 1);
}

ALWAYS_INLINE void load_entry(mlkem_sampler *s, word padded_seed[MLKEM_PADDED_SEED_WORDS], uint32_t indices) {
    end_message(padded_seed, MLKEM_SEED_BYTES + 2, indices, SHAKE_SUFFIX);
    fast_sponge_load_padded(&s->hash, SHAKE128_RATE, padded_seed, MLKEM_SEED_BYTES + 2);
}

/* Goes on with an entry whose gathered blocks gave only `count` coefficients. It hashes them anew. */
void mlkem_complete_entry(mlkem_poly *entry, size_t count, word padded_seed[MLKEM_PADDED_SEED_WORDS],
                          uint32_t indices);

#endif

/* Algorithm 7. The seed is public, and is not needed once this returns. */
ALWAYS_INLINE void start_entry(mlkem_sampler *s, word padded_seed[MLKEM_PADDED_SEED_WORDS],
                               uint32_t indices) {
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
