/*
 * Saber.PKE, for kem.c. The strategy of memory.h gives each sum of products, which is rounded and packed at
 * once.
 *
 * Messages are word-aligned; other buffers may have any alignment. `kept` is the strategy's memory if that
 * KEEPS_MEMORY, and is otherwise unused.
 */
#ifndef SABER_PKE_H
#define SABER_PKE_H

#include "saber/memory.h"

/* Memory that is not kept needs a frame of its own, which the KEM's hashing then reuses. */
#if KEEPS_MEMORY
#define PKE_OPERATION ALWAYS_INLINE
#else
#define PKE_OPERATION static NEVER_INLINE
#endif

#define T_BYTES SABER_BYTES(SABER_ET)

/* So many blocks of a public key or a ciphertext are in a digest when it has been written. */
#define ROUNDED_BLOCKS DIGEST_BLOCKS(SABER_ROUNDED_BYTES)

/* Polynomial i of such an output. The strategy has hashed the whole blocks of its first `early` bytes. */
ALWAYS_INLINE void write_rounded(uint8_t *output, unsigned i, const saber_poly *sum, word *spare,
                                 size_t early) {
    const bool is_last = i + 1 == SABER_L;
    if (ROUNDS_INTO_KECCAK && is_last && early == i * P_BYTES && is_word_aligned(output)) {
        saber_round_last((word *)output, sum);
        return;
    }
    saber_round(aligned_output(output + i * P_BYTES, spare), sum);
    commit_output(output + i * P_BYTES, spare, P_BYTES);
    if (is_last) {
        digest_blocks(output, DIGEST_BLOCKS(early), ROUNDED_BLOCKS - DIGEST_BLOCKS(early));
    }
}

/* b = round(A^T s). The matrix seed must already be at the end of pk. The rest of sk, after s, is scratch. */
PKE_OPERATION void saber_pke_keypair(uint8_t *pk, uint8_t *sk, const uint8_t *secret_seed,
                                     keypair_memory *kept) {
    keypair_memory own[!KEEPS_MEMORY], *const memory = KEEPS_MEMORY ? kept : own;
    fast_sponge hash;
    const saber_seeds seeds = {
        .hash = &hash, .secret = secret_seed, .matrix = pk + SABER_ROUNDED_BYTES, .output = pk};

    start_keypair(memory, &seeds, sk);
    UNROLLED for (unsigned i = 0; i < SABER_L; i++) {
        write_rounded(pk, i, keypair_sum(memory, &seeds, sk, i), memory->spare, EARLY_KEY_BYTES);
    }
    clear_multiplier();
}

/*
 * v' = b . s' hides the message, and b' = round(A s'). v' is first since it can start before A is there.
 *
 * With `expected` null, writes the ciphertext to ct. Otherwise compares it with `expected` piece by
 * piece, without storing it, and returns zero exactly when they are equal. `kept` must be prepared for pk.
 */
PKE_OPERATION uint32_t saber_pke_encrypt(uint8_t *ct, const uint8_t *expected, const word *message,
                                         const uint8_t *seed, const uint8_t *pk, encryption_memory *kept) {
    encryption_memory own[!KEEPS_MEMORY], *const memory = KEEPS_MEMORY ? kept : own;
    fast_sponge hash;
    const saber_seeds seeds = {
        .hash = &hash, .secret = seed, .matrix = pk + SABER_ROUNDED_BYTES, .output = ct};
    uint32_t difference = 0;

    const saber_poly *v = message_sum(memory, &seeds, pk);
    if (expected) {
        difference = saber_message_difference(v, message, expected + SABER_ROUNDED_BYTES, memory->spare);
    } else {
        saber_add_message(aligned_output(ct + SABER_ROUNDED_BYTES, memory->spare), v, message);
        commit_output(ct + SABER_ROUNDED_BYTES, memory->spare, T_BYTES);
    }
    UNROLLED for (unsigned i = 0; i < SABER_L; i++) {
        const saber_poly *b = row_sum(memory, &seeds, i);
        if (expected) {
            difference |= saber_round_difference(b, expected + i * P_BYTES, memory->spare);
        } else {
            write_rounded(ct, i, b, memory->spare, EARLY_CIPHERTEXT_BYTES);
        }
    }
    clear_multiplier();
    return difference;
}

/*
 * v = b' . s. Also gives H(ct), and prepares `kept` for the public key in sk. Neither costs time while a
 * multiplier works in the background.
 */
PKE_OPERATION void saber_pke_decrypt(word *message, uint8_t *ciphertext_hash, const uint8_t *ct,
                                     const uint8_t *sk, encryption_memory *kept) {
    encryption_memory own[!KEEPS_MEMORY], *const memory = KEEPS_MEMORY ? kept : own;
    start_decryption(memory, ct, sk);
    prepare_encryption(memory, sk + SABER_PKE_SECRET_BYTES);
    finish_digest(ciphertext_hash, ct, CRYPTO_CIPHERTEXTBYTES, DECRYPTION_BLOCKS);
    const saber_poly *v = decryption_sum(memory);
    saber_recover_message(message, v, aligned_input(ct + SABER_ROUNDED_BYTES, memory->spare, T_BYTES));
}

#endif
