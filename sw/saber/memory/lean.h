/*
 * Only the two operands of one product are ever held prepared. Each product is finished at once, by
 * saber_multiply_finish, and added to a sum of 13-bit fields. Secrets are prepared again for each use.
 *
 *             while a term is loaded   while it is multiplied      once a sum is complete
 *   small     live                     live                        live
 *   sum       live                     live                        -
 *   operand   being written            live, then spare            result and spare
 *   stack     the input, and hashing   the secret, then product    -
 *
 * The last row is the frames of functions that are never inlined, so that hashing shares that space too.
 * Key generation has every sum open at once. They borrow the secret's place in sk, which has just their size.
 */
#ifndef SABER_MEMORY_LEAN_H
#define SABER_MEMORY_LEAN_H

#include "saber/parts.h"

typedef union {
    saber_secret secret;
    saber_poly product;
} secret_then_product;

#define OWN_FRAME static NEVER_INLINE __attribute__((unused))

OWN_FRAME void load_entry(saber_public *out, fast_sponge *hash, const uint8_t *seed, unsigned row,
                          unsigned column) {
    packed_poly input;
    saber_expand_entry(input, hash, seed, row, column);
    saber_load_13(out, input);
}

OWN_FRAME void load_rounded(saber_public *out, const uint8_t *rounded, unsigned j) {
    word input[SABER_WORDS(SABER_EP)];
    saber_load_10(out, rounded_input(rounded, j, input));
}

/* sum += a s. Destroys a. */
OWN_FRAME void add_product(uint8_t *sum, saber_public *a, const word *nibbles) {
    secret_then_product place;
    saber_load_secret(&place.secret, nibbles);
    saber_multiply_finish(&place.product, a, &place.secret);
    add_to_packed(sum, &place.product, a->words);
}

typedef struct {
    small_vector small;
    OPERAND_THEN_RESULT;
} keypair_memory;

ALWAYS_INLINE void start_keypair(keypair_memory *memory, const saber_seeds *seeds, uint8_t *sk) {
    saber_expand_secret(memory->small, seeds->hash, memory->spare, seeds->secret);
    saber_start_matrix(seeds->hash, seeds->matrix);
    zero_bytes(sk, SABER_PKE_SECRET_BYTES);
    ROLLED for (unsigned j = 0; j < SABER_L; j++) {
        ROLLED for (unsigned i = 0; i < SABER_L; i++) {
            load_entry(&memory->operand, seeds->hash, seeds->matrix, j, i);
            add_product(sk + i * Q_BYTES, &memory->operand, memory->small[j]);
        }
    }
}

ALWAYS_INLINE const saber_poly *keypair_sum(keypair_memory *memory, const saber_seeds *seeds, uint8_t *sk,
                                            unsigned i) {
    (void)seeds;
    saber_unpack_residues(&memory->result, aligned_input(sk + i * Q_BYTES, memory->spare, Q_BYTES));
    write_secret_key(sk, i, memory->small[i], memory->spare);
    return &memory->result;
}

typedef struct {
    small_vector small;
    OPERAND_THEN_RESULT;
    packed_poly sum;
} encryption_memory;

ALWAYS_INLINE const saber_poly *unpacked_sum(encryption_memory *memory) {
    saber_unpack_residues(&memory->result, memory->sum);
    return &memory->result;
}

ALWAYS_INLINE void multiply_rounded(encryption_memory *memory, const uint8_t *rounded) {
    zero_bytes(memory->sum, Q_BYTES);
    ROLLED for (unsigned j = 0; j < SABER_L; j++) {
        load_rounded(&memory->operand, rounded, j);
        add_product((uint8_t *)memory->sum, &memory->operand, memory->small[j]);
    }
}

ALWAYS_INLINE const saber_poly *message_sum(encryption_memory *memory, const saber_seeds *seeds,
                                            const uint8_t *pk) {
    saber_expand_secret(memory->small, seeds->hash, memory->spare, seeds->secret);
    saber_start_matrix(seeds->hash, seeds->matrix);
    multiply_rounded(memory, pk);
    return unpacked_sum(memory);
}

ALWAYS_INLINE const saber_poly *row_sum(encryption_memory *memory, const saber_seeds *seeds, unsigned i) {
    zero_bytes(memory->sum, Q_BYTES);
    ROLLED for (unsigned j = 0; j < SABER_L; j++) {
        load_entry(&memory->operand, seeds->hash, seeds->matrix, i, j);
        add_product((uint8_t *)memory->sum, &memory->operand, memory->small[j]);
    }
    return unpacked_sum(memory);
}

ALWAYS_INLINE void start_decryption(encryption_memory *memory, const uint8_t *ct, const uint8_t *sk) {
    ROLLED for (unsigned j = 0; j < SABER_L; j++) {
        read_secret_key(memory->small[j], sk, j, memory->spare);
    }
    multiply_rounded(memory, ct);
}

ALWAYS_INLINE const saber_poly *decryption_sum(encryption_memory *memory) {
    return unpacked_sum(memory);
}

ALWAYS_INLINE void multiply_matrix(saber_poly *out, const saber_poly *a, const saber_poly *s, unsigned rank) {
    saber_public operand;
    secret_then_product place;
    packed_poly sum;
    for (unsigned i = 0; i < rank; i++) {
        zero_bytes(sum, Q_BYTES);
        for (unsigned j = 0; j < rank; j++) {
            saber_prepare_public(&operand, a++);
            saber_prepare_secret(&place.secret, &s[j]);
            saber_multiply_finish(&place.product, &operand, &place.secret);
            saber_add_packed(sum, &place.product);
        }
        saber_unpack_residues(&out[i], sum);
    }
}

#endif
