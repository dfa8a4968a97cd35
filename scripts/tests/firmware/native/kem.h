#include "harness.h"

/* `status` is what an operation returns for a key of arbitrary bytes. */
static void check_kem(int status) {
    uint8_t *pk = buffer(CRYPTO_PUBLICKEYBYTES), *sk = buffer(CRYPTO_SECRETKEYBYTES);
    uint8_t *ct = buffer(CRYPTO_CIPHERTEXTBYTES), *sent = buffer(CRYPTO_BYTES),
            *received = buffer(CRYPTO_BYTES);
    assert(crypto_kem_dec(received, ct, sk) == status);
    assert(crypto_kem_enc(ct, sent, pk) == status);

    assert(crypto_kem_keypair(pk, sk) == 0 && crypto_kem_enc(ct, sent, pk) == 0);
    assert(crypto_kem_dec(received, ct, sk) == 0 && memcmp(sent, received, CRYPTO_BYTES) == 0);
    ct[random() % CRYPTO_CIPHERTEXTBYTES] ^= (uint8_t)(1 << random() % 8);
    assert(crypto_kem_dec(received, ct, sk) == 0 && memcmp(sent, received, CRYPTO_BYTES) != 0);
    randombytes(ct, CRYPTO_CIPHERTEXTBYTES);
    assert(crypto_kem_dec(received, ct, sk) == 0);
    release(pk), release(sk), release(ct), release(sent), release(received);
}

int main(int argc, char **argv) {
    return run(argc, argv, crypto_kem_keypair_derand);
}
