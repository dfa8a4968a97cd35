/*
 * K-PKE, section 5 of FIPS 203. Keys and ciphertexts may have any alignment. Each function has its
 * mlkem_memory on the stack, and leaves the wiping to its caller.
 */
#ifndef MLKEM_PKE_H
#define MLKEM_PKE_H

#include "mlkem/memory.h"

/* Algorithm 13. */
void mlkem_pke_keypair(uint8_t *ek, uint8_t *dk, const uint8_t *d, mlkem_public_memory *unwiped);

/* Section 7.2. */
bool mlkem_pke_key_is_reduced(const uint8_t *ek);

/* Algorithm 14. The counter and the padding are written behind the 32 bytes of r. */
void mlkem_pke_encrypt(uint8_t *c, const uint8_t *ek, const word *m, word r[MLKEM_PADDED_SEED_WORDS],
                       mlkem_public_memory *unwiped);

/* Zero exactly if encryption gives c. It keeps only one polynomial of its own ciphertext at a time. */
uint32_t mlkem_pke_encryption_difference(const uint8_t *c, const uint8_t *ek, const word *m,
                                         word r[MLKEM_PADDED_SEED_WORDS], mlkem_public_memory *unwiped);

/* Algorithm 15. Meanwhile it calls absorb_key_block of key_hash.h, for the ek that lies directly behind dk.
 */
void mlkem_pke_decrypt(word *m, const uint8_t *c, const uint8_t *dk);

#endif
