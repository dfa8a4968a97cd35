#include "hash/fips202.h"

#define LANE_BYTES 8

ALWAYS_INLINE size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

ALWAYS_INLINE bool moves_whole_lanes(size_t position, const uint8_t *bytes, size_t length) {
    return __builtin_expect((position % LANE_BYTES | (uintptr_t)bytes % 4) == 0, 1) && length >= LANE_BYTES;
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
    static const word last_bit[2] = {0, 0x80000000};
    word lane[2] = {0, 0};
    ((uint8_t *)lane)[position % LANE_BYTES] = suffix;
    keccak_absorb(state, position / LANE_BYTES, lane, 1);
    keccak_absorb(state, rate / LANE_BYTES - 1, last_bit, 1);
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

void sponge_start(sponge *hash, size_t rate) {
    keccak_clear(&hash->state);
    hash->rate = rate;
    hash->position = 0;
}

NEVER_INLINE void sponge_absorb(sponge *hash, const uint8_t *in, size_t length) {
    hash->position = absorb(&hash->state, hash->rate, hash->position, in, length);
}

void sponge_finish(sponge *hash, uint8_t suffix) {
    const size_t position = hash->position;
    hash->position = 0;
    pad_and_permute(&hash->state, hash->rate, position, suffix);
}

NEVER_INLINE void sponge_squeeze(sponge *hash, uint8_t *out, size_t length) {
    hash->position = squeeze(&hash->state, hash->rate, hash->position, out, length);
}

static NEVER_INLINE void absorb_message(sponge *hash, const uint8_t *in, size_t length, size_t rate,
                                        uint8_t suffix) {
    sponge_start(hash, rate);
    pad_and_permute(&hash->state, rate, absorb(&hash->state, rate, 0, in, length), suffix);
}

void shake128_start(sponge *hash, const uint8_t *in, size_t length) {
    absorb_message(hash, in, length, SHAKE128_RATE, SHAKE_SUFFIX);
}

void shake256_start(sponge *hash, const uint8_t *in, size_t length) {
    absorb_message(hash, in, length, SHAKE256_RATE, SHAKE_SUFFIX);
}

ALWAYS_INLINE void digest(uint8_t *out, size_t out_length, const uint8_t *in, size_t length, size_t rate,
                          uint8_t suffix) {
    sponge hash;
    absorb_message(&hash, in, length, rate, suffix);
    sponge_squeeze(&hash, out, out_length);
}

void shake128(uint8_t *out, size_t out_length, const uint8_t *in, size_t length) {
    digest(out, out_length, in, length, SHAKE128_RATE, SHAKE_SUFFIX);
}

void shake256(uint8_t *out, size_t out_length, const uint8_t *in, size_t length) {
    digest(out, out_length, in, length, SHAKE256_RATE, SHAKE_SUFFIX);
}

void sha3_256(uint8_t out[32], const uint8_t *in, size_t length) {
    digest(out, 32, in, length, SHA3_256_RATE, SHA3_SUFFIX);
}

void sha3_512(uint8_t out[64], const uint8_t *in, size_t length) {
    digest(out, 64, in, length, SHA3_512_RATE, SHA3_SUFFIX);
}

void keccak(word lanes[2 * KECCAK_LANES]) {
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
