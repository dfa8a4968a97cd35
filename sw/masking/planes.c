#include "masking/planes.h"

#include "masking/gadgets.h"
#include "masking/pads.h"

#define PLANE_WORDS (MASK_PLANE_BYTES / 4)
#define TOP (MASK_PLANES - 1)

typedef uint16_t half __attribute__((may_alias));

/* Where a share's planes of one sum start. Side 1 has the same for every sum. */
ALWAYS_INLINE mask_row *planes_of(masking *m, unsigned share, unsigned sum) {
    return share == 0 ? m->first_planes[sum] : m->second_planes;
}

void mask_enter(masking *m, unsigned share, unsigned i, const void *poly, mask_factor factor,
                const mask_poly *offsets, unsigned sums) {
    static const mask_poly none;
    for (unsigned sum = 0; sum < (share == 0 ? sums : 1); sum++) {
        mask_slice(*planes_of(m, share, sum) + i * PLANE_WORDS, poly, share == 0 ? &offsets[sum] : &none,
                   factor);
    }
}

/* Adds the two sides' top planes, and leaves the last bit of each sum in m->top_bits. */
ALWAYS_INLINE void add_planes(masking *m, unsigned planes, mask_carry next_carry, mask_top top,
                              size_t pad_bytes) {
    const unsigned lowest = MASK_PLANES - planes, planes_a_draw = MASK_PAD_BYTES / pad_bytes;
    wipe_blocks(*m->carries[lowest % 2], sizeof m->carries[0]);
    for (unsigned bit = lowest; bit < TOP;) {
        const unsigned end = TOP - bit < planes_a_draw ? TOP : bit + planes_a_draw;
        mask_draw(m, (end - bit) * pad_bytes);
        for (const word *pads = m->pads; bit < end; bit++, pads += pad_bytes / 4) {
            next_carry(m->carries[(bit + 1) % 2], m->carries[bit % 2], m->first_planes[0][bit],
                       m->second_planes[bit], pads, FENCE(m));
        }
    }
    top(m->top_bits, m->carries[TOP % 2], m->first_planes[0][TOP], m->second_planes[TOP], FENCE(m));
}

/* A plane has the bits of a message in transposed order. */
SHARE_WISE(read_message, masking, m) {
    uint32_t rows[MASK_PLANES];
    UNROLLED for (unsigned i = 0; i < MASK_PLANES; i++) {
        rows[i] = ((const half *)m->top_bits[share])[i];
    }
    transpose_squares(rows);
    UNROLLED for (unsigned i = 0; i < MASK_PLANES; i++) {
        ((half *)m->out.of[share])[i] = (half)rows[i];
    }
}

void mask_decide_message(masking *m, mask_shares message, unsigned planes) {
    add_planes(m, planes, mask_message_carry, mask_message_top, 2 * MASK_PLANE_BYTES);
    m->out = message;
    read_message(m);
}

void mask_add_message(masking *m, unsigned share, unsigned i) {
    for (unsigned sum = 0; sum < (share == 0 ? MASK_SUMS : 1); sum++) {
        xor_words(planes_of(m, share, sum)[TOP] + i * PLANE_WORDS, m->top_bits[share], PLANE_WORDS);
    }
}

/* The verdict is the first word's top bit. The plane becomes all that bit, and the next the difference. */
SHARE_WISE(prepare_choice, masking, m) {
    word *const verdict = m->top_bits[share * MASK_SUMS];
    const uint32_t is_kept = (uint32_t)((int32_t)verdict[0] >> 31);
    UNROLLED for (unsigned i = 0; i < PLANE_WORDS; i++) {
        verdict[i] = is_kept;
        verdict[PLANE_WORDS + i] = m->out.of[share][i] ^ m->in.of[share][i];
    }
}

SHARE_WISE(finish_choice, masking, m) {
    UNROLLED for (unsigned i = 0; i < PLANE_WORDS; i++) {
        m->out.of[share][i] = m->in.of[share][i] ^ m->top_bits[share * MASK_SUMS][i];
    }
}

void mask_keep_if_all_set(masking *m, mask_shares key, mask_shares fallback, unsigned planes) {
    enum { WORDS = MASK_SUMS * sizeof(mask_row) / 4, HALVINGS = 8, ANDS = WORDS / PLANE_WORDS + HALVINGS };
    add_planes(m, planes, mask_comparison_carry, mask_comparison_top, (1 + MASK_SUMS) * sizeof(mask_row));

    /* No partial result is ever recombined: each would tell where a forged ciphertext differs. */
    word *const all = m->top_bits[0];
    const word *pads = m->pads;
    mask_draw(m, ANDS * 2 * MASK_PLANE_BYTES);
    for (unsigned words = WORDS; words > 1; pads += 2 * PLANE_WORDS) {
        words = words > PLANE_WORDS ? words - PLANE_WORDS : words / 2;
        mask_and(all, all + words, 1, pads, FENCE(m));
    }
    for (unsigned bits = 16; bits > 0; bits /= 2, pads += 2 * PLANE_WORDS) {
        mask_and(all, all, 1u << bits, pads, FENCE(m));
    }

    m->out = key;
    m->in = fallback;
    prepare_choice(m);
    mask_and(all, all + PLANE_WORDS, 1, pads, FENCE(m));
    finish_choice(m);
}
