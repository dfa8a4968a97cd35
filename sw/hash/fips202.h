/*
 * SHA-3 and SHAKE (FIPS 202).
 *
 * A sponge holds its own state, so any number may be in use, and `=` copies one. It is as secret as what it
 * has absorbed, and the caller's to erase. No call leaves anything else behind, on the stack or in a unit.
 * Buffers may have any alignment and length; word-aligned multiples of eight bytes are the fast case. An
 * output may overlap the input. An interrupt handler may call any of these functions.
 */
#ifndef HASH_FIPS202_H
#define HASH_FIPS202_H

#include "hash/parked.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Start, absorb any number of times, finish, squeeze any number of times. */
void sponge_start(sponge *hash, size_t rate);
void sponge_absorb(sponge *hash, const uint8_t *in, size_t length);
void sponge_finish(sponge *hash, uint8_t suffix);
void sponge_squeeze(sponge *hash, uint8_t *out, size_t length);

/* Start, absorb and finish in one call. */
void shake128_start(sponge *hash, const uint8_t *in, size_t length);
void shake256_start(sponge *hash, const uint8_t *in, size_t length);

void shake128(uint8_t *out, size_t out_length, const uint8_t *in, size_t length);
void shake256(uint8_t *out, size_t out_length, const uint8_t *in, size_t length);
void sha3_256(uint8_t out[32], const uint8_t *in, size_t length);
void sha3_512(uint8_t out[64], const uint8_t *in, size_t length);

/* One permutation of 25 lanes. */
void keccak(word lanes[2 * KECCAK_LANES]);

#ifdef __cplusplus
}
#endif

#endif
