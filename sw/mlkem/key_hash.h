/*
 * H(ek) of section 4.1, in steps, so that other work runs beside the Keccak unit's permutations. Nothing else
 * may be hashed from the first step until finish_key_hash. In software, that function does all the hashing.
 */
#ifndef MLKEM_KEY_HASH_H
#define MLKEM_KEY_HASH_H

#include <vexsaber/kernels.h>

#include "common/bytes.h"
#include "hash/fast.h"
#include "mlkem/params.h"

/* The whole blocks, which are absorbed ahead of finish_key_hash. */
#ifdef KECCAK_IN_UNIT
#define MLKEM_KEY_BLOCKS (MLKEM_EK_BYTES / SHA3_256_RATE)
#else
#define MLKEM_KEY_BLOCKS 0
#endif

/* Each does the work of absorb_key, and beside it checks the key as in section 7.2, or copies it. */
bool mlkem_absorb_checking(const word *ek);
bool mlkem_absorb_checking_unaligned(const uint8_t *ek);
void mlkem_absorb_copying(word *copy, const word *ek);

/* Absorbs whole blocks of SHA3-256 or SHAKE256, at least one, from any address. */
void mlkem_absorb_unaligned(const uint8_t *in, size_t blocks);

#if defined(KECCAK_IN_UNIT) && defined(VX_PROVIDES_mlkem_absorb_checking)
#define MLKEM_READS_BESIDE_HASH true
#else
#define MLKEM_READS_BESIDE_HASH false
#endif

/*
 * Whether mlkem_absorb_unaligned should take these bytes, which fast_sponge_absorb would move lane by lane.
 * A macro, so that even an unoptimised build drops the call where there is no such kernel.
 */
#define IS_ABSORBED_BY_COPY(in) (MLKEM_READS_BESIDE_HASH && __builtin_expect(!is_word_aligned(in), 0))

/* The first step: all the whole blocks. */
ALWAYS_INLINE void absorb_key(const uint8_t *ek) {
    if (MLKEM_KEY_BLOCKS > 0) {
        fast_sponge hash;
        fast_sponge_start(&hash, SHA3_256_RATE);
        if (IS_ABSORBED_BY_COPY(ek)) {
            mlkem_absorb_unaligned(ek, MLKEM_KEY_BLOCKS);
        } else {
            fast_sponge_absorb(&hash, ek, MLKEM_KEY_BLOCKS * SHA3_256_RATE);
        }
    }
}

/*
 * The same a block at a time: absorb_key_block follows with each number in turn, from 0 up to at least the
 * last of the whole blocks. An unaligned key is absorbed here, where the stack has room for a copy.
 */
ALWAYS_INLINE void begin_key_blocks(const uint8_t *ek) {
    if (MLKEM_KEY_BLOCKS > 0 && __builtin_expect(!is_word_aligned(ek), 0)) {
        absorb_key(ek);
    } else if (MLKEM_KEY_BLOCKS > 0) {
        fast_sponge hash;
        fast_sponge_start(&hash, SHA3_256_RATE);
    }
}

ALWAYS_INLINE void absorb_key_block(const uint8_t *ek, int number) {
    if (MLKEM_KEY_BLOCKS > 0 && number < MLKEM_KEY_BLOCKS && __builtin_expect(is_word_aligned(ek), 1)) {
        keccak_absorb(NULL, 0, (const word *)(ek + number * SHA3_256_RATE),
                      SHA3_256_RATE / KECCAK_LANE_BYTES);
        keccak_permute(NULL);
    }
}

ALWAYS_INLINE void absorb_and_copy_key(uint8_t *copy, const uint8_t *ek) {
    if (MLKEM_READS_BESIDE_HASH && __builtin_expect(is_word_aligned(copy) && is_word_aligned(ek), 1)) {
        mlkem_absorb_copying((word *)copy, (const word *)ek);
    } else {
        copy_bytes(copy, ek, MLKEM_EK_BYTES);
        absorb_key(ek);
    }
}

ALWAYS_INLINE void finish_key_hash(uint8_t out[MLKEM_SEED_BYTES], const uint8_t *ek) {
    if (MLKEM_KEY_BLOCKS > 0) {
        const size_t absorbed = MLKEM_KEY_BLOCKS * SHA3_256_RATE;
        fast_sponge hash = {.rate = SHA3_256_RATE};
        fast_sponge_absorb(&hash, ek + absorbed, MLKEM_EK_BYTES - absorbed);
        fast_sponge_finish(&hash, SHA3_SUFFIX);
        fast_sponge_squeeze(&hash, out, MLKEM_SEED_BYTES);
    } else {
        fast_sha3_256(out, ek, MLKEM_EK_BYTES);
    }
}

#endif
