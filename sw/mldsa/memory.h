/*
 * What the operations keep, and in which order they make it. memory/fast.h, gathered.h and lean.h are the
 * strategies, and each gives all of this. MLDSA_LEAN chooses the smallest.
 *
 * Key generation and verification multiply the matrix by a packed vector, a row at a time:
 *
 *   mldsa_keypair_memory                        with the members `rows`, `work` and `nibbles`
 *   mldsa_verify_memory                         with `rows`, `work`, `spare` and `products`
 *   mldsa_rows_matrix                           room for what is public, which is not wiped
 *   begin_matrix(rows, matrix, rho)
 *   sample_ahead(rows)                          at any time from then on, between two steps of other work
 *   begin_rows(rows, vector)
 *   multiply_row(rows, work, rho, vector, i, as_transform)
 *                                               returns the row or its transform, which lasts until the next
 *   offsets_for_row(memory, c, i)               for recover_row, after multiply_row
 *
 * Signing multiplies it by a new mask in each attempt:
 *
 *   mldsa_sign_memory                           with the member `parts`, and once those are split, `products`
 *   mldsa_sign_matrix                           room for what is public, which is not wiped
 *   begin_signing(memory, matrix, rho)
 *   sample_ahead_to_sign(memory)                as sample_ahead
 *   multiply_mask(memory, rho, seed, kappa)     w = A y, where the mask y is ExpandMask(seed, kappa)
 *   mask_product(memory, i)                     returns a row of w, for split_row into parts[i]
 *   mask_polynomial(memory, seed, kappa, j)     returns y[j] packed, for add_c_s1, which turns it into z
 *   accepted_response(memory, c, key, seed, kappa, j)
 *                                               returns that z, for every j in turn, once the hints are found
 *
 * Signing and verification hash mu and the rows of w1. Other hashes may come between these calls:
 *
 *   mldsa_commitment
 *   begin_commitment(commitment, mu)
 *   place_for_w1(commitment, spare, i)          where to write a row, which may be `spare`
 *   commit_row(commitment, w1)                  once it is there
 *   finish_commitment(commitment, challenge)
 */
#ifndef MLDSA_MEMORY_H
#define MLDSA_MEMORY_H

#include "mldsa/challenge.h"

/* l packed polynomials at any alignment, with the kernel that transforms one. */
typedef struct {
    const uint8_t *packed;
    size_t polynomial_bytes;
    void (*transform)(mldsa_poly *out, const word *packed);
} mldsa_vector;

MLDSA_STEP void transform_unaligned(mldsa_poly *out, const mldsa_vector *vector, const uint8_t *packed) {
    word copy[MLDSA_WORDS(MLDSA_Z_BITS)];
    copy_bytes(copy, packed, vector->polynomial_bytes);
    vector->transform(out, copy);
}

ALWAYS_INLINE void transform_element(mldsa_poly *out, const mldsa_vector *vector, unsigned j) {
    const uint8_t *const packed = vector->packed + j * vector->polynomial_bytes;
    if (STEPS_TAKE_ANY_ADDRESS || is_word_aligned(packed)) {
        vector->transform(out, (const word *)packed);
    } else {
        transform_unaligned(out, vector, packed);
    }
}

#ifdef MLDSA_LEAN
#include "mldsa/memory/lean.h"
#elif MLDSA_SAMPLES_AHEAD
#include "mldsa/memory/gathered.h"
#else
#include "mldsa/memory/fast.h"
#endif

#endif
