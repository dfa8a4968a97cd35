/*
 * Bit fields of any width, least significant bit first, as Saber, ML-KEM and ML-DSA all pack them.
 *
 * A group of fields fills whole words, so with a constant width every shift in a group is a
 * constant. Wrap these helpers in one function for each width, which a backend can replace.
 */
#ifndef COMMON_BITS_H
#define COMMON_BITS_H

#include "common/bytes.h"

/* The field in the top `width` bits of the result, above bits of no meaning. */
ALWAYS_INLINE uint32_t field_at_top(const word *group, unsigned index, unsigned width) {
    const unsigned first = index * width / 32, end = index * width % 32 + width;
    if (end <= 32) {
        return group[first] << (32 - end);
    }
    return group[first] >> (end - 32) | group[first + 1] << (64 - end);
}

ALWAYS_INLINE uint32_t unsigned_field(const word *group, unsigned index, unsigned width) {
    const unsigned first = index * width / 32, shift = index * width % 32;
    if (width <= 11 && shift + width <= 32) { /* the mask fits an immediate */
        return group[first] >> shift & ((1u << width) - 1);
    }
    return field_at_top(group, index, width) >> (32 - width);
}

ALWAYS_INLINE int32_t signed_field(const word *group, unsigned index, unsigned width) {
    return (int32_t)field_at_top(group, index, width) >> (32 - width);
}

/*
 * Appends the low `width` bits of a value. Call it for index 0, 1, ... in turn; `pending` carries
 * the unfinished word from each call to the next.
 */
ALWAYS_INLINE void put_field(word *group, uint32_t *pending, unsigned index, unsigned width, uint32_t value) {
    const unsigned shift = index * width % 32;
    value &= UINT32_MAX >> (32 - width);
    *pending = shift == 0 ? value : *pending | value << shift;
    if (shift + width >= 32) {
        group[index * width / 32] = *pending;
        *pending = shift + width > 32 ? value >> (32 - shift) : 0;
    }
}

/*
 * Loops over the 256 coefficients of a polynomial, in the smallest groups that fill whole words at
 * each of `widths`, which are ORed together. The last argument may use PLACE, the coefficient's
 * number, and FIELD or SIGNED_FIELD, its value in a word-aligned packed polynomial.
 */
#define GROUP_FIELDS(widths) ((widths) % 2 ? 32u : (widths) % 4 ? 16u : 8u)
#define PLACE (group * fields + i)
#define GROUP_OF(packed, width) ((packed) + group * (fields * (width) / 32))
#define FIELD(packed, width) unsigned_field(GROUP_OF(packed, width), i, width)
#define SIGNED_FIELD(packed, width) signed_field(GROUP_OF(packed, width), i, width)

#define EACH_GROUP(widths)                                                                                   \
    ROLLED for (unsigned group = 0, fields = GROUP_FIELDS(widths); group < 256 / fields; group++)

#define EACH_COEFFICIENT(widths, statement)                                                                  \
    EACH_GROUP(widths) {                                                                                     \
        UNROLLED for (unsigned i = 0; i < fields; i++) {                                                     \
            statement;                                                                                       \
        }                                                                                                    \
    }

/* Packs the low bits of each value. A group is read before it is written, so `out` may be an input. */
#define PACK_EACH(out, width, input_widths, value)                                                           \
    EACH_GROUP((width) | (input_widths)) {                                                                   \
        uint32_t pending = 0, packed_[width];                                                                \
        UNROLLED for (unsigned i = 0; i < fields; i++) {                                                     \
            put_field(packed_, &pending, i, width, (uint32_t)(value));                                       \
        }                                                                                                    \
        UNROLLED for (unsigned i = 0; i < fields * (width) / 32; i++) {                                      \
            GROUP_OF(out, width)[i] = packed_[i];                                                            \
        }                                                                                                    \
    }

#endif
