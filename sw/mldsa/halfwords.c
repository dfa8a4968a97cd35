/* The portable kernels of halfwords.h. */
#include "mldsa/halfwords.h"

#include "common/bits.h"
#include "mldsa/rounding.h"

#define AT(poly) ((poly)->coefficients[PLACE])

REPLACEABLE void mldsa_pack_challenge(word *nibbles, const word *bytes) {
    PACK_EACH(nibbles, 4, 0, ((const uint8_t *)bytes)[PLACE]);
}

/* Byte by byte, which suits any alignment and costs little beside a product. */
#define EACH_OPERAND(width, value)                                                                           \
    for (uint32_t i = 0, bits = 0, count = 0; i < MLDSA_N; i++, bits >>= (width), count -= (width)) {        \
        for (; count < (width); count += 8) {                                                                \
            bits |= (uint32_t)*packed++ << count;                                                            \
        }                                                                                                    \
        const int32_t field = (int32_t)(bits % (1u << (width)));                                             \
        out->coefficients[i] = (int16_t)(value);                                                             \
    }

REPLACEABLE void mldsa_operand_small(mldsa_halfwords *out, const uint8_t *packed) {
    EACH_OPERAND(MLDSA_ETA_BITS, MLDSA_ETA - field);
}

REPLACEABLE void mldsa_operand_t0_low(mldsa_halfwords *out, const uint8_t *packed) {
    EACH_OPERAND(MLDSA_D, field & ((1 << MLDSA_T0_LOW_BITS) - 1));
}

REPLACEABLE void mldsa_operand_t0_high(mldsa_halfwords *out, const uint8_t *packed) {
    EACH_OPERAND(MLDSA_D, (field - (1 << (MLDSA_D - 1))) >> MLDSA_T0_LOW_BITS);
}

REPLACEABLE void mldsa_operand_t1(mldsa_halfwords *out, const uint8_t *packed) {
    EACH_OPERAND(MLDSA_T1_BITS, field - MLDSA_T1_CENTRE);
}

ALWAYS_INLINE int32_t high_part(int32_t w) {
    const int32_t high = nearest_step(w);
    const bool packing_wraps = MLDSA_W1_VALUES == 1 << MLDSA_W1_BITS;
    return packing_wraps ? high : high + ((int32_t)value_barrier((uint32_t)(high >> 31)) & MLDSA_W1_VALUES);
}

REPLACEABLE void mldsa_high_bits(word *packed_w1, const mldsa_poly *w) {
    PACK_EACH(packed_w1, MLDSA_W1_BITS, 0, high_part(AT(w)));
}

REPLACEABLE void mldsa_pack_row(word *packed, const mldsa_poly *w) {
    PACK_EACH(packed, MLDSA_ROW_BITS, 0, AT(w));
}

/* Negative if x is outside the range. Signs, not comparisons, which the compiler would turn into branches. */
ALWAYS_INLINE uint32_t outside(int32_t x, int32_t least, int32_t most) {
    return (uint32_t)((x - least) | (most - x));
}

ALWAYS_INLINE int32_t checked(int32_t x, int32_t least, int32_t most, uint32_t *signs) {
    *signs |= outside(x, least, most);
    return x;
}

ALWAYS_INLINE int32_t checked_low(int32_t r, uint32_t *signs) {
    const int32_t bound = (MLDSA_GAMMA2 - MLDSA_BETA) * MLDSA_W1_VALUES;
    return checked(scaled_low(r), 1 - bound, bound - MLDSA_W1_VALUES, signs);
}

REPLACEABLE uint32_t mldsa_lower_row(word *lows, const mldsa_poly *w, const mldsa_halfwords *product) {
    uint32_t signs = 0;
    PACK_EACH(lows, MLDSA_ROW_BITS, 0, checked_low(AT(w) - AT(product), &signs));
    return signs >> 31;
}

REPLACEABLE uint32_t mldsa_lower_packed_row(word *row, const mldsa_halfwords *product) {
    uint32_t signs = 0;
    PACK_EACH(row, MLDSA_ROW_BITS, 0, checked_low(SIGNED_FIELD(row, MLDSA_ROW_BITS) - AT(product), &signs));
    return signs >> 31;
}

/* A field is gamma1 minus its coefficient. */
REPLACEABLE uint32_t mldsa_shift_mask(word *packed_z, const word *packed_y, const mldsa_halfwords *product) {
    uint32_t signs = 0;
    PACK_EACH(packed_z, MLDSA_Z_BITS, 0,
              checked((int32_t)FIELD(packed_y, MLDSA_Z_BITS) - AT(product), MLDSA_BETA + 1,
                      2 * MLDSA_GAMMA1 - MLDSA_BETA - 1, &signs));
    return signs >> 31;
}

/* Adding c t0 changes the high part just if it takes the scaled low part out of its range. */
ALWAYS_INLINE uint32_t hint(int32_t low, int32_t minus_c_t0) {
    return outside(low - minus_c_t0 * MLDSA_W1_VALUES, -MLDSA_Q / 2, MLDSA_Q / 2) >> 31;
}

REPLACEABLE uint32_t mldsa_hint_row(word *bits, const word *lows, mldsa_halfwords products[2]) {
    uint32_t signs = 0, count = 0;
    EACH_COEFFICIENT(MLDSA_ROW_BITS, {
        const int32_t minus_c_t0 = AT(&products[0]) + AT(&products[1]) * (1 << MLDSA_T0_LOW_BITS);
        signs |= outside(minus_c_t0, 1 - MLDSA_GAMMA2, MLDSA_GAMMA2 - 1);
        const uint32_t bit = hint(SIGNED_FIELD(lows, MLDSA_ROW_BITS), minus_c_t0);
        AT(&products[0]) = (int16_t)bit;
        count += bit;
    });
    PACK_EACH(bits, 1, 0, AT(&products[0]));
    return count + (signs >> 31) * MLDSA_N;
}

REPLACEABLE void mldsa_subtract_c_t1(mldsa_poly *w, const mldsa_halfwords *product, const word *offsets) {
    for (unsigned i = 0; i < MLDSA_N; i++) {
        const int32_t c_t1 = product->coefficients[i] + ((const int8_t *)offsets)[i] * MLDSA_T1_CENTRE;
        w->coefficients[i] = nearly_centred(w->coefficients[i] - c_t1 * (1 << MLDSA_D));
    }
}
