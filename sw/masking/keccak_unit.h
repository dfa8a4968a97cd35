/*
 * The backend of hash.h on the Keccak unit's three shares. Our first share is the unit's first, and our
 * second the XOR of its other two. No share passes through the core.
 */
#ifndef MASKING_KECCAK_UNIT_H
#define MASKING_KECCAK_UNIT_H

#include <vexsaber/isa.h>

#include "hash/sampling.h"
#include "masking/pads.h"

/* Sets of the unit's shares, as its instructions take them beside a lane. */
enum { SHARE_A = 1 << 5, SHARE_B = 1 << 6, SHARE_C = 1 << 7 };

static NEVER_INLINE __attribute__((unused)) void start_shares(masking *m, mask_shares secret) {
    /* One more lane has the guards of chi. */
    enum { PAD_LANES = KECCAK_LANES + 1, LANES = MASK_BLOCK_BYTES / KECCAK_LANE_BYTES };
    mask_draw(m, 2 * PAD_LANES * KECCAK_LANE_BYTES);
#ifndef SPONGE_SAMPLES /* a draw on the unit has cleared it */
    vx_kclear();
#endif
    vx_kabsorb_shares(m->pads, SHARE_A | SHARE_B, PAD_LANES);
    vx_kabsorb_shares(m->pads + 2 * PAD_LANES, SHARE_A | SHARE_C, PAD_LANES);
    vx_kabsorb_shares(secret.of[0], SHARE_A, LANES);
    mask_forget(m);
    vx_kabsorb_shares(secret.of[1], SHARE_B, LANES);
    mask_forget(m);
}

ALWAYS_INLINE void absorb_public(masking *m, const word *block, unsigned lanes) {
    (void)m;
    vx_kabsorb(block, 0, (int)lanes);
}

ALWAYS_INLINE void permute_shares(masking *m) {
    (void)m;
    vx_kpermute();
}

ALWAYS_INLINE void squeeze_shares(masking *m, mask_shares out, unsigned lanes) {
    (void)m;
    vx_ksqueeze_shares(out.of[1], SHARE_B | SHARE_C, (int)lanes);
    vx_ksqueeze_shares(out.of[0], SHARE_A, (int)lanes);
}

ALWAYS_INLINE void end_shares(void) {
    vx_kclear();
}

#endif
