/*
 * The least RAM. The vector is kept encoded, at 12 bits a coefficient. Each entry of the matrix is sampled
 * when it is needed and added to the sum at once. Nothing is hashed or transformed twice.
 *
 *               making the vector     sampling an entry           multiplying    finishing a sum
 *     vector    written               live                        read           live
 *     sum       an element, at first  live                        added to       read
 *     entry     spare                 its seed, then written      read           spare
 *     sampler   noise                 what runs past the entry    idle           noise
 *
 * A Keccak unit that gathers holds the next entry while this one is multiplied. The seed then has its own
 * place.
 */
#ifndef MLKEM_MEMORY_LEAN_H
#define MLKEM_MEMORY_LEAN_H

#include "common/secret.h"
#include "mlkem/schedule.h"
#include "mlkem/stages.h"

typedef struct {
    word encoded[MLKEM_K][MLKEM_BYTES(12) / 4];
} mlkem_vector;

typedef struct {
} mlkem_public_memory;

typedef struct __attribute__((may_alias)) {
#if MLKEM_GATHERS
    _Alignas(GATHERED_ROW_BYTES) mlkem_poly entry;
    mlkem_sampler sampler;
    word matrix_seed[MLKEM_PADDED_SEED_WORDS];
#else
    mlkem_poly entry;
    mlkem_sampler sampler; /* directly behind `entry`, as read_entry asks */
    const uint8_t *matrix_seed;
#endif
    mlkem_poly sum;
    mlkem_vector vector;
} mlkem_memory;

ALWAYS_INLINE mlkem_poly *spare_poly(mlkem_memory *m) {
    return &m->entry;
}

ALWAYS_INLINE mlkem_poly *element_place(mlkem_vector *vector, unsigned i, mlkem_poly *spare) {
    (void)vector, (void)i;
    return spare;
}

ALWAYS_INLINE void keep_element(mlkem_vector *vector, unsigned i, const mlkem_poly *place) {
    if (MLKEM_IS_FUSED) {
        mlkem_encode_transform((uint8_t *)vector->encoded[i], place);
    } else {
        mlkem_encode(vector->encoded[i], place);
    }
}

ALWAYS_INLINE void encode_element(mlkem_memory *m, unsigned i, const mlkem_poly *place, uint8_t *out) {
    (void)place;
    copy_bytes(out, m->vector.encoded[i], MLKEM_BYTES(12));
}

ALWAYS_INLINE void clear_sum(mlkem_poly *sum) {
    wipe_blocks((word *)sum, sizeof *sum);
}

ALWAYS_INLINE void add_product(mlkem_poly *sum, const mlkem_poly *entry, const word *element) {
    if (MLKEM_IS_FUSED) {
        mlkem_multiply_entry(sum, entry, element);
    } else {
        mlkem_multiply_add(sum, entry, element);
    }
}

ALWAYS_INLINE void multiply_entries(mlkem_poly *sum, const mlkem_poly row[MLKEM_K],
                                    const mlkem_vector *vector) {
    clear_sum(sum);
    ROLLED for (unsigned i = 0; i < MLKEM_K; i++) {
        add_product(sum, &row[i], vector->encoded[i]);
    }
}

#if MLKEM_GATHERS

ALWAYS_INLINE mlkem_schedule new_schedule(mlkem_memory *m, mlkem_public_memory *unwiped, bool transposed) {
    (void)unwiped;
    return (mlkem_schedule){.sampler = &m->sampler,
                            .transposed = transposed,
                            .matrix_seed = m->matrix_seed,
                            .places = &m->entry,
                            .capacity = 1};
}

ALWAYS_INLINE void choose_matrix(mlkem_memory *m, const uint8_t *seed) {
    copy_block(m->matrix_seed, seed);
}

ALWAYS_INLINE void sample_entry(mlkem_memory *m, mlkem_schedule *schedule, unsigned row, unsigned column) {
    (void)m, (void)row;
    /* Key generation needs the spare polynomial after each row, and hashing noise would store an entry there.
     */
    take_entries(schedule, schedule->transposed || column + 1 < MLKEM_K);
}

#else

ALWAYS_INLINE mlkem_schedule new_schedule(mlkem_memory *m, mlkem_public_memory *unwiped, bool transposed) {
    (void)unwiped;
    return (mlkem_schedule){.sampler = &m->sampler, .transposed = transposed};
}

ALWAYS_INLINE void choose_matrix(mlkem_memory *m, const uint8_t *seed) {
    m->matrix_seed = seed;
}

ALWAYS_INLINE void sample_entry(mlkem_memory *m, mlkem_schedule *schedule, unsigned row, unsigned column) {
    copy_block(&m->entry, m->matrix_seed);
    start_entry(&m->sampler, (word *)&m->entry, entry_indices(row, column, schedule->transposed));
    read_entry(&m->sampler, (int16_t *)((uint8_t *)m + offsetof(mlkem_memory, entry)), false);
}

#endif

ALWAYS_INLINE void multiply_row(mlkem_memory *m, mlkem_schedule *schedule, unsigned row) {
    clear_sum(&m->sum);
    SCHEDULED for (unsigned column = 0; column < MLKEM_K; column++) {
        sample_entry(m, schedule, row, column);
        add_product(&m->sum, &m->entry, m->vector.encoded[column]);
    }
}

/* Byte by byte, since there is no room for an aligned copy. */
ALWAYS_INLINE void decode_unaligned(mlkem_poly *out, const uint8_t *packed) {
    ROLLED for (unsigned i = 0; i < MLKEM_N; i += 2, packed += 3) {
        out->coefficients[i] = (int16_t)(packed[0] | (packed[1] & 15) << 8);
        out->coefficients[i + 1] = (int16_t)(packed[1] >> 4 | packed[2] << 4);
    }
}

ALWAYS_INLINE void multiply_key(mlkem_memory *m, const uint8_t *packed) {
    if (MLKEM_IS_FUSED) {
        mlkem_dot_encoded(&m->sum, packed, (const word *)&m->vector);
        return;
    }
    clear_sum(&m->sum);
    ROLLED for (unsigned i = 0; i < MLKEM_K; i++, packed += MLKEM_BYTES(12)) {
        if (is_word_aligned(packed)) {
            mlkem_decode(&m->entry, (const word *)packed);
        } else {
            decode_unaligned(&m->entry, packed);
        }
        add_product(&m->sum, &m->entry, m->vector.encoded[i]);
    }
}

#endif
