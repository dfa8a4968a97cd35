#include "saber/steps.h"

#include "common/binomial.h"
#include "common/secret.h"

/*
 * Packing takes two neighbouring coefficients at a time, as one field of twice the width. A value must fit
 * that field, and may use PAIR of a polynomial and PACKED_PAIR of packed fields. Words are stored as soon as
 * they are full, which keeps the compiler from loading so far ahead that it spills. `out` may be an input.
 */
#define GROUP_PAIRS 16
#define PAIR(poly) ((const word *)(poly))[GROUP_PAIRS * group + i]
#define PACKED_PAIR(packed, width) unsigned_field((packed) + group * (width), i, 2 * (width))
#define PACK_PAIRS(out, width, value)                                                                        \
    ROLLED for (unsigned group = 0; group < SABER_N / 2 / GROUP_PAIRS; group++) {                            \
        uint32_t pending = 0;                                                                                \
        UNROLLED for (unsigned i = 0; i < GROUP_PAIRS; i++) {                                                \
            put_field((out) + group * (width), &pending, i, 2 * (width), value);                             \
        }                                                                                                    \
    }

#define ONES(bits) ((1u << (bits)) - 1)
#define IN_BOTH_HALVES(value) ((uint32_t)(value) * 0x10001u)

/* `width` bits from bit `first` of each of two fields that lie `distance` apart, side by side. */
ALWAYS_INLINE uint32_t close_up(uint32_t pair, unsigned distance, unsigned first, unsigned width) {
    return (pair >> first & ONES(width)) | (pair >> (first + distance - width) & ONES(width) << width);
}

/* Two fields of `width` bits, moved `distance` apart. That is at least twice the width. */
ALWAYS_INLINE uint32_t spread(uint32_t pair, unsigned width, unsigned distance) {
    return (pair | pair << (distance - width)) & (ONES(width) | ONES(width) << distance);
}

/* Without the three bits of no meaning, so that a small sum does not carry from one half into the other. */
ALWAYS_INLINE uint32_t residues(uint32_t pair) {
    return pair & IN_BOTH_HALVES(ONES(SABER_EQ));
}

#if SABER_MU == 8
/* Four samples, each raised by 8, in the low half. Each half of a sample's bits is a nibble. */
ALWAYS_INLINE uint32_t raised_samples(uint32_t bits) {
    const uint32_t in_pairs = bits - (bits >> 1 & 0x55555555);
    const uint32_t ones = (in_pairs & 0x33333333) + (in_pairs >> 2 & 0x33333333);
    const uint32_t in_bytes = ((ones | 0x88888888) - (ones >> 4)) & 0x0F0F0F0F;
    const uint32_t in_halves = (in_bytes | in_bytes >> 4) & 0x00FF00FF;
    return in_halves | in_halves >> 8;
}

REPLACEABLE void saber_sample(word *nibbles, const word *noise) {
    for (unsigned i = 0; i < SABER_NIBBLE_WORDS; i++) {
        const uint32_t low = raised_samples(noise[2 * i]), high = raised_samples(noise[2 * i + 1]);
        nibbles[i] = ((low & 0xFFFF) | high << 16) ^ 0x88888888;
    }
}
#else
REPLACEABLE void saber_sample(word *nibbles, const word *noise) {
    PACK_EACH(nibbles, 4, SABER_MU, binomial_field(GROUP_OF(noise, SABER_MU), i, SABER_MU / 2));
}
#endif

/* Multiplying each sign bit by a run of ones copies it into the rest of its field. */
ALWAYS_INLINE uint32_t widened_nibbles(uint32_t pair) {
    const uint32_t fields = spread(pair, 4, SABER_EQ), signs = fields & (8 | 8 << SABER_EQ);
    return fields | signs * value_barrier(ONES(SABER_EQ - 3));
}

REPLACEABLE void saber_encode_secret(word *packed_13, const word *nibbles) {
    PACK_PAIRS(packed_13, SABER_EQ, widened_nibbles(((const uint8_t *)nibbles)[GROUP_PAIRS * group + i]));
}

REPLACEABLE void saber_decode_secret(word *nibbles, const word *packed_13) {
    PACK_PAIRS(nibbles, 4, close_up(PACKED_PAIR(packed_13, SABER_EQ), SABER_EQ, 0, 4));
}

REPLACEABLE void saber_pack_secret(word *nibbles, const saber_poly *s) {
    PACK_PAIRS(nibbles, 4, close_up(PAIR(s), 16, 0, 4));
}

