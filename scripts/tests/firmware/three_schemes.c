/* Every operation of three schemes, with no host. Prints a digest of each one's outputs, and its cycles. */
#include <stdio.h>

#include <vexsaber/ml-dsa-65.h>
#include <vexsaber/ml-kem-768.h>
#include <vexsaber/saber.h>

#include "hash/fips202.h"
#include "platform/platform.h"

static const uint8_t coins[96] WORD_ALIGNED = {1, 2, 3};

static void report(const void *outputs, size_t length, unsigned start, int failed) {
    const unsigned cycles = (unsigned)vx_cycles() - start;
    uint8_t digest[32];
    sha3_256(digest, outputs, length);
    for (unsigned i = 0; i < 8; i++) {
        printf("%02x", digest[i]);
    }
    printf(" %d %u\n", failed, cycles);
}

#define RUN_KEM(name, NAME)                                                                                  \
    do {                                                                                                     \
        static struct {                                                                                      \
            uint8_t pk[NAME##_CRYPTO_PUBLICKEYBYTES], sk[NAME##_CRYPTO_SECRETKEYBYTES];                      \
            uint8_t ct[NAME##_CRYPTO_CIPHERTEXTBYTES];                                                       \
            uint8_t sent[NAME##_CRYPTO_BYTES], received[NAME##_CRYPTO_BYTES];                                \
        } WORD_ALIGNED out;                                                                                  \
        const unsigned start = (unsigned)vx_cycles();                                                        \
        int failed = name##_crypto_kem_keypair_derand(out.pk, out.sk, coins);                                \
        failed |= name##_crypto_kem_enc_derand(out.ct, out.sent, out.pk, coins);                             \
        failed |= name##_crypto_kem_dec(out.received, out.ct, out.sk);                                       \
        report(&out, sizeof out, start, failed);                                                             \
    } while (0)

static void run_signature(void) {
    static struct {
        uint8_t pk[ML_DSA_65_CRYPTO_PUBLICKEYBYTES], sk[ML_DSA_65_CRYPTO_SECRETKEYBYTES];
        uint8_t signature[ML_DSA_65_CRYPTO_BYTES];
    } WORD_ALIGNED out;
    size_t length;
    const unsigned start = (unsigned)vx_cycles();
    int failed = ml_dsa_65_crypto_sign_keypair_derand(out.pk, out.sk, coins);
    failed |= ml_dsa_65_crypto_sign_signature_ctx_derand(out.signature, &length, coins, sizeof coins, NULL, 0,
                                                         out.sk, coins);
    failed |= ml_dsa_65_crypto_sign_verify(out.signature, length, coins, sizeof coins, out.pk);
    report(&out, sizeof out.pk + sizeof out.sk + sizeof out.signature, start, failed);
}

int main(void) {
    RUN_KEM(saber, SABER);
    RUN_KEM(ml_kem_768, ML_KEM_768);
    run_signature();
    return 0;
}
