/* The compression of SHA-512, as pqm4 takes it from SUPERCOP. */
#ifndef COMPAT_CRYPTO_HASHBLOCKS_SHA512_H
#define COMPAT_CRYPTO_HASHBLOCKS_SHA512_H

#include "sha2.h"

/* `chain` is eight big-endian words. Returns how many bytes are left after the last whole block. */
static inline int crypto_hashblocks_sha512(uint8_t chain[64], const uint8_t *in, unsigned long long length) {
    vx_sha512_state hash = {{0}, 0};
    for (unsigned i = 0; i < 64; i++) {
        hash.words[i / 8] = hash.words[i / 8] << 8 | chain[i];
    }
    vx_sha512_blocks(&hash, in, (size_t)(length / 128));
    for (unsigned i = 0; i < 64; i++) {
        chain[i] = (uint8_t)(hash.words[i / 8] >> (56 - 8 * (i % 8)));
    }
    return (int)(length % 128);
}

#endif
