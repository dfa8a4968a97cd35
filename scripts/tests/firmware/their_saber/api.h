#include <stdint.h>

#define THEIRS_CRYPTO_SECRETKEYBYTES 1568
#define THEIRS_CRYPTO_PUBLICKEYBYTES 672
#define THEIRS_CRYPTO_CIPHERTEXTBYTES 736
#define THEIRS_CRYPTO_BYTES 32

int THEIRS_crypto_kem_keypair(uint8_t *pk, uint8_t *sk);
int THEIRS_crypto_kem_enc(uint8_t *ct, uint8_t *ss, const uint8_t *pk);
int THEIRS_crypto_kem_dec(uint8_t *ss, const uint8_t *ct, const uint8_t *sk);
