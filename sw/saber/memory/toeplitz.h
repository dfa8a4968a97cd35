/*
 * For the Toeplitz unit, which multiplies in the background. It copies its operand first, so as soon as a
 * product has started, the core makes the next operand in the same place. The rest of that time goes to the
 * later secrets, to hashing and wiping, and to the caller: a sum is returned only once the next product is
 * under way. Key generation is in toeplitz_columns.h, or for `lean` in toeplitz_rows.h.
 *
 *             in encryption and decryption
 *   unit      one secret, and the sum that is growing
 *   operand   the next term, which is public
 *   result    the last sum
 *   spare     the next term packed, a secret's noise, or the caller's
 *   small     live
 *
 * Every loop is unrolled, so that each place in a stream is a constant.
 */
#ifndef SABER_MEMORY_TOEPLITZ_H
#define SABER_MEMORY_TOEPLITZ_H

#include <vexsaber/isa.h>

#include "saber/api.h"
#include "saber/parts.h"

#define NEGACYCLIC 1
#define LAST (SABER_L - 1) /* row or column */

#ifdef SABER_LEAN
#define IS_LEAN true
#else
#define IS_LEAN false
#define KEEPS_MEMORY true
#endif
#define clear_multiplier() vx_tclear()
#define EARLY_CIPHERTEXT_BYTES (LAST * P_BYTES)

/* Each product of a decryption but the last has two kernels beside it, and so time for three permutations. */
#define BLOCKS_A_TERM 3
#define DECRYPTION_BLOCKS (LAST * BLOCKS_A_TERM)

/* Term 0 starts the unit's sum anew. */
ALWAYS_INLINE void start_product(const saber_poly *a, unsigned term) {
    if (term == 0) {
        vx_tmul(a, NEGACYCLIC);
    } else {
        vx_tmac(a, NEGACYCLIC);
    }
}

ALWAYS_INLINE void start_term(const saber_poly *a, const word *nibbles, unsigned term) {
    vx_tsmall(nibbles);
    start_product(a, term);
}

ALWAYS_INLINE void read_noise(word *out, const saber_seeds *seeds, unsigned j) {
    read_stream(out, seeds->hash, seek_noise(out, seeds->hash, j, true), NOISE_BYTES);
}

/* s[j], for j = 0, 1, ... in turn. */
ALWAYS_INLINE void read_secret(word *nibbles, const saber_seeds *seeds, unsigned j, packed_poly spare) {
    if (SAMPLES_FROM_KECCAK) {
        const size_t place = seek_noise(spare, seeds->hash, j, true) / NOISE_BYTES;
        (place == 0   ? saber_squeeze_secret_0
         : place == 1 ? saber_squeeze_secret_1
         : place == 2 ? saber_squeeze_secret_2
                      : saber_squeeze_secret_3)(nibbles, spare);
    } else {
        read_noise(spare, seeds, j);
        saber_sample(nibbles, spare);
    }
}

/*
 * These two read entry `index` of the stream, if there is one. Reading its head starts a permutation, so do
 * that before an instruction of the Toeplitz unit, which holds the core for longer.
 */
ALWAYS_INLINE void read_head(packed_poly spare, const saber_seeds *seeds, unsigned index) {
    const size_t offset = entry_offset(index / SABER_L, index % SABER_L);
    if (index < SABER_L * SABER_L && HEAD_BYTES(offset) > 0) {
        read_stream(spare, seeds->hash, offset, HEAD_BYTES(offset));
    }
}

ALWAYS_INLINE void load_entry(saber_poly *out, const saber_seeds *seeds, unsigned index, packed_poly spare,
                              bool has_head) {
    if (index < SABER_L * SABER_L) {
        const size_t offset =
            seek_entry(spare, seeds->hash, seeds->matrix, index / SABER_L, index % SABER_L, true);
        read_residues(out, spare, seeds->hash, offset, has_head ? HEAD_BYTES(offset) : 0);
    }
}

/*
 * The cleared unit stores zeros faster than the core can. Each bank of the RAM keeps the last word that it
 * gave, so this then reads the zeros before `end`, the top of the memory. wipe_traces sees to the bottom.
 */
ALWAYS_INLINE void wipe_last_sum(saber_poly *sum, const void *end) {
    vx_tstore(sum);
    UNROLLED for (int bank = 1; bank <= 4; bank++) {
        (void)((const volatile word *)end)[-bank];
    }
}

#ifdef SABER_LEAN
#include "saber/memory/toeplitz_rows.h"
#else
#include "saber/memory/toeplitz_columns.h"
#endif

typedef struct {
    saber_poly operand;
    saber_poly result;
    packed_poly spare;
    small_vector small;
} encryption_memory;

ALWAYS_INLINE void load_rounded(encryption_memory *memory, const uint8_t *rounded, unsigned j) {
    saber_unpack_10(&memory->operand, rounded_input(rounded, j, memory->spare));
}

#ifdef KEEPS_MEMORY

ALWAYS_INLINE void prepare_encryption(encryption_memory *memory, const uint8_t *pk) {
    load_rounded(memory, pk, 0);
}

/* No product can start before H(pk) is known, so its permutations are all that the first operand can hide in.
 */
