/*
 * Every step between packed bytes and the multiplier. steps.c gives each a portable default that
 * goes through 16-bit coefficients; an implementation replaces those that it can do better, for
 * example by transforming straight from the bytes.
 *
 * Packed polynomials are word-aligned, and no two arguments of a call overlap. Secrets travel as
 * `nibbles`: 4-bit two's complement, packed like every other width. The store steps may destroy
 * the product and the scratch polynomial.
 */
#ifndef SABER_STEPS_H
#define SABER_STEPS_H

#include "saber/multiplier.h"

#define SABER_NIBBLE_WORDS SABER_WORDS(4)

/* Binomial samples from mu bits each. */
void saber_sample(word *nibbles, const word *noise);

/* To and from the secret key's 13-bit fields. Decoding reads only the low four bits of each. */
void saber_encode_secret(word *packed_13, const word *nibbles);
void saber_decode_secret(word *nibbles, const word *packed_13);

/* Unpack and prepare. 13-bit fields are taken as signed; 10-bit fields may be taken either way. */
void saber_load_secret(saber_secret *out, const word *nibbles);
void saber_load_13(saber_public *out, const word *packed_13);
void saber_load_10(saber_public *out, const word *packed_10);

/* Finish the product v, and pack (v + h1) >> 3 at 10 bits. */
void saber_store_rounded(word *packed_10, saber_product *v, saber_poly *scratch);

/* Finish, and pack (v + h1 - 512 m) >> (10 - eT) at eT bits. */
void saber_store_encrypted(word *packed_et, saber_product *v, saber_poly *scratch, const word *message);

/* Finish, and pack (v + h2 - (c << (10 - eT))) >> 9 at one bit. */
void saber_store_decrypted(word *message, saber_product *v, saber_poly *scratch, const word *packed_et);

/* Only for builds that keep their sums packed (memory.h): finish and add to a sum; round or encrypt a sum. */
void saber_store_added(word *packed_13, saber_product *v, saber_poly *scratch);
void saber_round_sum(word *packed_10, const word *packed_13);
void saber_encrypt_sum(word *packed_et, const word *packed_13, const word *message);

#endif