REPLACEABLE void saber_unpack_secret(saber_poly *restrict out, const word *restrict nibbles) {
    EACH_COEFFICIENT(4, out->coefficients[PLACE] = (int16_t)SIGNED_FIELD(nibbles, 4));
}

REPLACEABLE void saber_unpack_13(saber_poly *restrict out, const word *restrict packed_13) {
    EACH_COEFFICIENT(SABER_EQ, out->coefficients[PLACE] = (int16_t)SIGNED_FIELD(packed_13, SABER_EQ));
}

REPLACEABLE void saber_unpack_10(saber_poly *restrict out, const word *restrict packed_10) {
    EACH_COEFFICIENT(SABER_EP, out->coefficients[PLACE] = (int16_t)SIGNED_FIELD(packed_10, SABER_EP));
}

REPLACEABLE void saber_unpack_residues(saber_poly *out, const word *packed_13) {
    saber_unpack_13(out, packed_13);
}

REPLACEABLE void saber_load_secret(saber_secret *out, const word *nibbles) {
    saber_poly s;
    saber_unpack_secret(&s, nibbles);
    saber_prepare_secret(out, &s);
}

REPLACEABLE void saber_load_13(saber_public *out, const word *packed_13) {
    saber_poly a;
    saber_unpack_13(&a, packed_13);
    saber_prepare_public(out, &a);
}

REPLACEABLE void saber_load_10(saber_public *out, const word *packed_10) {
    saber_poly a;
    saber_unpack_10(&a, packed_10);
    saber_prepare_public(out, &a);
}

REPLACEABLE void saber_round(word *packed_10, const saber_poly *v) {
    PACK_PAIRS(packed_10, SABER_EP,
               close_up(residues(PAIR(v)) + IN_BOTH_HALVES(SABER_H1), 16, SABER_EQ - SABER_EP, SABER_EP));
}

REPLACEABLE uint32_t saber_round_difference(const saber_poly *v, const uint8_t *expected,
                                            packed_poly scratch) {
    saber_round(scratch, v);
    return secret_difference((const uint8_t *)scratch, expected, SABER_BYTES(SABER_EP));
}

/* Modulo 1024, subtracting 512 m is the same as flipping that bit. */
ALWAYS_INLINE uint32_t hidden_bits(uint32_t v, uint32_t bits) {
    const uint32_t sums = (residues(v) + IN_BOTH_HALVES(SABER_H1)) ^ spread(bits, 1, 16) << (SABER_EP - 1);
    return close_up(sums, 16, SABER_EP - SABER_ET, SABER_ET);
}

REPLACEABLE void saber_add_message(word *packed_et, const saber_poly *v, const word *message) {
    PACK_PAIRS(packed_et, SABER_ET, hidden_bits(PAIR(v), PACKED_PAIR(message, 1)));
}

REPLACEABLE uint32_t saber_message_difference(const saber_poly *v, const word *message,
                                              const uint8_t *expected, packed_poly scratch) {
    saber_add_message(scratch, v, message);
    return secret_difference((const uint8_t *)scratch, expected, SABER_BYTES(SABER_ET));
}

/* Adding 1024 changes nothing modulo 1024, and keeps the low half from borrowing. */
ALWAYS_INLINE uint32_t recovered_bits(uint32_t v, uint32_t c) {
    const uint32_t raised = residues(v) + IN_BOTH_HALVES(SABER_H2 + (1 << SABER_EP));
    return close_up(raised - (spread(c, SABER_ET, 16) << (SABER_EP - SABER_ET)), 16, SABER_EP - 1, 1);
}

REPLACEABLE void saber_recover_message(word *message, const saber_poly *v, const word *packed_et) {
    PACK_PAIRS(message, 1, recovered_bits(PAIR(v), PACKED_PAIR(packed_et, SABER_ET)));
}

ALWAYS_INLINE uint32_t added_fields(uint32_t fields, uint32_t v) {
    const uint32_t low = ONES(SABER_EQ), high = low << SABER_EQ;
    return ((fields + v) & low) | ((fields + (v >> (16 - SABER_EQ) & high)) & high);
}

REPLACEABLE void saber_add_packed(word *packed_13, const saber_poly *v) {
    PACK_PAIRS(packed_13, SABER_EQ, added_fields(PACKED_PAIR(packed_13, SABER_EQ), PAIR(v)));
}
