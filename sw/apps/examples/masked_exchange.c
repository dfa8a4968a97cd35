/* vexsaber run sw/apps/examples/masked_exchange.c --scheme ml-kem-768 --soc masked */
#include <stdio.h>
#include <string.h>

#include "api.h"
#include "hash/fips202.h"
#include "platform/platform.h"

/* A counter suits an example only: masks that can be guessed hide nothing. The SoC has no entropy source. */
int randombytes(uint8_t *out, size_t length) {
    static uint8_t calls;
    calls++;
    shake256(out, length, &calls, sizeof calls);
    return 0;
}

int main(void) {
    static uint8_t pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES], ct[CRYPTO_CIPHERTEXTBYTES];
    static uint8_t masked_sk[CRYPTO_MASKED_SECRETKEYBYTES];
    uint8_t sent[CRYPTO_BYTES], shares[CRYPTO_MASKED_BYTES];

    /* These read secrets unprotected, so they belong where no one measures. Only masked_sk is then kept. */
    int failed = crypto_kem_keypair(pk, sk) || crypto_kem_masked_split(masked_sk, sk);
    memset(sk, 0, sizeof sk);
    failed = failed || crypto_kem_enc(ct, sent, pk);

    const uint64_t start = vx_cycles();
    failed = failed || crypto_kem_masked_dec(shares, ct, masked_sk);
    const unsigned cycles = (unsigned)(vx_cycles() - start);

    /* A real device hands both shares to a masked cipher. Joining them shows the key. */
    for (unsigned i = 0; i < CRYPTO_BYTES && !failed; i++) {
        failed = (shares[i] ^ shares[CRYPTO_BYTES + i]) != sent[i];
    }
    if (failed) {
        puts("The key exchange failed.");
        return 1;
    }
    printf("The shares give the sender's key, after %u cycles.\n", cycles);
    return 0;
}
