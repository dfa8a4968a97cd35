/* The helpers of sw/compat, through their headers, as functions that a test can call. */
#include "aes-publicinputs.h"
#include "aes.h"
#include "crypto_hashblocks_sha512.h"
#include "keccakf1600.h"
#include "nistseedexpander.h"
#include "sha2.h"
#include "sp800-185.h"

/* One block by itself if there is one, and the rest on a copy of the context. */
#define SHA2(name, block_bytes)                                                                              \
    void test_##name(uint8_t *out, const uint8_t *in, size_t length) {                                       \
        const size_t blocks = length >= block_bytes;                                                         \
        name##ctx hash, copy;                                                                                \
        name##_inc_init(&hash);                                                                              \
        name##_inc_blocks(&hash, in, blocks);                                                                \
        name##_inc_ctx_clone(&copy, &hash);                                                                  \
        name##_inc_finalize(out, &copy, in + blocks * block_bytes, length - blocks * block_bytes);           \
        name(out + 64, in, length);                                                                          \
    }

SHA2(sha224, 64)
SHA2(sha256, 64)
SHA2(sha384, 128)
SHA2(sha512, 128)

/* Three blocks in ECB mode, and then 70 bytes of the stream. */
#define AES(name)                                                                                            \
    void test_##name(uint8_t *out, const uint8_t *key, const uint8_t *in) {                                  \
        name##ctx expanded;                                                                                  \
        name##_ecb_keyexp(&expanded, key);                                                                   \
        name##_ecb(out, in, 3, &expanded);                                                                   \
        name##_ctr_keyexp(&expanded, key);                                                                   \
        name##_ctr(out + 48, 70, in, &expanded);                                                             \
    }

AES(aes128)
AES(aes192)
AES(aes256)

void test_cshake(uint8_t *out, const uint8_t *text, size_t length) {
    cshake128(out, 200, text, 0, text, length, text, 9);
    cshake256(out + 200, 200, text, 0, text, length, text, 9);
}

void test_aes_publicinputs(uint8_t *out, const uint8_t *key, const uint8_t *in) {
    aes192ctx_publicinputs expanded;
    aes192_ecb_keyexp_publicinputs(&expanded, key);
    aes192_ecb_publicinputs(out, in, 3, &expanded);
    aes192_ctr_publicinputs(out + 48, 70, in, &expanded);
}

void test_cshake_simple(uint8_t *out, const uint8_t *text, size_t length) {
    shake256ctx hash;
    cshake128_simple(out, 200, 0x4241, text, length);
    cshake256_simple_absorb(&hash, 0x4241, text, length);
    cshake256_simple_squeezeblocks(out + 200, 2, &hash);
}

/* SHAKE128 of one short block, without its first three bytes. */
void test_bare_keccak(uint8_t *out, const uint8_t *text, size_t length) {
    uint64_t lanes[25] = {0};
    KeccakF1600_StateXORBytes(lanes, text, 0, length);
    KeccakF1600_StateXORBytes(lanes, (const uint8_t *)"\x1F", length, 1);
    KeccakF1600_StateXORBytes(lanes, (const uint8_t *)"\x80", SHAKE128_RATE - 1, 1);
    KeccakF1600_StatePermute(lanes);
    KeccakF1600_StateExtractBytes(lanes, out, 3, SHAKE128_RATE - 3);
}

int test_hashblocks(uint8_t *chain, const uint8_t *padded, size_t length) {
    for (unsigned i = 0; i < 64; i++) {
        chain[i] = (uint8_t)(vx_sha512_start.words[i / 8] >> (56 - 8 * (i % 8)));
    }
    return crypto_hashblocks_sha512(chain, padded, length);
}

int test_seedexpander(uint8_t *out, const uint8_t *seed, const uint8_t *diversifier) {
    AES_XOF_struct expander;
    seedexpander_init(&expander, seed, diversifier, 5001);
    seedexpander(&expander, out, 5);
    seedexpander(&expander, out + 5, 4995);
    return seedexpander(&expander, out, 1);
}
