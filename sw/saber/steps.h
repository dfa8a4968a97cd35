/*
 * Every step between packed bytes and the multiplier. steps.c gives each a portable default that
 * goes through 16-bit coefficients; an implementation replaces those that it can do better, for
 * example by transforming straight from the bytes.
 *
 * Packed polynomials are word-aligned, and no two arguments of a call overlap. Secrets travel as
 * `nibbles`: 4-bit two's complement, packed like every other width.
 */
#ifndef SABER_STEPS_H
#define SABER_STEPS_H

#include "saber/multiplier.h"

#define SABER_NIBBLE_WORDS SABER_WORDS(4)

typedef word packed_poly[SABER_WORDS(SABER_EQ)];
typedef word small_vector[SABER_L][SABER_NIBBLE_WORDS];

/* Binomial samples from mu bits each. */
void saber_sample(word *nibbles, const word *noise);

/* To and from the secret key's 13-bit fields. Decoding reads only the low four bits of each. */
void saber_encode_secret(word *packed_13, const word *nibbles);
void saber_decode_secret(word *nibbles, const word *packed_13);

/* The inverse of saber_unpack_secret. */
void saber_pack_secret(word *nibbles, const saber_poly *s);

/* As signed values, except that 10-bit fields may be taken either way. */
void saber_unpack_secret(saber_poly *out, const word *nibbles);
void saber_unpack_13(saber_poly *out, const word *packed_13);
void saber_unpack_10(saber_poly *out, const word *packed_10);

/* Where any residue modulo 2^13 will do. The default is saber_unpack_13. */
void saber_unpack_residues(saber_poly *out, const word *packed_13);

/* Unpack and prepare. */
void saber_load_secret(saber_secret *out, const word *nibbles);
void saber_load_13(saber_public *out, const word *packed_13);
void saber_load_10(saber_public *out, const word *packed_10);

/* (v + h1) >> 3 */
void saber_round(word *packed_10, const saber_poly *v);

/* Zero exactly when saber_round would give these bytes, which may have any alignment. */
uint32_t saber_round_difference(const saber_poly *v, const uint8_t *expected, packed_poly scratch);

/* (v + h1 - 512 m) >> (10 - eT) */
void saber_add_message(word *packed_et, const saber_poly *v, const word *message);

/* As saber_round_difference, for the bytes of saber_add_message. */
uint32_t saber_message_difference(const saber_poly *v, const word *message, const uint8_t *expected,
                                  packed_poly scratch);

/* (v + h2 - (c << (10 - eT))) >> 9 */
void saber_recover_message(word *message, const saber_poly *v, const word *packed_et);

/*
 * These drive the Keccak unit, and have no portable form. The macros below say whether they exist.
 *
 * saber_sample of polynomial j of a SHAKE128 stream, which stands there. They read it as stream.h would.
 */
void saber_squeeze_secret_0(word *nibbles, packed_poly scratch);
void saber_squeeze_secret_1(word *nibbles, packed_poly scratch);
void saber_squeeze_secret_2(word *nibbles, packed_poly scratch);
void saber_squeeze_secret_3(word *nibbles, packed_poly scratch);

/*
 * saber_round, to the last polynomial of a word-aligned public key or ciphertext. A digest holds the whole
 * blocks before that polynomial, and afterwards those before its end.
 */
void saber_round_last(word *output, const saber_poly *v);

#if defined(KECCAK_IN_UNIT) && defined(VX_PROVIDES_saber_squeeze_secret_0)
#define SAMPLES_FROM_KECCAK true
#else
#define SAMPLES_FROM_KECCAK false
#endif
#if defined(KECCAK_IN_UNIT) && defined(VX_PROVIDES_saber_round_last)
#define ROUNDS_INTO_KECCAK true
#else
#define ROUNDS_INTO_KECCAK false
#endif

/* For builds that keep their sums packed: see memory.h. */
void saber_add_packed(word *packed_13, const saber_poly *v);

#endif
