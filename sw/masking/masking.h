/*
 * What masked code works on, and how it keeps two shares apart. docs/masking.md has the argument.
 *
 * C touches a share only in a SHARE_WISE function, which sees one share of everything. What needs both is a
 * gadget of gadgets.h. Each of the two ends by clearing whatever has held a share.
 */
#ifndef MASKING_MASKING_H
#define MASKING_MASKING_H

#include <vexsaber/kernels.h>

#include "common/secret.h"
#include "hash/padded.h"

#define MASK_SHARES 2
#define MASK_BLOCK_BYTES 32 /* of a seed, a message or a key */
#define MASK_BLOCK_WORDS (MASK_BLOCK_BYTES / 4)

#define MASK_N 256
#define MASK_PLANES 16
#define MASK_PLANE_BYTES 32 /* one bit of each coefficient of a polynomial */
#define MASK_SUMS 2         /* a comparison tests both ends of an interval */

/* The generator gives the bytes of a row: one plane of all the polynomials of a ciphertext. */
typedef word mask_row[MASK_ROW_BYTES / 4];

typedef struct {
    word words[8];
} mask_zeros;

/* Memory of less than this lies in at most two parts of the RAM, so zeros at its ends reach them all. */
#define MASK_FENCE_BYTES (32 * 1024)

typedef struct {
    word *of[MASK_SHARES];
} mask_shares;

/* That member of each of two structures. */
#define SHARES_IN(sides, member) ((mask_shares){{(word *)&(sides)[0].member, (word *)&(sides)[1].member}})

/* For Keccak in software. Lane (x, y) is in sheet x. */
typedef struct {
    word sheets[5][10], helper[10];
} mask_keccak_share;

/* A scheme's memory starts with this. All else that a gadget reads follows it, and then `above`. */
typedef struct {
    mask_zeros below;
    word scratch[MASK_SCRATCH_BYTES / 4];
    word pads[(MASK_PAD_BYTES + 2 * SHAKE128_RATE) / 4]; /* a draw may run on into the rest */

    /* Side 0 has planes for each sum, and side 1 serves them all. */
    mask_row first_planes[MASK_SUMS][MASK_PLANES], second_planes[MASK_PLANES];
    mask_row carries[2][MASK_SHARES * MASK_SUMS], top_bits[MASK_SHARES * MASK_SUMS];
#ifndef VX_OWN_SHARES
    mask_keccak_share keccak[MASK_SHARES];
#endif

    word seed[PADDED_WORDS(MASK_BLOCK_BYTES + 2)];
    uint32_t draws;

    /* Public rows at the ends of all other memory that holds shares: see mask_forget. */
    const mask_zeros *above, *last_zeros;
    uint8_t *key;

    /* The arguments of the SHARE_WISE function that runs next. */
    mask_shares in, out;
    uint8_t *destination;
    const word *text;
    unsigned count;
} masking;

/* The scheme's memory has `above` within MASK_FENCE_BYTES of its start, and `last_zeros` of that. */
void mask_start(masking *m, const uint8_t *coins, mask_zeros *above, mask_zeros *last_zeros,
                uint8_t *masked_sk);

/* Each bank of each part of the RAM keeps the last word that it gave. This makes all those words public. */
void mask_forget(const masking *m);

/* So that the compiler moves no work across the border of a function. */
#if __has_attribute(noipa)
#define SEALED __attribute__((noipa))
#else
#define SEALED __attribute__((noinline, used))
#endif

/* Defines name(w), which runs the body that follows for each `share`. The type starts with a `masking`. */
#define SHARE_WISE(name, type, w)                                                                            \
    static SEALED void name##_of(type *w, unsigned share);                                                   \
    static SEALED void name(type *w) {                                                                       \
        ROLLED for (unsigned share = 0; share < MASK_SHARES; share++) {                                      \
            name##_of(w, share);                                                                             \
            wipe_traces(STACK_BELOW(name));                                                                  \
            mask_forget((const masking *)w);                                                                 \
        }                                                                                                    \
    }                                                                                                        \
    static void name##_of(type *w, unsigned share)

ALWAYS_INLINE void xor_words(word *target, const word *addend, size_t count) {
    for (size_t i = 0; i < count; i++) {
        target[i] ^= addend[i];
    }
}

#endif
