/* Saber.PKE. The strategy of memory.h gives each sum of products, which is rounded and packed at once. */
#include "saber/pke.h"

#include "saber/api.h"
#include "saber/memory.h"

#define T_BYTES SABER_BYTES(SABER_ET)

ALWAYS_INLINE void write_rounded(uint8_t *out, const saber_poly *sum, word *spare) {
    saber_round(aligned_output(out, spare), sum);
    commit_output(out, spare, P_BYTES);
}

/* b = round(A^T s) */
NEVER_INLINE void saber_pke_keypair(uint8_t *pk, uint8_t *sk, const uint8_t *secret_seed) {
    keypair_memory memory;
    fast_sponge hash;
    const saber_seeds seeds = {.hash = &hash, .secret = secret_seed, .matrix = pk + SABER_ROUNDED_BYTES};

    start_keypair(&memory, &seeds, sk);
    UNROLLED for (unsigned i = 0; i < SABER_L; i++) {
        write_rounded(pk + i * P_BYTES, keypair_sum(&memory, &seeds, sk, i), memory.spare);
    }
}

/* v' = b . s' hides the message, and b' = round(A s'). v' is first since it can start before A is there. */
NEVER_INLINE uint32_t saber_pke_encrypt(uint8_t *ct, const uint8_t *expected, const word *message,
                                        const uint8_t *seed, const uint8_t *pk) {
    encryption_memory memory;
    fast_sponge hash;
    const saber_seeds seeds = {.hash = &hash, .secret = seed, .matrix = pk + SABER_ROUNDED_BYTES};
    uint32_t difference = 0;

    const saber_poly *v = message_sum(&memory, &seeds, pk);
    if (expected) {
        saber_add_message(memory.spare, v, message);
        difference =
            secret_difference((const uint8_t *)memory.spare, expected + SABER_ROUNDED_BYTES, T_BYTES);
    } else {
        saber_add_message(aligned_output(ct + SABER_ROUNDED_BYTES, memory.spare), v, message);
        commit_output(ct + SABER_ROUNDED_BYTES, memory.spare, T_BYTES);
    }
    UNROLLED for (unsigned i = 0; i < SABER_L; i++) {
        const saber_poly *b = row_sum(&memory, &seeds, i);
        if (expected) {
            difference |= saber_round_difference(b, expected + i * P_BYTES, memory.spare);
        } else {
            write_rounded(ct + i * P_BYTES, b, memory.spare);
        }
    }
    return difference;
}

/* v = b' . s */
NEVER_INLINE void saber_pke_decrypt(word *message, uint8_t *ciphertext_hash, const uint8_t *ct,
                                    const uint8_t *sk) {
    encryption_memory memory;
    start_decryption(&memory, ct, sk);
    fast_sha3_256(ciphertext_hash, ct, CRYPTO_CIPHERTEXTBYTES);
    const saber_poly *v = decryption_sum(&memory);
    saber_recover_message(message, v, aligned_input(ct + SABER_ROUNDED_BYTES, memory.spare, T_BYTES));
}
