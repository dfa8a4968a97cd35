/* A sponge that holds its own state. The Keccak unit has that only from resume_sponge to park_sponge. */
#ifndef HASH_PARKED_H
#define HASH_PARKED_H

#include "hash/fast.h"

typedef struct {
    fast_sponge fast;
#ifdef KECCAK_IN_UNIT
    word lanes[2 * KECCAK_LANES];
#endif
} sponge;

/* Any other fast sponge ends here. */
ALWAYS_INLINE fast_sponge *resume_sponge(sponge *hash) {
#ifdef KECCAK_IN_UNIT
    keccak_clear(&hash->fast.state);
    keccak_absorb(&hash->fast.state, 0, hash->lanes, KECCAK_LANES);
#endif
    return &hash->fast;
}

ALWAYS_INLINE void park_sponge(sponge *hash) {
#ifdef KECCAK_IN_UNIT
    keccak_squeeze(&hash->fast.state, 0, hash->lanes, KECCAK_LANES);
#else
    (void)hash;
#endif
}

#endif
