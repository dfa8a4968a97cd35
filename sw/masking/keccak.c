/*
 * Keccak-f[1600] on two shares, which takes no pad after the first.
 *
 * Chi is five Toffoli gates and a helper that starts as shares of zero (Daemen, Dobraunig, Eichlseder, Gross,
 * Mendel, Primas 2020). A round permutes the shares and the helper's first share, so they stay uniform, and
 * that share serves as both shares of the next zero.
 */
#ifndef VX_OWN_SHARES
#include "masking/keccak.h"

#include "hash/constants.h"
#include "masking/gadgets.h"
#include "masking/pads.h"

#define SHEET_WORDS 10
#define HELPED_SHEET 3

/* By its number in FIPS 202, x + 5 y. */
ALWAYS_INLINE lane *lane_of(mask_keccak_share *share, unsigned number) {
    return (lane *)share->sheets[number % 5] + number / 5;
}

SHARE_WISE(load_state, masking, m) {
    copy_bytes(&m->keccak[share], m->pads, sizeof m->keccak[share]);
    UNROLLED for (unsigned i = 0; i < MASK_BLOCK_BYTES / KECCAK_LANE_BYTES; i++) {
        *lane_of(&m->keccak[share], i) ^= ((const lane *)m->in.of[share])[i];
    }
}

void start_shares(masking *m, mask_shares secret) {
    mask_draw(m, sizeof m->keccak[0]);
    m->in = secret;
    load_state(m);
}

SHARE_WISE(add_block, masking, m) {
    for (unsigned i = 0; share == 0 && i < m->count; i++) {
        *lane_of(&m->keccak[0], i) ^= ((const lane *)m->text)[i];
    }
}

void absorb_public(masking *m, const word *block, unsigned lanes) {
    m->text = block;
    m->count = lanes;
    add_block(m);
}

SHARE_WISE(read_block, masking, m) {
    for (unsigned i = 0; i < m->count; i++) {
        ((lane *)m->out.of[share])[i] = *lane_of(&m->keccak[share], i);
    }
}

void squeeze_shares(masking *m, mask_shares out, unsigned lanes) {
    m->out = out;
    m->count = lanes;
    read_block(m);
}

/* In place, along the one cycle of pi. */
ALWAYS_INLINE void theta_rho_pi(mask_keccak_share *a) {
    uint64_t parity[5], effect[5];
    UNROLLED for (unsigned x = 0; x < 5; x++) {
        const lane *const sheet = lane_of(a, x);
        parity[x] = sheet[0] ^ sheet[1] ^ sheet[2] ^ sheet[3] ^ sheet[4];
    }
    UNROLLED for (unsigned x = 0; x < 5; x++) {
        effect[x] = parity[(x + 4) % 5] ^ rotate_left(parity[(x + 1) % 5], 1);
    }
    __asm__("" : : : "memory"); /* or the compiler keeps all the lanes that it has read, on the stack */
    *lane_of(a, 0) ^= effect[0];
    uint64_t moving = *lane_of(a, 1);
    UNROLLED for (unsigned step = 0, x = 1, y = 0; step < KECCAK_LANES - 1; step++) {
        const uint64_t moved = rotate_left(moving ^ effect[x], rho_offsets[x + 5 * y]);
        const unsigned next_y = (2 * x + 3 * y) % 5;
        x = y, y = next_y;
        moving = *lane_of(a, x + 5 * y);
        *lane_of(a, x + 5 * y) = moved;
    }
}

/* What is linear between the gates of round m->count - 1 and those of the next. Share 1 must come first. */
SHARE_WISE(between_gates, masking, m) {
    const unsigned round = m->count;
    mask_keccak_share *const own = &m->keccak[1 - share], *const second = &m->keccak[1];
    if (round > 0) {
        UNROLLED for (unsigned i = 0; i < SHEET_WORDS; i++) {
            own->sheets[HELPED_SHEET][i] ^= own->helper[i];
            second->helper[i] = own == second ? 0 : own->helper[i];
        }
        *lane_of(own, 0) ^= own == second ? 0 : round_constants[round - 1];
    }
    if (round < KECCAK_ROUNDS) {
        theta_rho_pi(own);
    }
}

/* The target ^= ~sheet x + 1 & sheet x + 2. */
ALWAYS_INLINE void gate(masking *m, mask_shares target, unsigned x) {
    const mask_shares first = SHARES_IN(m->keccak, sheets[(x + 1) % 5]);
    const mask_shares second = SHARES_IN(m->keccak, sheets[(x + 2) % 5]);
    mask_toffoli(target.of[0], target.of[1], first.of[0], first.of[1], second.of[0], second.of[1], FENCE(m));
}

void permute_shares(masking *m) {
    for (m->count = 0;; m->count++) {
        between_gates(m);
        if (m->count == KECCAK_ROUNDS) {
            return;
        }
        /* In this order, no gate's result changes if it reads a sheet that an earlier one has written. */
        gate(m, SHARES_IN(m->keccak, helper), HELPED_SHEET);
        UNROLLED for (unsigned i = 0; i < 4; i++) {
            gate(m, SHARES_IN(m->keccak, sheets[2 * i % 5]), 2 * i % 5);
        }
    }
}
#endif
