/* Runs each operation that has a secret, and raises a pin as it returns. The host fills in the coins. */
#include <string.h>

#include "api.h"
#include "platform/platform.h"

#define COIN_BYTES 128

/* The caller's own data: the only place where secrets may stay. */
struct {
    uint8_t coins[COIN_BYTES];
    uint8_t pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES];
    uint8_t result[CRYPTO_BYTES] __attribute__((aligned(4)));
#ifdef CRYPTO_CIPHERTEXTBYTES
#ifdef MASKED
    uint8_t masked_sk[CRYPTO_MASKED_SECRETKEYBYTES], shares[CRYPTO_MASKED_BYTES];
#endif
    uint8_t ct[CRYPTO_CIPHERTEXTBYTES] __attribute__((aligned(4)));
#endif
} buffers __attribute__((aligned(4), section(".data.buffers")));

int randombytes(uint8_t *out, size_t length) {
    static size_t used;
    memcpy(out, buffers.coins + used % COIN_BYTES, length);
    used += length;
    return 0;
}

static inline void report(int status) {
    VX_REGISTER(VX_PINS) = status == 0 ? VX_PIN_MEASURING : VX_PIN_HALTED;
    VX_REGISTER(VX_PINS) = 0;
}

int main(void) {
#ifdef CRYPTO_CIPHERTEXTBYTES
    report(crypto_kem_keypair(buffers.pk, buffers.sk));
    report(crypto_kem_enc(buffers.ct, buffers.result, buffers.pk));
    report(crypto_kem_dec(buffers.result, buffers.ct, buffers.sk));
#ifdef MASKED
    report(crypto_kem_masked_split(buffers.masked_sk, buffers.sk));
    report(crypto_kem_masked_dec(buffers.shares, buffers.ct, buffers.masked_sk));
#endif
#else
    static size_t length;
    report(crypto_sign_keypair(buffers.pk, buffers.sk));
    /* Signing leaves mu, which is public. With one hash of the public key, all runs have the same. */
    memset(buffers.sk + MLDSA_SK_PUBLIC_HASH, 0, MLDSA_HASH_BYTES);
    report(crypto_sign_signature(buffers.result, &length, (const uint8_t *)"message", 7, buffers.sk));
#endif
}
