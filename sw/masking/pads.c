/*
 * Draw n is a stream of its own: SHAKE128(seed || n) on a Keccak unit that samples, and else ChaCha8 with the
 * seed as its key and n as its nonce. In software that is five times as fast.
 */
#include "masking/pads.h"

#include "hash/sampling.h"

#define RESIDUE_BITS 12

#ifdef SPONGE_SAMPLES

#define STREAM_BLOCK_BYTES SHAKE128_RATE
#define CANDIDATES (8 * SHAKE128_RATE / RESIDUE_BITS)

typedef fast_sponge stream;

ALWAYS_INLINE void start_stream(stream *s, masking *m) {
    end_message(m->seed, MASK_BLOCK_BYTES + 2, m->draws++, SHAKE_SUFFIX);
    fast_sponge_load_padded(s, SHAKE128_RATE, m->seed, MASK_BLOCK_BYTES + 2);
}

ALWAYS_INLINE void read_block(stream *s, word *out) {
    fast_sponge_next_block(s);
    fast_sponge_block(s, out, SHAKE128_RATE);
}

ALWAYS_INLINE int16_t *sample_block(stream *s, int16_t *out) {
    fast_sponge_next_block(s);
    return fast_sponge_sample_halfwords(out, SHAKE128_RATE, MASK_MODULUS, RESIDUE_BITS);
}

/* The unit reads whichever lane the core's operand names, so it must hold no pad beside a share. */
#define end_stream() keccak_clear(NULL)

#else

#define STREAM_WORDS 16
#define STREAM_BLOCK_BYTES (4 * STREAM_WORDS)
#define CANDIDATES (2 * STREAM_WORDS)
#define DOUBLE_ROUNDS 4

typedef struct {
    const word *key;
    uint32_t block, nonce;
} stream;

ALWAYS_INLINE void start_stream(stream *s, masking *m) {
    *s = (stream){.key = m->seed, .nonce = m->draws++};
}

ALWAYS_INLINE void mix(uint32_t *sum, uint32_t addend, uint32_t *turned, unsigned count) {
    *sum += addend;
    *turned ^= *sum;
    *turned = *turned << count | *turned >> (32 - count);
}

ALWAYS_INLINE void quarter_round(uint32_t *a, uint32_t *b, uint32_t *c, uint32_t *d) {
    mix(a, *b, d, 16);
    mix(c, *d, b, 12);
    mix(a, *b, d, 8);
    mix(c, *d, b, 7);
}

/* The first four words spell "expand 32-byte k". */
ALWAYS_INLINE uint32_t input_word(const stream *s, unsigned i) {
    const uint32_t constants[] = {0x61707865, 0x3320646E, 0x79622D32, 0x6B206574};
    return i < 4 ? constants[i] : i < 12 ? s->key[i - 4] : i == 12 ? s->block : i == 14 ? s->nonce : 0;
}

static SEALED void read_block(stream *s, word *restrict out) {
    uint32_t x[STREAM_WORDS];
    UNROLLED for (unsigned i = 0; i < STREAM_WORDS; i++) {
        x[i] = input_word(s, i);
    }
    ROLLED for (unsigned round = 0; round < DOUBLE_ROUNDS; round++) {
        UNROLLED for (unsigned turn = 0; turn < 8; turn++) { /* four columns, and then four diagonals */
            const unsigned i = turn % 4, slant = turn / 4;
            quarter_round(&x[i], &x[4 + (i + slant) % 4], &x[8 + (i + 2 * slant) % 4],
                          &x[12 + (i + 3 * slant) % 4]);
        }
    }
    UNROLLED for (unsigned i = 0; i < STREAM_WORDS; i++) {
        out[i] = x[i] + input_word(s, i);
    }
    s->block++;
}

static SEALED int16_t *sample_block(stream *s, int16_t *out) {
    word block[STREAM_WORDS];
    read_block(s, block);
    UNROLLED for (unsigned i = 0; i < CANDIDATES; i++) {
        const uint32_t candidate = block[i / 2] >> 16 * (i % 2) & ((1 << RESIDUE_BITS) - 1);
        uint32_t is_kept = candidate < MASK_MODULUS;
        declassify(&is_kept, sizeof is_kept, "a discarded candidate says nothing of those that are kept");
        *out = (int16_t)candidate;
        out += is_kept;
    }
    return out;
}

/* A pad is no secret, but must not stay in a register beside a share that it has hidden. */
#define end_stream() wipe_traces(STACK_BELOW(mask_draw_pads))

#endif

ALWAYS_INLINE void sample_residues(stream *s, int16_t *next, size_t count) {
    /* Enough blocks that they fall short less than once in 2^40 draws, so all runs take the same time. */
    const size_t blocks = ((count + count / 16 + 64) << RESIDUE_BITS) / (CANDIDATES * MASK_MODULUS) + 1;
    const int16_t *const end = next + count;
    declassify_selections("a discarded candidate says nothing of those that are kept");
    for (size_t block = 0; block < blocks || next < end; block++) {
        next = sample_block(s, next);
    }
    classify_selections();
}

SEALED void mask_draw_pads(masking *m, size_t length, bool samples) {
    stream s;
    start_stream(&s, m);
    if (MASK_MODULUS % 2 && samples) {
        sample_residues(&s, (int16_t *)m->pads, length / sizeof(int16_t));
    } else {
        ROLLED for (size_t done = 0; done < length; done += STREAM_BLOCK_BYTES) {
            read_block(&s, m->pads + done / 4);
        }
    }
    end_stream();
}
