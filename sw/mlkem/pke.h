/* K-PKE, section 5 of FIPS 203. Keys and ciphertexts may have any alignment. */
#ifndef MLKEM_PKE_H
#define MLKEM_PKE_H

#include "hash/fips202.h"
#include "mlkem/poly.h"

/* The caller provides this, so that it knows how much there is to wipe. */
typedef struct {
    mlkem_prepared secret[MLKEM_K];
    mlkem_poly row[MLKEM_K];
    mlkem_poly sum; /* follows `row`, as sampling may run a block past its end */
    word bytes[MLKEM_BYTES(12) / 4];
    sponge hash;
} mlkem_memory;

void mlkem_pke_keypair(mlkem_memory *m, uint8_t *ek, uint8_t *dk, const uint8_t *d);
bool mlkem_pke_key_is_reduced(mlkem_memory *m, const uint8_t *ek);

/* Writes the ciphertext to `out`; or, if that is null, returns zero exactly if it equals `expected`. */
uint32_t mlkem_pke_encrypt(mlkem_memory *m, uint8_t *out, const uint8_t *expected, const uint8_t *ek,
                           const word *message, const uint8_t *seed);
void mlkem_pke_decrypt(mlkem_memory *m, word *message, const uint8_t *ciphertext, const uint8_t *dk);

#endif
