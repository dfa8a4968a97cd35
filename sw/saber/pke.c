#include "saber/pke.h"

#include "common/secret.h"
#include "saber/expand.h"
#include "saber/sums.h"

#define P_BYTES SABER_BYTES(SABER_EP)
#define T_BYTES SABER_BYTES(SABER_ET)

/* Where a ciphertext goes: into `out`, or into a comparison with `expected`. */
typedef struct {
    uint8_t *out;
    const uint8_t *expected;
    uint32_t difference;
} ciphertext_sink;

ALWAYS_INLINE word *sink_place(const ciphertext_sink *sink, size_t offset, word *spare) {
    return sink->expected ? spare : aligned_output(sink->out + offset, spare);
}

ALWAYS_INLINE void sink_commit(ciphertext_sink *sink, size_t offset, const word *spare, size_t length) {
    if (sink->expected) {
        sink->difference |= secret_difference((const uint8_t *)spare, sink->expected + offset, length);
    } else {
        commit_output(sink->out + offset, spare, length);
    }
}

/* Polynomial i of both keys. */
ALWAYS_INLINE void store_key_pair(uint8_t *pk, uint8_t *sk, unsigned i, const saber_poly *b,
                                  const word *small, word *spare) {
    saber_round(aligned_output(pk + i * P_BYTES, spare), b);
    commit_output(pk + i * P_BYTES, spare, P_BYTES);
    saber_encode_secret(aligned_output(sk + i * Q_BYTES, spare), small);
    commit_output(sk + i * Q_BYTES, spare, Q_BYTES);
}

#if KEEPS_ROWS

/* b = round(A^T s). The stream gives A by rows, so all of it is kept, packed. */
NEVER_INLINE void saber_pke_keypair(uint8_t *pk, uint8_t *sk, const uint8_t *secret_seed) {
    packed_poly matrix[SABER_L][SABER_L];
    row_memory memory;
    sponge hash;
    word *spare = memory.passing.bytes;

    saber_expand_secret(memory.small, &hash, memory.input, secret_seed);
    saber_start_matrix(&hash, pk + SABER_ROUNDED_BYTES);
    sponge_squeeze(&hash, (uint8_t *)matrix, sizeof matrix);
    prepare_secrets(&memory);
    ROLLED for (unsigned i = 0; i < SABER_L; i++) {
        ROLLED for (unsigned j = 0; j < SABER_L; j++) {
            saber_load_13(row_operand(&memory, j), matrix[j][i]);
        }
        store_key_pair(pk, sk, i, finish_row(&memory), memory.small[i], spare);
    }
}

#else

/* b = round(A^T s). The stream gives A by rows, so each s[j] is needed once and every sum stays open. */
NEVER_INLINE void saber_pke_keypair(uint8_t *pk, uint8_t *sk, const uint8_t *secret_seed) {
    const uint8_t *matrix_seed = pk + SABER_ROUNDED_BYTES;
    column_memory memory;
    sponge hash;
    word *spare = memory.passing.bytes;

    saber_expand_secret(memory.small, &hash, memory.input, secret_seed);
    saber_start_matrix(&hash, matrix_seed);
    if (PACKS_SUMS) { /* they borrow the secret key's place, which has just their size */
        wipe(sk, SABER_PKE_SECRET_BYTES);
    }
    ROLLED for (unsigned j = 0; j < SABER_L; j++) {
        saber_load_secret(&memory.secret, memory.small[j]);
        ROLLED for (unsigned i = 0; i < SABER_L; i++) {
            saber_expand_entry(memory.input, &hash, matrix_seed, j, i);
            saber_load_13(&memory.passing.operand, memory.input);
            add_to_sum(&memory, sk, i, j);
        }
    }
    ROLLED for (unsigned i = 0; i < SABER_L; i++) {
        store_key_pair(pk, sk, i, finish_sum(&memory, sk, i), memory.small[i], spare);
    }
}

#endif

#if ENCRYPTS_BY_COLUMNS

