/* A short, slow LightSaber that knows nothing of this project. It is not constant-time. */
#include <stdlib.h>
#include <string.h>

#include "api.h"
#include "fips202.h"
#include "randombytes.h"

typedef uint16_t poly[256];
void scale_add(uint16_t *sum, const uint16_t *a, int factor, unsigned count);

static void unpack(uint16_t *out, const uint8_t *in, unsigned count, unsigned width) {
    memset(out, 0, 2 * count);
    for (unsigned bit = 0; bit < count * width; bit++) {
        *out |= (in[bit / 8] >> bit % 8 & 1) << (bit % width);
        out += bit % width == width - 1;
    }
}

static void pack(uint8_t *out, const uint16_t *in, unsigned count, unsigned width) {
    memset(out, 0, count * width / 8);
    for (unsigned i = 0, bit = 0; i < count; i++) {
        for (unsigned place = 0; place < width; place++, bit++) {
            out[bit / 8] |= (in[i] >> place & 1) << bit % 8;
        }
    }
}

static void expand(uint16_t *out, unsigned count, unsigned width, const uint8_t *seed) {
    uint8_t *bytes = malloc(10 * SHAKE128_RATE);
    shake128ctx hash;
    shake128_absorb(&hash, seed, 32);
    shake128_squeezeblocks(bytes, 10, &hash);
    shake128_ctx_release(&hash);
    unpack(out, bytes, count, width);
    free(bytes);
}

static void sample(uint16_t s[512], const uint8_t *seed) {
    expand(s, 512, 10, seed);
    for (unsigned i = 0; i < 512; i++) {
        s[i] = __builtin_popcount(s[i] & 31) - __builtin_popcount(s[i] >> 5);
    }
}

static void dot(poly out, const uint16_t *a, unsigned stride, const uint16_t s[512]) {
    memset(out, 0, sizeof(poly));
    for (unsigned i = 0; i < 512; i++) {
        const uint16_t *term = a + i / 256 * stride;
        scale_add(out + i % 256, term, s[i], 256 - i % 256);
        scale_add(out, term + 256 - i % 256, -s[i], i % 256);
    }
}

static void rounded_product(uint8_t *out, const uint8_t *seed, const uint16_t s[512], int transposed) {
    uint16_t a[1024], b[512];
    expand(a, 1024, 13, seed);
    for (unsigned row = 0; row < 2; row++) {
        dot(b + 256 * row, a + row * (transposed ? 256 : 512), transposed ? 512 : 256, s);
    }
    for (unsigned i = 0; i < 512; i++) {
        b[i] = (b[i] + 4) >> 3;
    }
    pack(out, b, 512, 10);
}

static void encrypt(uint8_t *ct, const uint8_t *m, const uint8_t *seed, const uint8_t *pk) {
    uint16_t s[512], b[512], v[256];
    sample(s, seed);
    rounded_product(ct, pk + 640, s, 0);
    unpack(b, pk, 512, 10);
    dot(v, b, 256, s);
    for (unsigned i = 0; i < 256; i++) {
        v[i] = (v[i] + 4 - ((m[i / 8] >> i % 8) << 9)) >> 7;
    }
    pack(ct + 640, v, 256, 3);
}

int THEIRS_crypto_kem_keypair(uint8_t *pk, uint8_t *sk) {
    uint8_t seed[32];
    uint16_t s[512];
    randombytes(seed, 32);
    shake128(pk + 640, 32, seed, 32);
    randombytes(seed, 32);
    sample(s, seed);
    rounded_product(pk, pk + 640, s, 1);
    pack(sk, s, 512, 13);
    memcpy(sk + 832, pk, 672);
    sha3_256(sk + 1504, pk, 672);
    randombytes(sk + 1536, 32);
    return 0;
}

int THEIRS_crypto_kem_enc(uint8_t *ct, uint8_t *ss, const uint8_t *pk) {
    uint8_t input[64], key[64];
    randombytes(input, 32);
    sha3_256(input, input, 32);
    sha3_256(input + 32, pk, 672);
    sha3_512(key, input, 64);
    encrypt(ct, input, key + 32, pk);
    sha3_256(key + 32, ct, 736);
    sha3_256(ss, key, 64);
    return 0;
}

int THEIRS_crypto_kem_dec(uint8_t *ss, const uint8_t *ct, const uint8_t *sk) {
    uint8_t input[64], key[64], again[736];
    uint16_t s[512], b[512], v[256];
    unpack(s, sk, 512, 13);
    unpack(b, ct, 512, 10);
    dot(v, b, 256, s);
    unpack(b, ct + 640, 256, 3);
    for (unsigned i = 0; i < 256; i++) {
        v[i] = (v[i] + 196 - (b[i] << 7)) >> 9;
    }
    pack(input, v, 256, 1);
    memcpy(input + 32, sk + 1504, 32);
    sha3_512(key, input, 64);
    encrypt(again, input, key + 32, sk + 832);

    sha3_256incctx hash;
    sha3_256(key + 32, ct, 736);
    sha3_256_inc_init(&hash);
    sha3_256_inc_absorb(&hash, memcmp(again, ct, 736) ? sk + 1536 : key, 32);
    sha3_256_inc_absorb(&hash, key + 32, 32);
    sha3_256_inc_finalize(ss, &hash);
    return 0;
}
