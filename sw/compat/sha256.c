/* SHA-224 and SHA-256 (FIPS 180-4). */
#include "common/compiler.h"
#include "sha2.h"

typedef uint32_t unit;
typedef vx_sha256_state state;
#define BLOCKS vx_sha256_blocks
#define FINISH vx_sha256_finish

/* The first 32 bits of the fractional parts of the cube roots of the first 64 primes. */
static const unit round_constants[] = {
    0x428A2F98, 0x71374491, 0xB5C0FBCF, 0xE9B5DBA5, 0x3956C25B, 0x59F111F1, 0x923F82A4, 0xAB1C5ED5,
    0xD807AA98, 0x12835B01, 0x243185BE, 0x550C7DC3, 0x72BE5D74, 0x80DEB1FE, 0x9BDC06A7, 0xC19BF174,
    0xE49B69C1, 0xEFBE4786, 0x0FC19DC6, 0x240CA1CC, 0x2DE92C6F, 0x4A7484AA, 0x5CB0A9DC, 0x76F988DA,
    0x983E5152, 0xA831C66D, 0xB00327C8, 0xBF597FC7, 0xC6E00BF3, 0xD5A79147, 0x06CA6351, 0x14292967,
    0x27B70A85, 0x2E1B2138, 0x4D2C6DFC, 0x53380D13, 0x650A7354, 0x766A0ABB, 0x81C2C92E, 0x92722C85,
    0xA2BFE8A1, 0xA81A664B, 0xC24B8B70, 0xC76C51A3, 0xD192E819, 0xD6990624, 0xF40E3585, 0x106AA070,
    0x19A4C116, 0x1E376C08, 0x2748774C, 0x34B0BCB5, 0x391C0CB3, 0x4ED8AA4A, 0x5B9CCA4F, 0x682E6FF3,
    0x748F82EE, 0x78A5636F, 0x84C87814, 0x8CC70208, 0x90BEFFFA, 0xA4506CEB, 0xBEF9A3F7, 0xC67178F2,
};

/* Likewise of the square roots of the first eight primes. */
const state vx_sha256_start = {.words = {0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A, 0x510E527F,
                                         0x9B05688C, 0x1F83D9AB, 0x5BE0CD19}};

/* The second 32 bits of those of the next eight primes. */
const state vx_sha224_start = {.words = {0xC1059ED8, 0x367CD507, 0x3070DD17, 0xF70E5939, 0xFFC00B31,
                                         0x68581511, 0x64F98FA7, 0xBEFA4FA4}};

#ifdef __riscv_zknh

#include <vexsaber/isa.h>

#define big_sigma0 vx_sha256sum0
#define big_sigma1 vx_sha256sum1
#define small_sigma0 vx_sha256sig0
#define small_sigma1 vx_sha256sig1

#else

ALWAYS_INLINE unit rotate(unit x, unsigned count) {
    return (x >> count) | (x << (32 - count));
}

ALWAYS_INLINE unit big_sigma0(unit x) {
    return rotate(x, 2) ^ rotate(x, 13) ^ rotate(x, 22);
}

ALWAYS_INLINE unit big_sigma1(unit x) {
    return rotate(x, 6) ^ rotate(x, 11) ^ rotate(x, 25);
}

ALWAYS_INLINE unit small_sigma0(unit x) {
    return rotate(x, 7) ^ rotate(x, 18) ^ (x >> 3);
}

ALWAYS_INLINE unit small_sigma1(unit x) {
    return rotate(x, 17) ^ rotate(x, 19) ^ (x >> 10);
}

#endif

#include "sha2_generic.h"
