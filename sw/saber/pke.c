#include "saber/pke.h"

#include "common/secret.h"
#include "saber/expand.h"

#define Q_BYTES SABER_BYTES(SABER_EQ)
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

ALWAYS_INLINE void add_term(saber_product *sum, saber_public *a, const saber_secret *s, unsigned term) {
    if (term == 0) {
        saber_multiply(sum, a, s);
    } else {
        saber_multiply_add(sum, a, s);
    }
}

/* Adds operand * secret to sum i. A build that packs its sums keeps them in `sums`, which starts as zero. */
ALWAYS_INLINE void add_to_sum(column_memory *memory, uint8_t *sums, unsigned i, unsigned term) {
    passing_memory *passing = &memory->passing;
    if (PACKS_SUMS) {
        uint8_t *sum = sums + i * Q_BYTES;
        saber_multiply(memory->products, &passing->operand, &memory->secret);
        saber_finish(&passing->poly, memory->products);
        saber_add_packed((word *)aligned_input(sum, passing->bytes, Q_BYTES), &passing->poly);
        commit_output(sum, passing->bytes, Q_BYTES);
    } else {
        add_term(&memory->products[i], &passing->operand, &memory->secret, term);
    }
}

ALWAYS_INLINE void round_sum(word *out, column_memory *memory, const uint8_t *sums, unsigned i) {
    if (PACKS_SUMS) {
        saber_unpack_13(&memory->passing.poly, aligned_input(sums + i * Q_BYTES, memory->input, Q_BYTES));
    } else {
        saber_finish(&memory->passing.poly, &memory->products[i]);
    }
    saber_round(out, &memory->passing.poly);
}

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
        round_sum(aligned_output(pk + i * P_BYTES, spare), &memory, sk, i);
        commit_output(pk + i * P_BYTES, spare, P_BYTES);
        saber_encode_secret(aligned_output(sk + i * Q_BYTES, spare), memory.small[i]);
        commit_output(sk + i * Q_BYTES, spare, Q_BYTES);
    }
}

#if ENCRYPTS_BY_COLUMNS

/* b' = round(A s') and v' = b . s', with each s'[j] prepared once. Sum l is v'. */
ALWAYS_INLINE void encrypt(ciphertext_sink *sink, const word *message, const uint8_t *seed, const uint8_t *pk) {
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
        round_sum(sink_place(sink, i * P_BYTES, spare), &memory, (uint8_t *)sums, i);
        sink_commit(sink, i * P_BYTES, spare, P_BYTES);
    }
    saber_unpack_13(&memory.passing.poly, sums[SABER_L]);
    saber_add_message(sink_place(sink, SABER_ROUNDED_BYTES, spare), &memory.passing.poly, message);
    sink_commit(sink, SABER_ROUNDED_BYTES, spare, T_BYTES);
}

#else

/* Adds operand * s'[j] to the sum. */
ALWAYS_INLINE void add_to_row(row_memory *memory, unsigned j) {
    if (!KEEPS_PREPARED_SECRETS) {
        saber_load_secret(memory->secrets, memory->small[j]);
    }
    add_term(&memory->sum, &memory->passing.operand, &memory->secrets[KEEPS_PREPARED_SECRETS ? j : 0], j);
}

/* b' = round(A s') and v' = b . s', each row packed as soon as it is complete. */
ALWAYS_INLINE void encrypt(ciphertext_sink *sink, const word *message, const uint8_t *seed, const uint8_t *pk) {
    const uint8_t *matrix_seed = pk + SABER_ROUNDED_BYTES;
    row_memory memory;
    sponge hash;
    word *spare = memory.passing.bytes;

    saber_expand_secret(memory.small, &hash, memory.input, seed);
    saber_start_matrix(&hash, matrix_seed);
    if (KEEPS_PREPARED_SECRETS) {
        ROLLED for (unsigned j = 0; j < SABER_L; j++) { saber_load_secret(&memory.secrets[j], memory.small[j]); }
    }
    ROLLED for (unsigned i = 0; i < SABER_L; i++) {
        ROLLED for (unsigned j = 0; j < SABER_L; j++) {
            saber_expand_entry(memory.input, &hash, matrix_seed, i, j);
            saber_load_13(&memory.passing.operand, memory.input);
            add_to_row(&memory, j);
        }
        saber_finish(&memory.passing.poly, &memory.sum);
        saber_round(sink_place(sink, i * P_BYTES, spare), &memory.passing.poly);
        sink_commit(sink, i * P_BYTES, spare, P_BYTES);
    }
    ROLLED for (unsigned j = 0; j < SABER_L; j++) {
        saber_load_10(&memory.passing.operand, aligned_input(pk + j * P_BYTES, memory.input, P_BYTES));
        add_to_row(&memory, j);
    }
    saber_finish(&memory.passing.poly, &memory.sum);
    saber_add_message(sink_place(sink, SABER_ROUNDED_BYTES, spare), &memory.passing.poly, message);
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
        saber_load_10(&memory.passing.operand, aligned_input(ct + j * P_BYTES, memory.input, P_BYTES));
        saber_load_secret(memory.secrets, memory.small[j]);
        add_term(&memory.sum, &memory.passing.operand, memory.secrets, j);
    }
    saber_finish(&memory.passing.poly, &memory.sum);
    saber_recover_message(message, &memory.passing.poly,
                          aligned_input(ct + SABER_ROUNDED_BYTES, memory.input, T_BYTES));
}
