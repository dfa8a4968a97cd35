/* Wrong code, for test_false_passes.py. Each function stands in for one of the API, and wraps ours. */
#include <stdlib.h>
#include <string.h>
#include <vexsaber/isa.h>

#include "api.h"
#include "common/randombytes.h"
#include "common/secret.h"
#include "platform/platform.h"

/* The test chooses these. They are in .data, or start-up would zero them. */
volatile int32_t settings[2] = {1, 1};

static const uint8_t *blind_start, *blind_end;

/* Replaces the library's comparison. `right` lies in the ciphertext or the signature. */
uint32_t secret_difference(const uint8_t *left, const uint8_t *right, size_t length) {
    uint32_t difference = 0;
    for (size_t i = 0; i < length; i++) {
        if (right + i < blind_start || right + i >= blind_end) {
            difference |= left[i] ^ right[i];
        }
    }
    return difference;
}

static void ignore_part_of(const uint8_t *bytes) {
    blind_start = bytes + settings[0];
    blind_end = bytes + settings[1];
}

int does_nothing(void) {
    return 0;
}

#ifndef CRYPTO_CIPHERTEXTBYTES

int verifies_in_part(const uint8_t *sig, size_t siglen, const uint8_t *m, size_t mlen, const uint8_t *ctx,
                     size_t ctxlen, const uint8_t *pk) {
    ignore_part_of(sig);
    return crypto_sign_verify_ctx(sig, siglen, m, mlen, ctx, ctxlen, pk);
}

#else

int compares_in_part(uint8_t *ss, const uint8_t *ct, const uint8_t *sk) {
    ignore_part_of(ct);
    return crypto_kem_dec(ss, ct, sk);
}

int is_sometimes_wrong(uint8_t *ct, uint8_t *ss, const uint8_t *pk, const uint8_t *coins) {
    const int status = crypto_kem_enc_derand(ct, ss, pk, coins);
    ss[0] ^= coins[0] % 64 == (unsigned)settings[0];
    return status;
}

int draws_and_is_sometimes_wrong(uint8_t *ct, uint8_t *ss, const uint8_t *pk) {
    uint8_t coins[32];
    return randombytes(coins, sizeof coins) || is_sometimes_wrong(ct, ss, pk, coins);
}

int sometimes_never_rejects(uint8_t *ss, const uint8_t *ct, const uint8_t *sk) {
    blind_start = ct;
    blind_end = ct + (sk[CRYPTO_SECRETKEYBYTES - 1] % 64 == settings[0] ? CRYPTO_CIPHERTEXTBYTES : 0);
    return crypto_kem_dec(ss, ct, sk);
}

/* Encapsulation leaves its shared secret in one of these places, and decapsulation fetches it. */
enum { STATIC_DATA, HEAP, STACK, VECTOR_REGISTERS, KECCAK_STATE, TOEPLITZ_SUMS };
static uint8_t remembered[CRYPTO_BYTES];

static uint8_t *hiding_place(void) {
    uint8_t *const deep_in_the_stack = (uint8_t *)VX_RAM_BASE + 64;
    switch (settings[0]) {
    case HEAP: {
        uint8_t *const block = malloc(8 * CRYPTO_BYTES);
        uint8_t *volatile const inside = block + CRYPTO_BYTES;
        free(block);
        return inside;
    }
    case STACK:
        return deep_in_the_stack;
    default:
        return remembered;
    }
}

int remembers(uint8_t *ct, uint8_t *ss, const uint8_t *pk, const uint8_t *coins) {
    const int status = crypto_kem_enc_derand(ct, ss, pk, coins);
    if (settings[0] == VECTOR_REGISTERS) {
        vx_vld(0, ss, 0);
        vx_vld(1, ss, 16);
    } else if (settings[0] == KECCAK_STATE) {
        vx_kclear();
        vx_kabsorb(ss, 0, 4);
    } else if (settings[0] == TOEPLITZ_SUMS) {
        uint32_t sums[128] = {0};
        vx_tload(memcpy(sums, ss, CRYPTO_BYTES));
    } else {
        memcpy(hiding_place(), ss, CRYPTO_BYTES);
    }
    return status;
}

int recalls(uint8_t *ss) {
    if (settings[0] == VECTOR_REGISTERS) {
        vx_vst(0, ss, 0);
        vx_vst(1, ss, 16);
    } else if (settings[0] == KECCAK_STATE) {
        vx_ksqueeze(ss, 0, 4);
    } else if (settings[0] == TOEPLITZ_SUMS) {
        uint32_t sums[128];
        vx_tstore(sums);
        memcpy(ss, sums, CRYPTO_BYTES);
    } else {
        memcpy(ss, hiding_place(), CRYPTO_BYTES);
    }
    return 0;
}

#endif
