#include "mldsa/sample.h"

ALWAYS_INLINE void number_seed(word *seed, size_t length, unsigned counter) {
    end_message(seed, length + 2, counter, SHAKE_SUFFIX);
}

ALWAYS_INLINE void start_numbered(fast_sponge *hash, size_t rate, word *seed, size_t length,
                                  unsigned counter) {
    number_seed(seed, length, counter);
    fast_sponge_start_padded(hash, rate, seed, length + 2);
}

/* The current block of output: the state itself, or a copy in `spare` if the unit holds that. */
ALWAYS_INLINE const word *current_block(fast_sponge *hash, size_t rate, word *spare) {
#ifdef KECCAK_IN_UNIT
    fast_sponge_read(hash, rate, spare, rate);
    return spare;
#else
    (void)rate, (void)spare;
    return hash->state.words;
#endif
}

/* append_* takes the candidates of the current block. Call want_more before taking more. */
#if MLDSA_SAMPLES_IN_UNIT

ALWAYS_INLINE int32_t *append_uniform(fast_sponge *hash, int32_t *out) {
    (void)hash;
    return fast_sponge_sample_words(out, SHAKE128_RATE, MLDSA_Q, 24);
}

ALWAYS_INLINE uint16_t *append_nibbles(fast_sponge *hash, uint16_t *out, const uint16_t *enough) {
    (void)hash, (void)enough;
    return (uint16_t *)fast_sponge_sample_halfwords((int16_t *)out, SHAKE256_RATE, MLDSA_NIBBLE_BOUND, 4);
}

ALWAYS_INLINE void want_more(fast_sponge *hash) {
    fast_sponge_next_block(hash);
}

#else

/* The Keccak unit makes the next block while a kernel reads this one, in case it is wanted. */
ALWAYS_INLINE const word *taken_block(fast_sponge *hash, size_t rate, word *spare) {
    const word *const block = current_block(hash, rate, spare);
    if (KECCAK_PERMUTES_IN_BACKGROUND) {
        fast_sponge_next_block(hash);
    }
    return block;
}

ALWAYS_INLINE int32_t *append_uniform(fast_sponge *hash, int32_t *out) {
    word spare[SHAKE128_RATE / 4];
    return mldsa_reject(out, taken_block(hash, SHAKE128_RATE, spare));
}

ALWAYS_INLINE uint16_t *append_nibbles(fast_sponge *hash, uint16_t *out, const uint16_t *enough) {
    word spare[SHAKE256_RATE / 4];
    return mldsa_reject_nibbles(out, taken_block(hash, SHAKE256_RATE, spare), enough);
}

ALWAYS_INLINE void want_more(fast_sponge *hash) {
    if (!KECCAK_PERMUTES_IN_BACKGROUND) {
        fast_sponge_next_block(hash);
    }
}

#endif

/* Algorithm 30. */
ALWAYS_INLINE void start_entry(fast_sponge *hash, mldsa_matrix_seed *rho, unsigned row, unsigned column) {
    start_numbered(hash, SHAKE128_RATE, rho->words, MLDSA_SEED_BYTES, row << 8 | column);
}

ALWAYS_INLINE void sample_entry(int32_t *out, mldsa_matrix_seed *rho, unsigned row, unsigned column) {
    fast_sponge hash;
    start_entry(&hash, rho, row, column);
    for (int32_t *next = append_uniform(&hash, out); next < out + MLDSA_N;) {
        want_more(&hash);
        next = append_uniform(&hash, next);
    }
}

void mldsa_sample_row(int32_t *out, mldsa_matrix_seed *rho, unsigned row) {
    ROLLED for (unsigned column = 0; column < MLDSA_L; column++, out += MLDSA_N) {
        sample_entry(out, rho, row, column);
    }
}

#if MLDSA_GATHERS

/*
 * Gathering takes a fixed number of blocks. Those are too few for less than one entry in 2^128 and one secret
 * in 100,000, which is then sampled anew. A test defines this to provoke that.
 */
#ifndef MLDSA_BLOCKS_WITHHELD
#define MLDSA_BLOCKS_WITHHELD 0
#endif
#define ENTRY_BLOCKS (5 - MLDSA_BLOCKS_WITHHELD)
#define SECRET_BLOCKS (2 - MLDSA_BLOCKS_WITHHELD)

/* start_numbered, but for the first permutation. */
ALWAYS_INLINE void load_numbered(size_t rate, word *seed, size_t length, unsigned counter) {
    fast_sponge hash;
    number_seed(seed, length, counter);
    fast_sponge_load_padded(&hash, rate, seed, length + 2);
}

#endif

/* Without a division, which `leaks` would have to judge. It is exact for every entry. */
ALWAYS_INLINE unsigned row_of(unsigned entry) {
    return entry * (1024 / MLDSA_L + 1) >> 10;
}

