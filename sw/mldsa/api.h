/*
 * ML-DSA (FIPS 204).
 *
 * Buffers may have any alignment. They may overlap too: the call then gives the right bytes, or returns -1
 * and writes only a length of 0. An interrupt handler may call any of these functions. Success returns 0.
 * An invalid signature, a wrong length or a context of over 255 bytes returns -1. So does signing that gives
 * up, which zeroes the signature.
 *
 * `rnd` is 32 fresh random bytes for hedged signing, or null for deterministic signing. The forms
 * without it are hedged, and draw from randombytes (common/randombytes.h), which the user supplies.
 */
#ifndef MLDSA_API_H
#define MLDSA_API_H

#include <stddef.h>
#include <stdint.h>

#include "common/one_api.h"
#include "mldsa/params.h"
#include "mldsa/prehash.h"

#define CRYPTO_PUBLICKEYBYTES (MLDSA_PK_T1 + MLDSA_K * MLDSA_BYTES(MLDSA_T1_BITS))
#define CRYPTO_SECRETKEYBYTES (MLDSA_SK_T0 + MLDSA_K * MLDSA_BYTES(MLDSA_D))
#define CRYPTO_BYTES (MLDSA_SIGNATURE_HINTS + MLDSA_OMEGA + MLDSA_K)
#define CRYPTO_KEYPAIRCOINBYTES MLDSA_SEED_BYTES

#ifdef __cplusplus
extern "C" {
#endif

int crypto_sign_keypair(uint8_t *pk, uint8_t *sk);
int crypto_sign_keypair_derand(uint8_t *pk, uint8_t *sk, const uint8_t *coins);

/* Algorithms 2 and 3. The short forms have an empty context. */
int crypto_sign_signature(uint8_t *sig, size_t *siglen, const uint8_t *m, size_t mlen, const uint8_t *sk);
int crypto_sign_signature_ctx(uint8_t *sig, size_t *siglen, const uint8_t *m, size_t mlen, const uint8_t *ctx,
                              size_t ctxlen, const uint8_t *sk);
int crypto_sign_signature_ctx_derand(uint8_t *sig, size_t *siglen, const uint8_t *m, size_t mlen,
                                     const uint8_t *ctx, size_t ctxlen, const uint8_t *sk,
                                     const uint8_t *rnd);
int crypto_sign_verify(const uint8_t *sig, size_t siglen, const uint8_t *m, size_t mlen, const uint8_t *pk);
int crypto_sign_verify_ctx(const uint8_t *sig, size_t siglen, const uint8_t *m, size_t mlen,
                           const uint8_t *ctx, size_t ctxlen, const uint8_t *pk);

/* The signature followed by the message, with pqm4's size_t lengths. */
int crypto_sign(uint8_t *sm, size_t *smlen, const uint8_t *m, size_t mlen, const uint8_t *sk);
int crypto_sign_open(uint8_t *m, size_t *mlen, const uint8_t *sm, size_t smlen, const uint8_t *pk);

/* Algorithms 4 and 5, given the digest. */
int crypto_sign_signature_prehash(uint8_t *sig, size_t *siglen, const uint8_t *digest, size_t digestlen,
                                  mldsa_prehash hash, const uint8_t *ctx, size_t ctxlen, const uint8_t *sk,
                                  const uint8_t *rnd);
int crypto_sign_verify_prehash(const uint8_t *sig, size_t siglen, const uint8_t *digest, size_t digestlen,
                               mldsa_prehash hash, const uint8_t *ctx, size_t ctxlen, const uint8_t *pk);

/* Algorithms 7 and 8: `m` is the formatted message M'. */
int crypto_sign_signature_internal(uint8_t *sig, size_t *siglen, const uint8_t *m, size_t mlen,
                                   const uint8_t *sk, const uint8_t *rnd);
int crypto_sign_verify_internal(const uint8_t *sig, size_t siglen, const uint8_t *m, size_t mlen,
                                const uint8_t *pk);

/* The same, given the 64 bytes of mu. */
int crypto_sign_signature_extmu(uint8_t *sig, size_t *siglen, const uint8_t *mu, const uint8_t *sk,
                                const uint8_t *rnd);
int crypto_sign_verify_extmu(const uint8_t *sig, size_t siglen, const uint8_t *mu, const uint8_t *pk);

#ifdef __cplusplus
}
#endif

#endif
