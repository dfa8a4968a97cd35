/*
 * The fewest cycles, for the fused kernels and a Keccak unit that gathers. It keeps what fast.h keeps, but
 * each row of the matrix is sampled beside the kernels before its product.
 *
 *               making the vector    multiplying    finishing a sum
 *     vector    written              read           live
 *     row       written              read           written
 *     sum       free                 written        read
 *
 * The row never holds anything but entries, so it is public and needs no wiping.
 */
#ifndef MLKEM_MEMORY_OVERLAPPED_H
#define MLKEM_MEMORY_OVERLAPPED_H

#include "mlkem/schedule.h"
#include "mlkem/stages.h"

typedef struct {
    mlkem_poly transforms[MLKEM_K];
} mlkem_vector;

typedef struct {
    mlkem_poly row[MLKEM_K];
} __attribute__((aligned(GATHERED_ROW_BYTES))) mlkem_public_memory;

typedef struct __attribute__((may_alias)) {
    mlkem_sampler sampler;
    word matrix_seed[MLKEM_PADDED_SEED_WORDS];
    mlkem_poly sum;
    mlkem_vector vector;
} mlkem_memory;

/* Only key generation uses it, since the stages are fused, and that stores no sum. */
ALWAYS_INLINE mlkem_poly *spare_poly(mlkem_memory *m) {
    return &m->sum;
}

ALWAYS_INLINE mlkem_poly *element_place(mlkem_vector *vector, unsigned i, mlkem_poly *spare) {
    (void)spare;
    return &vector->transforms[i];
}

ALWAYS_INLINE void keep_element(mlkem_vector *vector, unsigned i, const mlkem_poly *place) {
    (void)vector, (void)i, (void)place;
}

ALWAYS_INLINE void encode_element(mlkem_memory *m, unsigned i, const mlkem_poly *place, uint8_t *out) {
    (void)m, (void)i;
    mlkem_encode_transform(out, place);
}

ALWAYS_INLINE void multiply_entries(mlkem_poly *sum, const mlkem_poly row[MLKEM_K],
                                    const mlkem_vector *vector) {
    mlkem_dot_row(sum, row, vector->transforms);
}

ALWAYS_INLINE mlkem_schedule new_schedule(mlkem_memory *m, mlkem_public_memory *unwiped, bool transposed) {
    return (mlkem_schedule){.sampler = &m->sampler,
                            .transposed = transposed,
                            .matrix_seed = m->matrix_seed,
                            .places = unwiped->row,
                            .capacity = MLKEM_K};
}

ALWAYS_INLINE void choose_matrix(mlkem_memory *m, const uint8_t *seed) {
    copy_block(m->matrix_seed, seed);
}

ALWAYS_INLINE void multiply_row(mlkem_memory *m, mlkem_schedule *schedule, unsigned row) {
    (void)row;
    take_entries(schedule, true);
    multiply_entries(&m->sum, schedule->places, &m->vector);
}

ALWAYS_INLINE void multiply_key(mlkem_memory *m, const uint8_t *packed) {
    mlkem_dot_key(&m->sum, packed, m->vector.transforms);
}

/* One kernel multiplies, adds and encodes, so it all waits for the addend. */
ALWAYS_INLINE void begin_row_sum(mlkem_memory *m, mlkem_schedule *schedule, unsigned row) {
    (void)m, (void)schedule, (void)row;
}

ALWAYS_INLINE void encode_row_sum(uint8_t *out, mlkem_memory *m, mlkem_schedule *schedule,
                                  mlkem_poly *addend) {
    take_entries(schedule, true);
    mlkem_encode_row(out, addend, schedule->places, m->vector.transforms);
}

#endif
