/* Hashing the long inputs, which are public: a message, and the public key. */
#ifndef MLDSA_PUBLIC_HASH_H
#define MLDSA_PUBLIC_HASH_H

#include "common/bytes.h"
#include "hash/fast.h"
#include "mldsa/api.h"

#if defined(KECCAK_IN_UNIT) && defined(VX_HAS_BITFIELD)

/* Eight fields are as many bytes as each has bits, and may lie at any address. */
#define WIDEST_FIELD 13

/* Each block is copied to an aligned place, while the unit permutes the one before. Returns the rest. */
static NEVER_INLINE const uint8_t *absorb_unaligned_blocks(const uint8_t *in, const uint8_t *end) {
    word copy[SHAKE256_RATE / 4];
    ROLLED while (end - in >= SHAKE256_RATE) {
        uint8_t *out = (uint8_t *)copy;
        UNROLLED for (unsigned pair = 0; pair < SHAKE256_RATE / (2 * WIDEST_FIELD); pair++) {
            in = vx_vldb_h(1, vx_vldb_h(0, in, WIDEST_FIELD), WIDEST_FIELD);
            out = vx_vstb_h(1, vx_vstb_h(0, out, WIDEST_FIELD), WIDEST_FIELD);
        }
        in = vx_vldb_h(0, in, SHAKE256_RATE % (2 * WIDEST_FIELD));
        vx_vstb_h(0, out, SHAKE256_RATE % (2 * WIDEST_FIELD));
        keccak_absorb(NULL, 0, copy, SHAKE256_RATE / KECCAK_LANE_BYTES);
        keccak_permute(NULL);
    }
    return in;
}

/* fast_sponge_absorb for SHAKE256. The header of two bytes leaves even an aligned message out of step. */
ALWAYS_INLINE void absorb_public(fast_sponge *hash, const uint8_t *in, size_t length) {
    const size_t head = hash->position == 0 ? 0 : SHAKE256_RATE - hash->position;
    if (length >= head + SHAKE256_RATE && !is_word_aligned(in + head)) {
        fast_sponge_absorb(hash, in, head);
        const uint8_t *const end = in + length;
        in = absorb_unaligned_blocks(in + head, end);
        length = (size_t)(end - in);
    }
    fast_sponge_absorb(hash, in, length);
}

/* tr = H(pk) */
ALWAYS_INLINE void hash_public_key(uint8_t *tr, const uint8_t *pk) {
    if (__builtin_expect(is_word_aligned(pk), 1)) {
        fast_shake256(tr, MLDSA_HASH_BYTES, pk, CRYPTO_PUBLICKEYBYTES);
        return;
    }
    fast_sponge hash;
    fast_sponge_start(&hash, SHAKE256_RATE);
    absorb_public(&hash, pk, CRYPTO_PUBLICKEYBYTES);
    fast_sponge_finish(&hash, SHAKE_SUFFIX);
    fast_sponge_squeeze(&hash, tr, MLDSA_HASH_BYTES);
}

#else
#define absorb_public fast_sponge_absorb
#define hash_public_key(tr, pk) fast_shake256(tr, MLDSA_HASH_BYTES, pk, CRYPTO_PUBLICKEYBYTES)
#endif

#endif
