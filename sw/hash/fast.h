/*
 * The functions of hash/fips202.h for code that has claimed the units, as in common/claim.h.
 *
 * On the Keccak unit the state stays there from call to call, and a permutation goes on after a call has
 * returned. So starting a fast sponge, or any one-call function, ends the fast sponge before it. Nothing is
 * erased until the operation ends. hash/padded.h is cheaper still.
 */
#ifndef HASH_FAST_H
#define HASH_FAST_H

#include "hash/keccak.h"

#define SHAKE128_RATE 168
#define SHAKE256_RATE 136
#define SHA3_256_RATE 136
#define SHA3_512_RATE 72

/* The domain bits with the first bit of the padding. */
#define SHA3_SUFFIX 0x06
#define SHAKE_SUFFIX 0x1F

typedef struct {
    size_t rate;
    size_t position; /* bytes of the current block already absorbed or squeezed */
    keccak_state state;
} fast_sponge;

#ifdef __cplusplus
extern "C" {
#endif

void fast_keccak(word lanes[2 * KECCAK_LANES]);

#ifdef KECCAK_IN_UNIT
#include "hash/impl/unit/sponge.h" /* the same functions, inline */
#else

void fast_sponge_start(fast_sponge *hash, size_t rate);
void fast_sponge_absorb(fast_sponge *hash, const uint8_t *in, size_t length);
void fast_sponge_finish(fast_sponge *hash, uint8_t suffix);
void fast_sponge_squeeze(fast_sponge *hash, uint8_t *out, size_t length);

void fast_shake128_start(fast_sponge *hash, const uint8_t *in, size_t length);
void fast_shake256_start(fast_sponge *hash, const uint8_t *in, size_t length);

void fast_shake128(uint8_t *out, size_t out_length, const uint8_t *in, size_t length);
void fast_shake256(uint8_t *out, size_t out_length, const uint8_t *in, size_t length);
void fast_sha3_256(uint8_t out[32], const uint8_t *in, size_t length);
void fast_sha3_512(uint8_t out[64], const uint8_t *in, size_t length);

#endif

#ifdef __cplusplus
}
#endif

#endif
