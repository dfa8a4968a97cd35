/* Which buffers of an operation must lie apart. The sizes are those of the api.h that was included. */
#ifndef COMMON_OVERLAPS_H
#define COMMON_OVERLAPS_H

#include "common/bytes.h"

ALWAYS_INLINE bool keypair_buffers_overlap(const uint8_t *pk, const uint8_t *sk, const uint8_t *coins) {
    return overlap(pk, CRYPTO_PUBLICKEYBYTES, sk, CRYPTO_SECRETKEYBYTES) ||
           overlap(pk, CRYPTO_PUBLICKEYBYTES, coins, CRYPTO_KEYPAIRCOINBYTES) ||
           overlap(sk, CRYPTO_SECRETKEYBYTES, coins, CRYPTO_KEYPAIRCOINBYTES);
}

#ifdef CRYPTO_CIPHERTEXTBYTES
/* The coins are read first and the shared secret is written last, as it is in decapsulation. */
ALWAYS_INLINE bool encapsulation_buffers_overlap(const uint8_t *ct, const uint8_t *ss, const uint8_t *pk) {
    return overlap(ct, CRYPTO_CIPHERTEXTBYTES, ss, CRYPTO_BYTES) ||
           overlap(ct, CRYPTO_CIPHERTEXTBYTES, pk, CRYPTO_PUBLICKEYBYTES);
}
#endif

#endif
