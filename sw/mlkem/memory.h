/*
 * What K-PKE keeps of the matrix, and of the vector that it multiplies: s in key generation, y in encryption
 * and u in decryption. A strategy in memory/ gives:
 *
 * mlkem_vector          The vector's k transforms.
 * mlkem_memory          All that an operation works on. It has the members `vector`, `sampler` and `sum`.
 * mlkem_public_memory   More of that, which never holds a secret. It lies above the stack that is wiped.
 * spare_poly(m)         A polynomial that is free from one multiplication to the next.
 *
 * element_place(vector, i, spare)       Where to make transform i: in `vector`, or else in `spare`.
 * keep_element(vector, i, place)        Takes it from there.
 * encode_element(m, i, place, out)      Then gives its 12-bit encoding, at any alignment.
 *
 * new_schedule(m, unwiped, transposed)  For an operation that samples; see schedule.h.
 * choose_matrix(m, rho)                 The seed, at any alignment, must stay as it is.
 * multiply_row(m, schedule, row)        m->sum = the vector times a row of that matrix. Rows come in order.
 * multiply_key(m, packed)               m->sum = the vector times an encoded one, at any alignment.
 * multiply_entries(sum, row, vector)    The same for a row that is given as polynomials.
 *
 * begin_row_sum(m, schedule, row)       These two encode that product with a row plus a transform, which is
 * encode_row_sum(out, m, schedule, e)   made between them in the spare polynomial.
 */
#ifndef MLKEM_MEMORY_H
#define MLKEM_MEMORY_H

#include "mlkem/sample.h"

#if MLKEM_GATHERS && !defined(MLKEM_LEAN)
#include "mlkem/memory/overlapped.h"
#else

#ifdef MLKEM_LEAN
#include "mlkem/memory/lean.h"
#else
#include "mlkem/memory/fast.h"
#endif

/* Both strategies multiply first, since that takes their spare polynomial. */
ALWAYS_INLINE void begin_row_sum(mlkem_memory *m, mlkem_schedule *schedule, unsigned row) {
    multiply_row(m, schedule, row);
}

ALWAYS_INLINE void encode_row_sum(uint8_t *out, mlkem_memory *m, mlkem_schedule *schedule,
                                  mlkem_poly *addend) {
    (void)schedule;
    encode_sum(out, &m->sum, addend);
}

#endif

/* Element i becomes the transform of f, which is within q. `spare` may be needed for that. */
ALWAYS_INLINE void transform_plainly(mlkem_vector *vector, unsigned i, const mlkem_poly *f,
                                     mlkem_poly *spare) {
    mlkem_poly *const place = element_place(vector, i, spare);
    if (MLKEM_IS_FUSED) {
        mlkem_ntt_columns_plain(place, f);
    } else {
        copy_bytes(place, f, sizeof *f);
    }
    finish_transform(place);
    keep_element(vector, i, place);
}

/* The inverse of the vector times a row, within 2 q. Only fused kernels need `spare`. */
ALWAYS_INLINE void multiply_plainly(mlkem_poly *out, const mlkem_poly row[MLKEM_K],
                                    const mlkem_vector *vector, mlkem_poly *spare) {
    mlkem_poly *const sum = MLKEM_IS_FUSED ? spare : out;
    multiply_entries(sum, row, vector);
    begin_inverse(sum);
    if (MLKEM_IS_FUSED) {
        mlkem_intt_columns_plain(out, sum);
    }
}

/* To pass the address of nothing would still take stack, and a saved register. */
ALWAYS_INLINE mlkem_public_memory *unless_empty(mlkem_public_memory *unwiped) {
    return sizeof *unwiped > 0 ? unwiped : NULL;
}

#endif