static NEVER_INLINE void sample_numbered_entry(const mldsa_matrix_sampler *sampler, unsigned entry) {
    const unsigned row = row_of(entry);
    sample_entry(sampler->matrix->stream + entry * MLDSA_N, sampler->rho, row, entry - row * MLDSA_L);
}

/* No entry overwrites the room after the last, where randombytes may have left secrets. */
ALWAYS_INLINE void reset(mldsa_matrix_sampler *sampler, mldsa_matrix *matrix, mldsa_matrix_seed *rho) {
    *sampler = (mldsa_matrix_sampler){matrix, rho, 0};
    wipe_blocks((word *)matrix->stream + MLDSA_K * MLDSA_L * MLDSA_N, MLDSA_BLOCK_FIELDS * sizeof(int32_t));
}

#if MLDSA_SAMPLES_AHEAD

ALWAYS_INLINE void load_entry(mldsa_matrix_seed *rho, unsigned entry) {
    load_numbered(SHAKE128_RATE, rho->words, MLDSA_SEED_BYTES, entry + row_of(entry) * (256 - MLDSA_L));
}

ALWAYS_INLINE void gather_entry(void) {
    fast_sponge_gather_words(SHAKE128_RATE, MLDSA_Q, 24, ENTRY_BLOCKS);
}

void mldsa_begin_matrix(mldsa_matrix_sampler *sampler, mldsa_matrix *matrix, mldsa_matrix_seed *rho) {
    load_entry(rho, 0);
    gather_entry();
    reset(sampler, matrix, rho);
}

/* The next entry is gathered beside the copy of this one. */
void mldsa_take_entry(mldsa_matrix_sampler *sampler) {
    const unsigned entry = sampler->done++;
    int32_t *const out = sampler->matrix->stream + entry * MLDSA_N;
    load_entry(sampler->rho, entry + 1);
    const size_t bytes = fast_sponge_deliver(out, sizeof(mldsa_poly));
    if (__builtin_expect(entry + 1 < MLDSA_K * MLDSA_L, 1)) {
        gather_entry();
    }
    if (__builtin_expect(bytes < sizeof(mldsa_poly), 0)) {
        sample_numbered_entry(sampler, entry);
    }
}

#else

void mldsa_begin_matrix(mldsa_matrix_sampler *sampler, mldsa_matrix *matrix, mldsa_matrix_seed *rho) {
    reset(sampler, matrix, rho);
}

void mldsa_take_entry(mldsa_matrix_sampler *sampler) {
    sample_numbered_entry(sampler, sampler->done++);
}

#endif

ALWAYS_INLINE void accumulate(word *sums, const int32_t *a, const int32_t *b, size_t count) {
#ifdef VX_PROVIDES_mldsa_accumulate_block
    if (count == MLDSA_BLOCK_FIELDS) {
        mldsa_accumulate_block(sums, a, b);
        return;
    }
#endif
    if (count > 0) {
        mldsa_accumulate(sums, a, b, count / MLDSA_SUM_GROUP);
    }
}

void mldsa_accumulate_entry(word *sums, const mldsa_poly *b, mldsa_matrix_seed *rho, unsigned row,
                            unsigned column) {
    fast_sponge hash;
    int32_t candidates[MLDSA_SUM_GROUP + MLDSA_BLOCK_FIELDS];
    start_entry(&hash, rho, row, column);
    for (size_t done = 0, waiting = 0;;) {
        const size_t count = (size_t)(append_uniform(&hash, candidates + waiting) - candidates);
        const size_t used = count < MLDSA_N - done ? count - count % MLDSA_SUM_GROUP : MLDSA_N - done;
        if (done + used < MLDSA_N) {
            want_more(&hash); /* now, so that the unit permutes beside the products */
        }
        accumulate(sums + done * MLDSA_SUM_BITS / 32, candidates, b->coefficients + done, used);
        done += used;
        if (done == MLDSA_N) {
            return;
        }
        /* Less than a group is left, and waits for the next block. Volatile, or this becomes memmove. */
        for (waiting = 0; used + waiting < count; waiting++) {
            ((volatile int32_t *)candidates)[waiting] = candidates[used + waiting];
        }
    }
}

/* Algorithm 31, up to the nibbles that it keeps. */
static void sample_nibbles(mldsa_nibbles *nibbles, mldsa_secret_seed *seed, unsigned counter) {
    fast_sponge hash;
    start_numbered(&hash, SHAKE256_RATE, seed->words, MLDSA_HASH_BYTES, counter);
    const uint16_t *const enough = nibbles->kept + MLDSA_N;
    for (uint16_t *next = nibbles->kept;; want_more(&hash)) {
        declassify_selections("which candidates for the secret are discarded");
        next = append_nibbles(&hash, next, enough);
        classify_selections();
        if (next >= enough) {
            return;
        }
    }
}

