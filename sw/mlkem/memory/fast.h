/*
 * The default, unless overlapped.h can be used. The vector stays in the form that a product reads fastest,
 * and a whole row of the matrix is sampled before it is multiplied, so that its k products are summed in
 * registers.
 *
 *               making the vector     sampling a row            multiplying    finishing a sum
 *     vector    written               live                      read           live
 *     row       row[0] is spare       written                   read           row[0] is spare
 *     sum       an element, at first  what runs past the row    written        read
 */
#ifndef MLKEM_MEMORY_FAST_H
#define MLKEM_MEMORY_FAST_H

#include "mlkem/schedule.h"
#include "mlkem/stages.h"

/* The fused kernels take plain transforms, and mlkem_dot takes prepared ones. */
typedef union {
    mlkem_poly transforms[MLKEM_K];
    mlkem_prepared prepared[MLKEM_IS_FUSED ? 0 : MLKEM_K];
} mlkem_vector;

typedef struct {
} mlkem_public_memory;

typedef struct __attribute__((may_alias)) {
    mlkem_sampler sampler;
    word matrix_seed[MLKEM_PADDED_SEED_WORDS];
    mlkem_poly row[MLKEM_K];
    mlkem_poly sum;
    mlkem_vector vector;
} mlkem_memory;

ALWAYS_INLINE mlkem_poly *spare_poly(mlkem_memory *m) {
    return &m->row[0];
}

ALWAYS_INLINE mlkem_poly *element_place(mlkem_vector *vector, unsigned i, mlkem_poly *spare) {
    return MLKEM_IS_FUSED ? &vector->transforms[i] : spare;
}

ALWAYS_INLINE void keep_element(mlkem_vector *vector, unsigned i, const mlkem_poly *place) {
    if (!MLKEM_IS_FUSED) {
        mlkem_prepare(&vector->prepared[i], place);
    }
}

ALWAYS_INLINE void encode_element(mlkem_memory *m, unsigned i, const mlkem_poly *place, uint8_t *out) {
    (void)i;
    encode_transform(out, place, spare_poly(m));
}

ALWAYS_INLINE void multiply_entries(mlkem_poly *sum, const mlkem_poly row[MLKEM_K],
                                    const mlkem_vector *vector) {
    if (MLKEM_IS_FUSED) {
        mlkem_dot_row(sum, row, vector->transforms);
    } else {
        mlkem_dot(sum, row, vector->prepared);
    }
}

ALWAYS_INLINE mlkem_schedule new_schedule(mlkem_memory *m, mlkem_public_memory *unwiped, bool transposed) {
    (void)unwiped;
    return (mlkem_schedule){.sampler = &m->sampler, .transposed = transposed};
}

ALWAYS_INLINE void choose_matrix(mlkem_memory *m, const uint8_t *seed) {
    copy_block(m->matrix_seed, seed);
}

ALWAYS_INLINE void multiply_row(mlkem_memory *m, const mlkem_schedule *schedule, unsigned row) {
    int16_t *const entries = (int16_t *)((uint8_t *)m + offsetof(mlkem_memory, row));
    ROLLED for (unsigned column = 0; column < MLKEM_K; column++) {
        start_entry(&m->sampler, m->matrix_seed, entry_indices(row, column, schedule->transposed));
        read_entry(&m->sampler, entries + column * MLKEM_N, true);
    }
    multiply_entries(&m->sum, m->row, &m->vector);
}

ALWAYS_INLINE void multiply_key(mlkem_memory *m, const uint8_t *packed) {
    if (MLKEM_IS_FUSED) {
        mlkem_dot_key(&m->sum, packed, m->vector.transforms);
        return;
    }
    ROLLED for (unsigned i = 0; i < MLKEM_K; i++, packed += MLKEM_BYTES(12)) {
        mlkem_decode(&m->row[i], aligned_input(packed, (word *)&m->sum, MLKEM_BYTES(12)));
    }
    multiply_entries(&m->sum, m->row, &m->vector);
}

#endif