ALWAYS_INLINE void hash_and_prepare(encryption_memory *memory, uint8_t *hash, const uint8_t *pk) {
#if defined(UNPACKS_INLINE) && !defined(VX_PROVIDES_saber_unpack_10)
    enum { VECTORS = SABER_N / 8, BLOCKS = DIGEST_BLOCKS(CRYPTO_PUBLICKEYBYTES) };
    const void *fields = pk;
    UNROLLED for (unsigned block = 0; block < BLOCKS; block++) {
        digest_blocks(pk, block, 1);
        fields = unpack_vectors(&memory->operand, fields, SABER_EP, block * VECTORS / BLOCKS,
                                (block + 1) * VECTORS / BLOCKS);
    }
#else
    enum { BLOCKS = 1 };
    digest_blocks(pk, 0, BLOCKS);
    prepare_encryption(memory, pk);
#endif
    finish_digest(hash, pk, CRYPTO_PUBLICKEYBYTES, BLOCKS);
}

/* The last entry of the matrix has overwritten `spare`, but a comparison may have used it since. */
#if defined(SABER_COMPARES_IN_REGISTERS) && !defined(VX_PROVIDES_saber_round) &&                             \
    !defined(VX_PROVIDES_saber_round_difference)
#define COMPARISON_USES_SPARE false
#else
#define COMPARISON_USES_SPARE true
#endif

ALWAYS_INLINE void wipe_encryption_memory(encryption_memory *memory, bool has_compared) {
    _Static_assert(sizeof memory->spare + sizeof memory->small >= sizeof(saber_poly),
                   "a store would overrun");
    if (has_compared && COMPARISON_USES_SPARE) {
        vx_tstore(memory->spare);
    }
    wipe_last_sum(&memory->result, memory + 1);
}

#endif

/* Takes the sum out of the unit, and starts the given row if there is one. */
ALWAYS_INLINE const saber_poly *take_sum(encryption_memory *memory, const saber_seeds *seeds,
                                         unsigned next_row) {
    const unsigned second = next_row * SABER_L + 1;
    read_head(memory->spare, seeds, second);
    vx_tstore(&memory->result);
    if (next_row < SABER_L) {
        start_term(&memory->operand, memory->small[0], 0);
        load_entry(&memory->operand, seeds, second, memory->spare, true);
    }
    return &memory->result;
}

ALWAYS_INLINE const saber_poly *message_sum(encryption_memory *memory, const saber_seeds *seeds,
                                            const uint8_t *pk) {
    fast_shake128_start(seeds->hash, seeds->secret, SABER_SEED_BYTES);
    UNROLLED for (unsigned j = 0; j < SABER_L; j++) {
        if (j > 0 || IS_LEAN) {
            load_rounded(memory, pk, j);
        }
        read_secret(memory->small[j], seeds, j, memory->spare);
        if (j == LAST) {
            seek_matrix(seeds->hash, seeds->matrix);
        }
        start_term(&memory->operand, memory->small[j], j);
    }
    load_entry(&memory->operand, seeds, 0, memory->spare, false);
    return take_sum(memory, seeds, 0);
}

ALWAYS_INLINE const saber_poly *row_sum(encryption_memory *memory, const saber_seeds *seeds, unsigned i) {
    UNROLLED for (unsigned j = 1; j < SABER_L; j++) {
        const unsigned next = i * SABER_L + j + 1;
        read_head(memory->spare, seeds, next);
        start_term(&memory->operand, memory->small[j], j);
        load_entry(&memory->operand, seeds, next, memory->spare, true);
    }
    if (i == LAST && seeds->output) {
        digest_blocks(seeds->output, 0, DIGEST_BLOCKS(EARLY_CIPHERTEXT_BYTES));
    }
    if (i == LAST && !IS_LEAN) {
        wipe_blocks(memory->small[0], sizeof memory->small);
    }
    return take_sum(memory, seeds, i + 1);
}

/* Returns while the last product runs. */
ALWAYS_INLINE void start_decryption(encryption_memory *memory, const uint8_t *ct, const uint8_t *sk) {
    read_secret_key(memory->small[0], sk, 0, memory->spare);
    load_rounded(memory, ct, 0);
    UNROLLED for (unsigned j = 0; j < LAST; j++) {
        start_term(&memory->operand, memory->small[j], j);
        digest_blocks(ct, j * BLOCKS_A_TERM, 1);
        read_secret_key(memory->small[j + 1], sk, j + 1, memory->spare);
        digest_blocks(ct, j * BLOCKS_A_TERM + 1, 1);
        load_rounded(memory, ct, j + 1);
        digest_blocks(ct, j * BLOCKS_A_TERM + 2, 1);
    }
    start_term(&memory->operand, memory->small[LAST], LAST);
}

ALWAYS_INLINE const saber_poly *decryption_sum(encryption_memory *memory) {
    return take_sum(memory, NULL, SABER_L);
}

ALWAYS_INLINE void multiply_matrix(saber_poly *out, const saber_poly *a, const saber_poly *s, unsigned rank) {
    saber_secret secrets[rank];
    UNROLLED for (unsigned i = 0; i < rank; i++) {
        UNROLLED for (unsigned j = 0; j < rank; j++) {
            if (i == 0) {
                saber_prepare_secret(&secrets[j], &s[j]);
            }
            start_term(a++, secrets[j].words, j);
        }
        vx_tstore(&out[i]);
    }
}

#endif
