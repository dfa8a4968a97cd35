/*
 * H, that is SHA3-256, of a message that is absorbed a few blocks at a time, between other work.
 *
 * That pays only on the Keccak unit, which permutes meanwhile and needs no sponge to be passed on. Nothing
 * else may hash until the digest is finished. Software leaves the whole message to read_digest.
 * All counts and lengths are constants.
 */
#ifndef SABER_DIGEST_H
#define SABER_DIGEST_H

#include "hash/fast.h"

#define DIGEST_BLOCKS(length) ((length) / SHA3_256_RATE)

#ifdef KECCAK_IN_UNIT

/* For a function with a sponge. Only software's is large enough to need a frame of its own. */
#define WITH_SPONGE ALWAYS_INLINE

/* Absorbs `count` blocks from block `first` on. Block 0 starts the digest. */
ALWAYS_INLINE void digest_blocks(const uint8_t *message, size_t first, size_t count) {
    fast_sponge hash = {.rate = SHA3_256_RATE};
    if (first == 0 && count > 0) {
        fast_sponge_start(&hash, SHA3_256_RATE);
    }
    if (count > 0) {
        fast_sponge_absorb(&hash, message + first * SHA3_256_RATE, count * SHA3_256_RATE);
    }
}

/* Absorbs all that follows `done` blocks. Other work may again come before read_digest. */
ALWAYS_INLINE void pad_digest(const uint8_t *message, size_t length, size_t done) {
    fast_sponge hash = {.rate = SHA3_256_RATE};
    if (done == 0) {
        fast_sponge_start(&hash, SHA3_256_RATE);
    }
    fast_sponge_absorb(&hash, message + done * SHA3_256_RATE, length - done * SHA3_256_RATE);
    fast_sponge_finish(&hash, SHA3_SUFFIX);
}

ALWAYS_INLINE void read_digest(uint8_t out[32], const uint8_t *message, size_t length) {
    (void)message, (void)length;
    fast_sponge_squeeze(&(fast_sponge){.rate = SHA3_256_RATE}, out, 32);
}

#else

#define WITH_SPONGE static NEVER_INLINE

ALWAYS_INLINE void digest_blocks(const uint8_t *message, size_t first, size_t count) {
    (void)message, (void)first, (void)count;
}

ALWAYS_INLINE void pad_digest(const uint8_t *message, size_t length, size_t done) {
    (void)message, (void)length, (void)done;
}

ALWAYS_INLINE void read_digest(uint8_t out[32], const uint8_t *message, size_t length) {
    fast_sha3_256(out, message, length);
}

#endif

ALWAYS_INLINE void finish_digest(uint8_t out[32], const uint8_t *message, size_t length, size_t done) {
    pad_digest(message, length, done);
    read_digest(out, message, length);
}

#endif