#if MLDSA_GATHERS

ALWAYS_INLINE void gather_nibbles(void) {
    declassify_selections("which candidates for the secret are discarded");
    fast_sponge_gather_halfwords(SHAKE256_RATE, MLDSA_NIBBLE_BOUND, 4, SECRET_BLOCKS);
    classify_selections();
}

/* sample_nibbles for every counter in turn. The next polynomial is gathered while this one is packed. */
ALWAYS_INLINE void next_nibbles(mldsa_nibbles *nibbles, mldsa_secret_seed *seed, unsigned counter) {
    const size_t enough = MLDSA_N * sizeof nibbles->kept[0];
    if (counter == 0) {
        load_numbered(SHAKE256_RATE, seed->words, MLDSA_HASH_BYTES, 0);
        gather_nibbles();
    }
    load_numbered(SHAKE256_RATE, seed->words, MLDSA_HASH_BYTES, counter + 1);
    const size_t bytes = fast_sponge_deliver(nibbles->kept, enough);
    if (counter + 1 < MLDSA_L + MLDSA_K) {
        gather_nibbles();
    }
    if (__builtin_expect(bytes < enough, 0)) {
        sample_nibbles(nibbles, seed, counter);
    }
}

#else
#define next_nibbles sample_nibbles
#endif

void mldsa_sample_secrets(uint8_t *out, word *packed, mldsa_nibbles *spare, mldsa_secret_seed *seed) {
    const size_t length = MLDSA_BYTES(MLDSA_ETA_BITS);
    ROLLED for (unsigned counter = 0; counter < MLDSA_L + MLDSA_K; counter++, out += length) {
        next_nibbles(spare, seed, counter);
        mldsa_pack_nibbles(step_output(out, packed), spare);
        commit_step_output(out, packed, length);
    }
}

void mldsa_sample_mask(word *packed, mldsa_secret_seed *seed, unsigned counter) {
    fast_sponge hash;
    start_numbered(&hash, SHAKE256_RATE, seed->words, MLDSA_HASH_BYTES, counter);
    fast_sponge_read(&hash, SHAKE256_RATE, packed, MLDSA_BYTES(MLDSA_Z_BITS));
}

/*
 * A block of output that is read byte by byte. A byte of 255 follows it, which every step of the shuffle but
 * the last discards. So only those steps that discard a byte need look for the end.
 */
typedef struct {
    fast_sponge hash;
    word *block;
    uint32_t displaced; /* by that byte, for software's block lies in its state */
} byte_stream;

#define BLOCK_END (SHAKE256_RATE / 4)

ALWAYS_INLINE const uint8_t *read_block(byte_stream *stream) {
    current_block(&stream->hash, SHAKE256_RATE, stream->block);
    stream->displaced = stream->block[BLOCK_END];
    stream->block[BLOCK_END] = UINT8_MAX;
    return (const uint8_t *)stream->block;
}

/* The first byte from `next` on that is at most i. */
static NEVER_INLINE const uint8_t *find_place(byte_stream *stream, const uint8_t *next, unsigned i) {
    for (;; next++) {
        if (__builtin_expect(next == (const uint8_t *)stream->block + SHAKE256_RATE, 0)) {
            stream->block[BLOCK_END] = stream->displaced;
            fast_sponge_next_block(&stream->hash);
            next = read_block(stream);
        }
        if (*next <= i) {
            return next;
        }
    }
}

int32_t mldsa_sample_challenge(word *bytes, const uint8_t *seed) {
    byte_stream stream;
    word spare[BLOCK_END + 1];
    spare[BLOCK_END] = 0;
    stream.block = fast_sponge_block_place(&stream.hash, spare);
    int8_t *const c = (int8_t *)bytes;
    fast_shake256_start(&stream.hash, seed, MLDSA_CHALLENGE_BYTES);
    wipe_blocks(bytes, MLDSA_N);
    const uint8_t *next = read_block(&stream) + sizeof(uint64_t);
    const uint32_t signs[] = {stream.block[0], stream.block[1]};
    int32_t sum = 0;
    _Pragma("GCC unroll 64") for (unsigned step = 0; step < MLDSA_TAU; step++) {
        const unsigned i = MLDSA_N - MLDSA_TAU + step;
        const int32_t term = (int32_t)(signs[step / 32] << (31 - step % 32)) >> 31 | 1;
        if (__builtin_expect(*next > i || i == UINT8_MAX, 0)) {
            next = find_place(&stream, next, i);
        }
        const unsigned j = *next++;
        c[i] = c[j];
        c[j] = (int8_t)term;
        sum += term;
    }
    return sum;
}
