#include "hash/fast.h"

#include "common/bytes.h"
#include "hash/padded.h"

#define LANE_BYTES KECCAK_LANE_BYTES

const word keccak_last_bit[2] = {0, 0x80000000};

ALWAYS_INLINE size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

ALWAYS_INLINE bool moves_whole_lanes(size_t position, const uint8_t *bytes, size_t length) {
    return __builtin_expect(((position % LANE_BYTES) | ((uintptr_t)bytes % 4)) == 0, 1) &&
           length >= LANE_BYTES;
}

#if defined(KECCAK_IN_UNIT) && defined(VX_HAS_BITFIELD)

/*
 * Eight fields are as many bytes as each has bits, and load and store at any address. So unaligned lanes pass
 * through vectors, and three lanes fit two. A larger buffer would deepen the stack that every call wipes.
 */
#define MOVES_UNALIGNED_LANES true
enum { FIRST_BYTES = 13, SECOND_BYTES = 3 * LANE_BYTES - FIRST_BYTES };
#ifdef KECCAK_SPARES_STACK
#define BUFFER_LANES 1
#else
#define BUFFER_LANES 3
#endif

/* A hash function does not wipe the vector unit, so this overwrites what the lanes have left there. */
ALWAYS_INLINE void forget_lanes(word *buffer) {
    static const word zeros[4];
    vx_vld(0, zeros, 0);
    vx_vld(1, zeros, 0);
    vx_vstb_h(0, buffer, LANE_BYTES);
}

ALWAYS_INLINE void absorb_unaligned(size_t first, const uint8_t *in, size_t count, word *buffer) {
    const size_t end = first + count;
    ROLLED for (; BUFFER_LANES == 3 && first + 3 <= end; first += 3) {
        in = vx_vldb_h(1, vx_vldb_h(0, in, FIRST_BYTES), SECOND_BYTES);
        vx_vstb_h(1, vx_vstb_h(0, buffer, FIRST_BYTES), SECOND_BYTES);
        vx_kabsorb(buffer, first, 3);
    }
    ROLLED for (; first != end; first++) {
        in = vx_vldb_h(0, in, LANE_BYTES);
        vx_vstb_h(0, buffer, LANE_BYTES);
        vx_kabsorb(buffer, first, 1);
    }
    forget_lanes(buffer);
}

ALWAYS_INLINE void squeeze_unaligned(size_t first, uint8_t *out, size_t count, word *lane) {
    ROLLED for (const size_t end = first + count; first != end; first++) {
        vx_ksqueeze(lane, first, 1);
        vx_vldb_h(0, lane, LANE_BYTES);
        out = vx_vstb_h(0, out, LANE_BYTES);
    }
    forget_lanes(lane);
}

#else
#define MOVES_UNALIGNED_LANES false
#define BUFFER_LANES 1
#define absorb_unaligned(first, in, count, lane) __builtin_unreachable()
#define squeeze_unaligned(first, out, count, lane) __builtin_unreachable()
#endif