/* b' = round(A s') and v' = b . s', with each s'[j] prepared once. Sum l is v'. */
ALWAYS_INLINE void encrypt(ciphertext_sink *sink, const word *message, const uint8_t *seed,
                           const uint8_t *pk) {
    column_memory memory;
    packed_poly sums[SABER_L + 1];
    sponge hash;
    word *spare = memory.passing.bytes;

    saber_expand_secret(memory.small, &hash, memory.input, seed);
    wipe(sums, sizeof sums);
    ROLLED for (unsigned j = 0; j < SABER_L; j++) {
        saber_load_secret(&memory.secret, memory.small[j]);
        ROLLED for (unsigned i = 0; i < SABER_L; i++) {
            saber_expand_entry(memory.input, &hash, pk + SABER_ROUNDED_BYTES, i, j);
            saber_load_13(&memory.passing.operand, memory.input);
            add_to_sum(&memory, (uint8_t *)sums, i, j);
        }
        saber_load_10(&memory.passing.operand, aligned_input(pk + j * P_BYTES, memory.input, P_BYTES));
        add_to_sum(&memory, (uint8_t *)sums, SABER_L, j);
    }
    ROLLED for (unsigned i = 0; i < SABER_L; i++) {
        saber_round(sink_place(sink, i * P_BYTES, spare), finish_sum(&memory, (uint8_t *)sums, i));
        sink_commit(sink, i * P_BYTES, spare, P_BYTES);
    }
    saber_unpack_13(&memory.passing.poly, sums[SABER_L]);
    saber_add_message(sink_place(sink, SABER_ROUNDED_BYTES, spare), &memory.passing.poly, message);
    sink_commit(sink, SABER_ROUNDED_BYTES, spare, T_BYTES);
}

#else

/* b' = round(A s') and v' = b . s', each row packed as soon as it is complete. */
ALWAYS_INLINE void encrypt(ciphertext_sink *sink, const word *message, const uint8_t *seed,
                           const uint8_t *pk) {
    const uint8_t *matrix_seed = pk + SABER_ROUNDED_BYTES;
    row_memory memory;
    sponge hash;
    word *spare = memory.passing.bytes;

    saber_expand_secret(memory.small, &hash, memory.input, seed);
    saber_start_matrix(&hash, matrix_seed);
    prepare_secrets(&memory);
    ROLLED for (unsigned i = 0; i < SABER_L; i++) {
        ROLLED for (unsigned j = 0; j < SABER_L; j++) {
            saber_expand_entry(memory.input, &hash, matrix_seed, i, j);
            saber_load_13(row_operand(&memory, j), memory.input);
            add_to_row(&memory, j);
        }
        saber_round(sink_place(sink, i * P_BYTES, spare), finish_row(&memory));
        sink_commit(sink, i * P_BYTES, spare, P_BYTES);
    }
    ROLLED for (unsigned j = 0; j < SABER_L; j++) {
        saber_load_10(row_operand(&memory, j), aligned_input(pk + j * P_BYTES, memory.input, P_BYTES));
        add_to_row(&memory, j);
    }
    saber_add_message(sink_place(sink, SABER_ROUNDED_BYTES, spare), finish_row(&memory), message);
    sink_commit(sink, SABER_ROUNDED_BYTES, spare, T_BYTES);
}

#endif

NEVER_INLINE uint32_t saber_pke_encrypt(uint8_t *ct, const uint8_t *expected, const word *message,
                                        const uint8_t *seed, const uint8_t *pk) {
    ciphertext_sink sink = {.out = ct, .expected = expected, .difference = 0};
    encrypt(&sink, message, seed, pk);
    return sink.difference;
}

/* v = b' . s */
NEVER_INLINE void saber_pke_decrypt(word *message, const uint8_t *ct, const uint8_t *sk) {
    row_memory memory;
    ROLLED for (unsigned j = 0; j < SABER_L; j++) {
        saber_decode_secret(memory.small[j], aligned_input(sk + j * Q_BYTES, memory.input, Q_BYTES));
        saber_load_10(row_operand(&memory, j), aligned_input(ct + j * P_BYTES, memory.input, P_BYTES));
        saber_load_secret(&memory.secrets[KEEPS_ROWS ? j : 0], memory.small[j]);
        if (!KEEPS_ROWS) {
            add_term(&memory.sum, &memory.passing.operand, memory.secrets, j);
        }
    }
    const saber_poly *v = finish_row(&memory);
    saber_recover_message(message, v, aligned_input(ct + SABER_ROUNDED_BYTES, memory.input, T_BYTES));
}
