/*
 * Saber.KEM.
 *
 * Buffers may have any alignment. They may overlap too: the call then gives the right bytes, or returns -1
 * and writes nothing. An interrupt handler may call any of these functions. Success returns 0.
 */
#ifndef SABER_API_H
#define SABER_API_H

#include <stdint.h>

#include "common/one_api.h"
#include "saber/params.h"

#define CRYPTO_PUBLICKEYBYTES (SABER_ROUNDED_BYTES + SABER_SEED_BYTES)
#define CRYPTO_SECRETKEYBYTES (SABER_PKE_SECRET_BYTES + CRYPTO_PUBLICKEYBYTES + 2 * SABER_SEED_BYTES)
#define CRYPTO_CIPHERTEXTBYTES (SABER_ROUNDED_BYTES + SABER_BYTES(SABER_ET))
#define CRYPTO_BYTES SABER_SEED_BYTES

/* The matrix seed before hashing, the secret's seed and the rejection secret, in that order. */
#define CRYPTO_KEYPAIRCOINBYTES (3 * SABER_SEED_BYTES)
#define CRYPTO_ENCCOINBYTES SABER_SEED_BYTES

#ifdef __cplusplus
extern "C" {
#endif

int crypto_kem_keypair_derand(uint8_t *pk, uint8_t *sk, const uint8_t *coins);
int crypto_kem_enc_derand(uint8_t *ct, uint8_t *ss, const uint8_t *pk, const uint8_t *coins);
int crypto_kem_dec(uint8_t *ss, const uint8_t *ct, const uint8_t *sk);

/* These two draw their coins from randombytes (common/randombytes.h), which the user supplies. */
int crypto_kem_keypair(uint8_t *pk, uint8_t *sk);
int crypto_kem_enc(uint8_t *ct, uint8_t *ss, const uint8_t *pk);

#ifdef __cplusplus
}
#endif

#endif
