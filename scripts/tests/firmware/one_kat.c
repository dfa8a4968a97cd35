/* One known answer with no host: prints a digest of all outputs, and each operation's cycles. */
#include <stdio.h>

#include "api.h"
#include "hash/fips202.h"
#include "platform/platform.h"

static const uint8_t coins[] WORD_ALIGNED = {COINS};

static struct {
    uint8_t pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES], ct[CRYPTO_CIPHERTEXTBYTES];
    uint8_t sent[CRYPTO_BYTES], received[CRYPTO_BYTES];
} WORD_ALIGNED out;

int main(void) {
    unsigned times[4] = {(unsigned)vx_cycles()};
    crypto_kem_keypair_derand(out.pk, out.sk, coins);
    times[1] = (unsigned)vx_cycles();
    crypto_kem_enc_derand(out.ct, out.sent, out.pk, coins + CRYPTO_KEYPAIRCOINBYTES);
    times[2] = (unsigned)vx_cycles();
    crypto_kem_dec(out.received, out.ct, out.sk);
    times[3] = (unsigned)vx_cycles();

    uint8_t digest[32];
    sha3_256(digest, (const uint8_t *)&out, sizeof out);
    for (unsigned i = 0; i < sizeof digest; i++) {
        printf("%02x", digest[i]);
    }
    printf(" %u %u %u\n", times[1] - times[0], times[2] - times[1], times[3] - times[2]);
    return 0;
}