/* Returns the new position, which is below the rate. */
ALWAYS_INLINE size_t absorb(keccak_state *state, size_t rate, size_t position, const uint8_t *in,
                            size_t length) {
    while (length > 0) {
        size_t step;
        word lane[2 * BUFFER_LANES];
        if (moves_whole_lanes(position, in, length)) {
            step = smaller(length, rate - position) / LANE_BYTES * LANE_BYTES;
            keccak_absorb(state, position / LANE_BYTES, (const word *)in, step / LANE_BYTES);
        } else if (MOVES_UNALIGNED_LANES && position % LANE_BYTES == 0 && length >= LANE_BYTES) {
            step = smaller(length, rate - position) / LANE_BYTES * LANE_BYTES;
            absorb_unaligned(position / LANE_BYTES, in, step / LANE_BYTES, lane);
        } else {
            lane[0] = lane[1] = 0;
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
        word lane[2 * BUFFER_LANES];
        if (moves_whole_lanes(position, out, length)) {
            step = smaller(length, rate - position) / LANE_BYTES * LANE_BYTES;
            keccak_squeeze(state, position / LANE_BYTES, (word *)out, step / LANE_BYTES);
        } else if (MOVES_UNALIGNED_LANES && position % LANE_BYTES == 0 && length >= LANE_BYTES) {
            step = smaller(length, rate - position) / LANE_BYTES * LANE_BYTES;
            squeeze_unaligned(position / LANE_BYTES, out, step / LANE_BYTES, lane);
        } else {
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

#ifdef KECCAK_IN_UNIT

const word keccak_sha3_suffix[2] = {SHA3_SUFFIX, 0}, keccak_shake_suffix[2] = {SHAKE_SUFFIX, 0};

ALWAYS_INLINE bool is_whole_lanes(size_t position, const uint8_t *bytes, size_t length) {
    return (((position | length) % LANE_BYTES) | ((uintptr_t)bytes % 4)) == 0;
}

/* The short cut of absorb and squeeze, which differ only in the transfer. Returns the new position. */
ALWAYS_INLINE size_t transfer_lanes(size_t rate, size_t position, word *lanes, size_t length, bool absorbs) {
    size_t first = position / LANE_BYTES, left = length / LANE_BYTES;
    while (left > 0) {
        const size_t room = rate / LANE_BYTES - first, count = smaller(left, room);
        if (absorbs) {
            keccak_absorb(NULL, first, lanes, count);
        } else {
            keccak_squeeze(NULL, first, lanes, count);
        }
        if (left < room) {
            break;
        }
        keccak_permute(NULL);
        lanes += 2 * room;
        left -= room;
        first = 0;
    }
    return (first + left) * LANE_BYTES;
}

/* The general cases are functions of their own, so that the short cuts need no frame. */
static NEVER_INLINE size_t absorb_any(const uint8_t *in, size_t length, size_t rate, size_t position) {
    return absorb(NULL, rate, position, in, length);
}

static NEVER_INLINE size_t squeeze_any(uint8_t *out, size_t length, size_t rate, size_t position) {
    return squeeze(NULL, rate, position, out, length);
}

size_t keccak_absorb_bytes(const uint8_t *in, size_t length, size_t rate, size_t position) {
    if (__builtin_expect(is_whole_lanes(position, in, length), 1)) {
        return transfer_lanes(rate, position, (word *)in, length, true);
    }
    return absorb_any(in, length, rate, position);
}

size_t keccak_squeeze_bytes(uint8_t *out, size_t length, size_t rate, size_t position) {
    if (__builtin_expect(is_whole_lanes(position, out, length), 1)) {
        return transfer_lanes(rate, position, (word *)out, length, false);
    }
    return squeeze_any(out, length, rate, position);
}

void keccak_pad(size_t rate, size_t position, uint8_t suffix) {
    pad_and_permute(NULL, rate, position, suffix);
}

void keccak_absorb_message(const uint8_t *in, size_t length, size_t rate, uint8_t suffix) {
    keccak_clear(NULL);
    pad_and_permute(NULL, rate, absorb(NULL, rate, 0, in, length), suffix);
}

void fast_keccak(word lanes[2 * KECCAK_LANES]) {
    keccak_clear(NULL);
    keccak_absorb(NULL, 0, lanes, KECCAK_LANES);
    keccak_permute(NULL);
    keccak_squeeze(NULL, 0, lanes, KECCAK_LANES);
}

#else

void fast_sponge_start(fast_sponge *hash, size_t rate) {
    keccak_clear(&hash->state);
    hash->rate = rate;
    hash->position = 0;
}

void fast_sponge_start_padded(fast_sponge *hash, size_t rate, const word *padded, size_t length) {
    absorb_padded(hash, rate, padded, length);
}

NEVER_INLINE void fast_sponge_absorb(fast_sponge *hash, const uint8_t *in, size_t length) {
    hash->position = absorb(&hash->state, hash->rate, hash->position, in, length);
}

void fast_sponge_finish(fast_sponge *hash, uint8_t suffix) {
    const size_t position = hash->position;
    hash->position = 0;
    pad_and_permute(&hash->state, hash->rate, position, suffix);
}

NEVER_INLINE void fast_sponge_squeeze(fast_sponge *hash, uint8_t *out, size_t length) {
    hash->position = squeeze(&hash->state, hash->rate, hash->position, out, length);
}

static NEVER_INLINE void absorb_message(fast_sponge *hash, const uint8_t *in, size_t length, size_t rate,
                                        uint8_t suffix) {
    fast_sponge_start(hash, rate);
    pad_and_permute(&hash->state, rate, absorb(&hash->state, rate, 0, in, length), suffix);
}

void fast_shake128_start(fast_sponge *hash, const uint8_t *in, size_t length) {
    absorb_message(hash, in, length, SHAKE128_RATE, SHAKE_SUFFIX);
}

void fast_shake256_start(fast_sponge *hash, const uint8_t *in, size_t length) {
    absorb_message(hash, in, length, SHAKE256_RATE, SHAKE_SUFFIX);
}

ALWAYS_INLINE void hash_message(uint8_t *out, size_t out_length, const uint8_t *in, size_t length,
                                size_t rate, uint8_t suffix) {
    fast_sponge hash;
    absorb_message(&hash, in, length, rate, suffix);
    fast_sponge_squeeze(&hash, out, out_length);
}

void fast_shake128(uint8_t *out, size_t out_length, const uint8_t *in, size_t length) {
    hash_message(out, out_length, in, length, SHAKE128_RATE, SHAKE_SUFFIX);
}

void fast_shake256(uint8_t *out, size_t out_length, const uint8_t *in, size_t length) {
    hash_message(out, out_length, in, length, SHAKE256_RATE, SHAKE_SUFFIX);
}

void fast_sha3_256(uint8_t out[32], const uint8_t *in, size_t length) {
    hash_message(out, 32, in, length, SHA3_256_RATE, SHA3_SUFFIX);
}

void fast_sha3_512(uint8_t out[64], const uint8_t *in, size_t length) {
    hash_message(out, 64, in, length, SHA3_512_RATE, SHA3_SUFFIX);
}

void fast_keccak(word lanes[2 * KECCAK_LANES]) {
    keccak_permute((keccak_state *)lanes);
}

#endif
