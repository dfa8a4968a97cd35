#include "hash/fast.h"

#include "common/bytes.h"
#include "hash/padded.h"

#define LANE_BYTES KECCAK_LANE_BYTES

/*
 * On the unit, aligned buffers take short cuts, and the general case is a function of its own so that they
 * need no frame. Beside a permutation in software, a call costs too little to be worth that code.
 */
#ifdef KECCAK_IN_UNIT
#define TAKES_SHORT_CUT(condition) __builtin_expect(condition, 1)
#define OWN_FUNCTION NEVER_INLINE
#else
#define TAKES_SHORT_CUT(condition) (false && (condition))
#define OWN_FUNCTION __attribute__((always_inline)) inline
#endif

const word keccak_last_bit[2] = {0, 0x80000000};

ALWAYS_INLINE size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

ALWAYS_INLINE bool moves_whole_lanes(size_t position, const uint8_t *bytes, size_t length) {
    return __builtin_expect(((position % LANE_BYTES) | ((uintptr_t)bytes % 4)) == 0, 1) &&
           length >= LANE_BYTES;
}

/* Returns the new position, which is below the rate. */
ALWAYS_INLINE size_t absorb(keccak_state *state, size_t rate, size_t position, const uint8_t *in,
                            size_t length) {
    while (length > 0) {
        size_t step;
        if (moves_whole_lanes(position, in, length)) {
            step = smaller(length, rate - position) / LANE_BYTES * LANE_BYTES;
            keccak_absorb(state, position / LANE_BYTES, (const word *)in, step / LANE_BYTES);
        } else {
            word lane[2] = {0, 0};
            volatile uint8_t *part = (uint8_t *)lane + position % LANE_BYTES;
            step = smaller(length, LANE_BYTES - position % LANE_BYTES);
            ROLLED for (size_t i = 0; i < step; i++) {
                part[i] = in[i];
            }
            keccak_absorb(state, position / LANE_BYTES, lane, 1);
        }
        in += step;
        length -= step;
        position += step;
        if (position == rate) {
            keccak_permute(state);
            position = 0;
        }
    }
    return position;
}

ALWAYS_INLINE void pad_and_permute(keccak_state *state, size_t rate, size_t position, uint8_t suffix) {
    word lane[2] = {0, 0};
    ((uint8_t *)lane)[position % LANE_BYTES] = suffix;
    keccak_absorb(state, position / LANE_BYTES, lane, 1);
    keccak_absorb(state, rate / LANE_BYTES - 1, keccak_last_bit, 1);
    keccak_permute(state);
}

/*
 * Returns the new position. Software permutes only once more output is wanted; the unit starts as
 * soon as a block is used up, so that it works while the caller does.
 */
ALWAYS_INLINE size_t squeeze(keccak_state *state, size_t rate, size_t position, uint8_t *out, size_t length) {
    while (length > 0) {
        if (!KECCAK_PERMUTES_IN_BACKGROUND && position == rate) {
            keccak_permute(state);
            position = 0;
        }
        size_t step;
        if (moves_whole_lanes(position, out, length)) {
            step = smaller(length, rate - position) / LANE_BYTES * LANE_BYTES;
            keccak_squeeze(state, position / LANE_BYTES, (word *)out, step / LANE_BYTES);
        } else {
            word lane[2];
            const volatile uint8_t *part = (uint8_t *)lane + position % LANE_BYTES;
            step = smaller(length, LANE_BYTES - position % LANE_BYTES);
            keccak_squeeze(state, position / LANE_BYTES, lane, 1);
            ROLLED for (size_t i = 0; i < step; i++) {
                out[i] = part[i];
            }
        }
        out += step;
        length -= step;
        position += step;
        if (KECCAK_PERMUTES_IN_BACKGROUND && position == rate) {
            keccak_permute(state);
            position = 0;
        }
    }
    return position;
}

void fast_sponge_start(fast_sponge *hash, size_t rate) {
    keccak_clear(&hash->state);
    hash->rate = rate;
    hash->position = 0;
}

#ifndef KECCAK_IN_UNIT
void fast_sponge_start_padded(fast_sponge *hash, size_t rate, const word *padded, size_t length) {
    absorb_padded(hash, rate, padded, length);
}
#endif

ALWAYS_INLINE bool is_whole_lanes(size_t position, const uint8_t *bytes, size_t length) {
    return (((position | length) % LANE_BYTES) | ((uintptr_t)bytes % 4)) == 0;
}

/* The short cut of absorb and squeeze, which differ only in the transfer. Returns the new position. */
ALWAYS_INLINE size_t transfer_lanes(keccak_state *state, size_t rate, size_t position, word *lanes,
                                    size_t length, bool absorbs) {
    size_t first = position / LANE_BYTES, left = length / LANE_BYTES;
    while (left > 0) {
        const size_t room = rate / LANE_BYTES - first, count = smaller(left, room);
        if (absorbs) {
            keccak_absorb(state, first, lanes, count);
        } else {
            keccak_squeeze(state, first, lanes, count);
        }
        if (left < room) {
            break;
        }
        keccak_permute(state);
        lanes += 2 * room;
        left -= room;
        first = 0;
    }
    return (first + left) * LANE_BYTES;
}

static OWN_FUNCTION void absorb_bytes(fast_sponge *hash, const uint8_t *in, size_t length) {
    hash->position = absorb(&hash->state, hash->rate, hash->position, in, length);
}

