/* vexsaber run sw/apps/examples/key_exchange.c --scheme ml-kem-768 */
#include <stdio.h>
#include <string.h>

#include "api.h"
#include "platform/platform.h"

int main(void) {
    static uint8_t pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES], ct[CRYPTO_CIPHERTEXTBYTES];
    /* Fixed coins suit an example only. Real ones come from an entropy source, which the SoC lacks. */
    const uint8_t key_coins[CRYPTO_KEYPAIRCOINBYTES] = {1}, message_coins[CRYPTO_ENCCOINBYTES] = {2};
    uint8_t sent[CRYPTO_BYTES], received[CRYPTO_BYTES];

    const uint64_t start = vx_cycles();
    const int failed = crypto_kem_keypair_derand(pk, sk, key_coins) ||
                       crypto_kem_enc_derand(ct, sent, pk, message_coins) || crypto_kem_dec(received, ct, sk);
    const unsigned cycles = (unsigned)(vx_cycles() - start);

    if (failed || memcmp(sent, received, sizeof sent) != 0) {
        puts("The key exchange failed.");
        return 1;
    }
    printf("Both sides have the same key, after %u cycles.\n", cycles);
    return 0;
}
