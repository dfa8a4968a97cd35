/*
 * When the samples of sample.h are made. The Keccak unit does one job at a time, beside the kernels: the
 * noise for a polynomial, or with `gather` a whole entry of the matrix.
 *
 *     start_noise(&schedule, ...);
 *     sample_ahead(&schedule);          before each long kernel: the next entry may run beside it
 *     kernel(...);
 *     noise = read_noise(&schedule);
 *
 * A schedule costs nothing at run time. Its address is never passed on and the loops around it are unrolled,
 * so the compiler knows each of its states.
 */
#ifndef MLKEM_SCHEDULE_H
#define MLKEM_SCHEDULE_H

#include "mlkem/sample.h"

#if MLKEM_GATHERS
#define SCHEDULED UNROLLED
#else
#define SCHEDULED ROLLED
#endif

#define MLKEM_ENTRIES (MLKEM_K * MLKEM_K)

typedef struct {
    mlkem_sampler *sampler;
    bool transposed; /* whether the matrix is A^T */
    unsigned eta;    /* of the latest noise */

    /* The rest is for gathering. Entries are counted row by row, and entry n goes to place n % capacity. */
    word *matrix_seed;
    mlkem_poly *places; /* aligned to GATHERED_ROW_BYTES */
    unsigned capacity;
    unsigned started, taken;
    enum { NOTHING, NOISE, LAST_STARTED_ENTRY } in_unit;
} mlkem_schedule;

#if MLKEM_GATHERS

ALWAYS_INLINE uint32_t indices_of(const mlkem_schedule *s, unsigned entry) {
    return entry_indices(entry / MLKEM_K, entry % MLKEM_K, s->transposed);
}

/* Moves an entry that is in the unit to its place. Returns whether that took the sponge, which is rare. */
ALWAYS_INLINE bool store_entry(mlkem_schedule *s) {
    if (s->in_unit != LAST_STARTED_ENTRY) {
        return false;
    }
    s->in_unit = NOTHING;
    mlkem_poly *const place = &s->places[(s->started - 1) % s->capacity];
    const size_t bytes = fast_sponge_deliver(place, sizeof *place);
    if (__builtin_expect(bytes >= sizeof *place, 1)) {
        return false;
    }
    mlkem_complete_entry(place, bytes / sizeof(int16_t), s->matrix_seed, indices_of(s, s->started - 1));
    return true;
}

ALWAYS_INLINE const word *read_noise(mlkem_schedule *s) {
    if (s->in_unit == NOISE) {
        s->in_unit = NOTHING;
        squeeze_noise(s->sampler, s->eta);
    }
    return s->sampler->output;
}

/* Each job is loaded before the entry before it is stored, so that it then runs beside that copy. */
ALWAYS_INLINE void start_noise(mlkem_schedule *s, word *padded_seed, unsigned counter, unsigned eta) {
    load_noise(s->sampler, padded_seed, counter);
    if (store_entry(s)) {
        load_noise(s->sampler, padded_seed, counter);
    }
    fast_sponge_next_block(&s->sampler->hash);
    s->in_unit = NOISE;
    s->eta = eta;
}

ALWAYS_INLINE void start_next_entry(mlkem_schedule *s) {
    read_noise(s);
    load_entry(s->sampler, s->matrix_seed, indices_of(s, s->started));
    if (store_entry(s)) {
        load_entry(s->sampler, s->matrix_seed, indices_of(s, s->started));
    }
    fast_sponge_gather_halfwords(SHAKE128_RATE, MLKEM_Q, 12, MLKEM_GATHERED_BLOCKS);
    s->in_unit = LAST_STARTED_ENTRY;
    s->started++;
}

/* It starts an entry only if that has a place. Noise that is in the unit replaces the noise before. */
ALWAYS_INLINE void sample_ahead(mlkem_schedule *s) {
    if (s->started < MLKEM_ENTRIES && s->started < s->taken + s->capacity) {
        start_next_entry(s);
    }
}

/*
 * Fills the places with the next entries, which last until the schedule is used again. The entry after them
 * may start at once, beside their products.
 */
ALWAYS_INLINE void take_entries(mlkem_schedule *s, bool starts_another) {
    UNROLLED for (unsigned i = 0; i < s->capacity; i++) {
        sample_ahead(s);
    }
    s->taken += s->capacity;
    if (starts_another && s->started < MLKEM_ENTRIES) {
        start_next_entry(s);
    } else {
        store_entry(s);
    }
    if (s->taken == MLKEM_ENTRIES) {
        fast_sponge_wipe_gathered(); /* beside the last products, where it costs nothing */
    }
}

#else

ALWAYS_INLINE void start_noise(mlkem_schedule *s, word *padded_seed, unsigned counter, unsigned eta) {
    hash_noise(s->sampler, padded_seed, counter);
    s->eta = eta;
}

ALWAYS_INLINE const word *read_noise(mlkem_schedule *s) {
    return squeeze_noise(s->sampler, s->eta);
}

ALWAYS_INLINE void sample_ahead(mlkem_schedule *s) {
    (void)s;
}

#endif
#endif
