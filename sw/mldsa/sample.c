#include "mldsa/sample.h"

ALWAYS_INLINE void start_numbered(fast_sponge *hash, size_t rate, word *seed, size_t length,
                                  unsigned counter) {
    end_message(seed, length + 2, counter, SHAKE_SUFFIX);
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

void mldsa_sample_row(int32_t *out, mldsa_matrix_seed *rho, unsigned row) {
    fast_sponge hash;
    ROLLED for (unsigned column = 0; column < MLDSA_L; column++, out += MLDSA_N) {
        start_entry(&hash, rho, row, column);
        for (int32_t *next = append_uniform(&hash, out); next < out + MLDSA_N;) {
            want_more(&hash);
            next = append_uniform(&hash, next);
        }
    }
}

#if MLDSA_OVERLAPS_SAMPLING
void mldsa_intt_and_sample_row(mldsa_poly *f, int32_t *out, mldsa_matrix_seed *rho, unsigned row) {
    end_message(rho->words, MLDSA_SEED_BYTES + 2, row << 8, SHAKE_SUFFIX);
    if (mldsa_intt_sampling(f, out, rho->words, MLDSA_Q)) { /* for fewer than one row in 2^128 */
        mldsa_sample_row(out, rho, row);
    }
}
#endif

void mldsa_accumulate_entry(word *sums, const mldsa_poly *b, mldsa_matrix_seed *rho, unsigned row,
                            unsigned column) {
    fast_sponge hash;
    int32_t candidates[MLDSA_SUM_GROUP + MLDSA_BLOCK_FIELDS];
    start_entry(&hash, rho, row, column);
    for (size_t done = 0, waiting = 0;; want_more(&hash)) {
        const size_t count = (size_t)(append_uniform(&hash, candidates + waiting) - candidates);
        const size_t used = count < MLDSA_N - done ? count - count % MLDSA_SUM_GROUP : MLDSA_N - done;
        if (used > 0) {
            mldsa_accumulate(sums + done * MLDSA_SUM_BITS / 32, candidates, b->coefficients + done,
                             used / MLDSA_SUM_GROUP);
        }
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

/* Algorithm 31. */
void mldsa_sample_small(word *packed, mldsa_nibbles *spare, mldsa_secret_seed *seed, unsigned counter) {
    fast_sponge hash;
    start_numbered(&hash, SHAKE256_RATE, seed->words, MLDSA_HASH_BYTES, counter);
    const uint16_t *const enough = spare->kept + MLDSA_N;
    for (uint16_t *next = spare->kept;; want_more(&hash)) {
        declassify_selections("which candidates for the secret are discarded");
        next = append_nibbles(&hash, next, enough);
        classify_selections();
        if (next >= enough) {
            break;
        }
    }
    mldsa_pack_nibbles(packed, spare);
}

void mldsa_sample_mask(word *packed, mldsa_secret_seed *seed, unsigned counter) {
    fast_sponge hash;
    start_numbered(&hash, SHAKE256_RATE, seed->words, MLDSA_HASH_BYTES, counter);
    fast_sponge_read(&hash, SHAKE256_RATE, packed, MLDSA_BYTES(MLDSA_Z_BITS));
}

/* Output that is read byte by byte. */
typedef struct {
    fast_sponge *hash;
    word *spare;
    const uint8_t *next, *end;
} byte_stream;

ALWAYS_INLINE unsigned next_byte(byte_stream *stream) {
    if (__builtin_expect(stream->next == stream->end, 0)) {
        fast_sponge_next_block(stream->hash);
        stream->next = (const uint8_t *)current_block(stream->hash, SHAKE256_RATE, stream->spare);
    }
    return *stream->next++;
}

/* Steps `first` to `last` of the shuffle, with a bit of `signs` for each. Returns the sum of their terms. */
ALWAYS_INLINE int32_t place_terms(int8_t *c, byte_stream *stream, unsigned first, unsigned last,
                                  uint32_t signs) {
    int32_t sum = 0;
    for (unsigned i = first; i <= last; i++, signs >>= 1) {
        unsigned j = next_byte(stream);
        const int32_t term = -(int32_t)(signs & 1) | 1;
        while (__builtin_expect(j > i, 0)) {
            j = next_byte(stream);
        }
        c[i] = c[j];
        c[j] = (int8_t)term;
        sum += term;
    }
    return sum;
}

int32_t mldsa_sample_challenge(word *bytes, const uint8_t *seed) {
    fast_sponge hash;
    fast_shake256_start(&hash, seed, MLDSA_CHALLENGE_BYTES);
    wipe_blocks(bytes, MLDSA_N);
    word spare[SHAKE256_RATE / 4];
    const word *const block = current_block(&hash, SHAKE256_RATE, spare);
    const uint32_t first_signs = block[0], later_signs = block[1];
    byte_stream stream = {&hash, spare, (const uint8_t *)(block + 2), (const uint8_t *)block + SHAKE256_RATE};
    const unsigned first = MLDSA_N - MLDSA_TAU;
    const int32_t sum = place_terms((int8_t *)bytes, &stream, first, first + 31, first_signs);
    return sum + place_terms((int8_t *)bytes, &stream, first + 32, MLDSA_N - 1, later_signs);
}