NEVER_INLINE void fast_sponge_absorb(fast_sponge *hash, const uint8_t *in, size_t length) {
    if (TAKES_SHORT_CUT(is_whole_lanes(hash->position, in, length))) {
        hash->position = transfer_lanes(&hash->state, hash->rate, hash->position, (word *)in, length, true);
    } else {
        absorb_bytes(hash, in, length);
    }
}

void fast_sponge_finish(fast_sponge *hash, uint8_t suffix) {
    const size_t position = hash->position;
    hash->position = 0;
    pad_and_permute(&hash->state, hash->rate, position, suffix);
}

static OWN_FUNCTION void squeeze_bytes(fast_sponge *hash, uint8_t *out, size_t length) {
    hash->position = squeeze(&hash->state, hash->rate, hash->position, out, length);
}

NEVER_INLINE void fast_sponge_squeeze(fast_sponge *hash, uint8_t *out, size_t length) {
    if (TAKES_SHORT_CUT(is_whole_lanes(hash->position, out, length))) {
        hash->position = transfer_lanes(&hash->state, hash->rate, hash->position, (word *)out, length, false);
    } else {
        squeeze_bytes(hash, out, length);
    }
}

/* The short cut for a whole message that is word-aligned. The rate is a constant. */
ALWAYS_INLINE void absorb_words(keccak_state *state, const word *in, size_t length, size_t rate,
                                uint8_t suffix) {
    keccak_clear(state);
    for (; length >= rate; length -= rate, in += rate / 4) {
        keccak_absorb(state, 0, in, rate / LANE_BYTES);
        keccak_permute(state);
    }
    const size_t lanes = length / LANE_BYTES, odd_bytes = length % LANE_BYTES;
    word last[2] = {0, 0};
    volatile uint8_t *const last_bytes = (uint8_t *)last;
    last_bytes[odd_bytes] = suffix;
    ROLLED for (size_t i = 0; i < odd_bytes; i++) {
        last_bytes[i] = ((const uint8_t *)(in + 2 * lanes))[i];
    }
    if (lanes > 0) {
        keccak_absorb(state, 0, in, lanes);
    }
    keccak_absorb(state, lanes, last, 1);
    keccak_absorb(state, rate / LANE_BYTES - 1, keccak_last_bit, 1);
    keccak_permute(state);
}

static NEVER_INLINE void absorb_message(fast_sponge *hash, const uint8_t *in, size_t length, size_t rate,
                                        uint8_t suffix) {
    fast_sponge_start(hash, rate);
    pad_and_permute(&hash->state, rate, absorb(&hash->state, rate, 0, in, length), suffix);
}

ALWAYS_INLINE void start(fast_sponge *hash, const uint8_t *in, size_t length, size_t rate, uint8_t suffix) {
    if (TAKES_SHORT_CUT(is_word_aligned(in))) {
        absorb_words(&hash->state, (const word *)in, length, rate, suffix);
        hash->rate = rate;
        hash->position = 0;
    } else {
        absorb_message(hash, in, length, rate, suffix);
    }
}

OWN_FUNCTION void fast_shake128_start(fast_sponge *hash, const uint8_t *in, size_t length) {
    start(hash, in, length, SHAKE128_RATE, SHAKE_SUFFIX);
}

OWN_FUNCTION void fast_shake256_start(fast_sponge *hash, const uint8_t *in, size_t length) {
    start(hash, in, length, SHAKE256_RATE, SHAKE_SUFFIX);
}

void fast_shake128(uint8_t *out, size_t out_length, const uint8_t *in, size_t length) {
    fast_sponge hash;
    fast_shake128_start(&hash, in, length);
    fast_sponge_squeeze(&hash, out, out_length);
}

void fast_shake256(uint8_t *out, size_t out_length, const uint8_t *in, size_t length) {
    fast_sponge hash;
    fast_shake256_start(&hash, in, length);
    fast_sponge_squeeze(&hash, out, out_length);
}

static OWN_FUNCTION void digest_bytes(uint8_t *out, const uint8_t *in, size_t length, size_t rate,
                                      size_t out_length) {
    fast_sponge hash;
    absorb_message(&hash, in, length, rate, SHA3_SUFFIX);
    fast_sponge_squeeze(&hash, out, out_length);
}

ALWAYS_INLINE void digest(uint8_t *out, const uint8_t *in, size_t length, size_t rate, size_t out_length) {
    if (TAKES_SHORT_CUT(((uintptr_t)out | (uintptr_t)in) % 4 == 0)) {
        keccak_state state;
        absorb_words(&state, (const word *)in, length, rate, SHA3_SUFFIX);
        keccak_squeeze(&state, 0, (word *)out, out_length / LANE_BYTES);
    } else {
        digest_bytes(out, in, length, rate, out_length);
    }
}

void fast_sha3_256(uint8_t out[32], const uint8_t *in, size_t length) {
    digest(out, in, length, SHA3_256_RATE, 32);
}

void fast_sha3_512(uint8_t out[64], const uint8_t *in, size_t length) {
    digest(out, in, length, SHA3_512_RATE, 64);
}

void fast_keccak(word lanes[2 * KECCAK_LANES]) {
#ifdef KECCAK_IN_UNIT
    keccak_state state;
    keccak_clear(&state);
    keccak_absorb(&state, 0, lanes, KECCAK_LANES);
    keccak_permute(&state);
    keccak_squeeze(&state, 0, lanes, KECCAK_LANES);
#else
    keccak_permute((keccak_state *)lanes);
#endif
}
