/* What the strategies of memory.h are made of. */
#ifndef SABER_PARTS_H
#define SABER_PARTS_H

#include "common/secret.h"
#include "saber/digest.h"
#include "saber/expand.h"

#define Q_BYTES SABER_BYTES(SABER_EQ)
#define P_BYTES SABER_BYTES(SABER_EP)

/* Where the secret and the matrix come from, and where the rounded sums go, unless they are only compared. */
typedef struct {
    fast_sponge *hash;
    const uint8_t *secret, *matrix, *output;
} saber_seeds;

/* Polynomial j of a public key or a ciphertext, in words. */
ALWAYS_INLINE const word *rounded_input(const uint8_t *bytes, unsigned j, word *spare) {
    return aligned_input(bytes + j * P_BYTES, spare, P_BYTES);
}

ALWAYS_INLINE void read_secret_key(word *nibbles, const uint8_t *sk, unsigned j, packed_poly spare) {
    saber_decode_secret(nibbles, aligned_input(sk + j * Q_BYTES, spare, Q_BYTES));
}

ALWAYS_INLINE void write_secret_key(uint8_t *sk, unsigned j, const word *nibbles, packed_poly spare) {
    saber_encode_secret(aligned_output(sk + j * Q_BYTES, spare), nibbles);
    commit_output(sk + j * Q_BYTES, spare, Q_BYTES);
}

/* Term 0 starts the sum. */
ALWAYS_INLINE void add_term(saber_product *sum, saber_public *a, const saber_secret *s, unsigned term) {
    if (term == 0) {
        saber_multiply(sum, a, s);
    } else {
        saber_multiply_add(sum, a, s);
    }
}

/* out = sum + a s. Destroys the sum and a, and `out` may lie in a. */
ALWAYS_INLINE void add_last_term(saber_poly *out, saber_product *sum, saber_public *a,
                                 const saber_secret *s) {
#ifdef VX_PROVIDES_saber_multiply_add_finish
    saber_multiply_add_finish(out, sum, a, s);
#else
    saber_multiply_add(sum, a, s);
    saber_finish(out, sum);
#endif
}

/* The large operand is dead once it has been multiplied, so a result may pass through its place. */
#define OPERAND_THEN_RESULT                                                                                  \
    union {                                                                                                  \
        saber_public operand;                                                                                \
        struct {                                                                                             \
            saber_poly result;                                                                               \
            packed_poly spare;                                                                               \
        };                                                                                                   \
    }

/* Term j of `terms`. After the last, the sum is in `out`, which may lie in a. */
ALWAYS_INLINE void add_to_row(saber_poly *out, saber_product *sum, saber_public *a, const saber_secret *s,
                              unsigned j, unsigned terms) {
    if (j + 1 < terms) {
        add_term(sum, a, s, j);
    } else if (terms > 1) {
        add_last_term(out, sum, a, s);
    } else {
        saber_multiply(sum, a, s);
        saber_finish(out, sum);
    }
}

/* Adds to 13-bit fields at any alignment. */
ALWAYS_INLINE void add_to_packed(uint8_t *sum, const saber_poly *term, packed_poly spare) {
    saber_add_packed((word *)aligned_input(sum, spare, Q_BYTES), term);
    commit_output(sum, spare, Q_BYTES);
}

#endif
