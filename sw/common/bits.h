/*
 * Bit fields of any width, least significant bit first, as Saber, ML-KEM and ML-DSA all pack them.
 *
 * A group of 32 fields fills exactly `width` words, so with a constant width every shift in a group
 * is a constant. Wrap these helpers in one function for each width, which a backend can replace.
 */
#ifndef COMMON_BITS_H
#define COMMON_BITS_H

#include "common/bytes.h"

#define GROUP_FIELDS 32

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
 * unpack_16, unpack_32: fields as unsigned values. unpack_signed_16, unpack_signed_32: as two's
 * complement. pack_16, pack_32: the low bits of each value.
 * `count` is a multiple of 32. The bytes may have any alignment, and must not overlap the values.
 */
#define DEFINE_UNPACK(name, type, field)                                                                     \
    ALWAYS_INLINE void name(type *restrict values, const uint8_t *restrict bytes, size_t count,              \
                            unsigned width) {                                                                \
        word spare[32];                                                                                      \
        ROLLED for (; count > 0; count -= GROUP_FIELDS) {                                                    \
            const word *group = aligned_input(bytes, spare, 4 * width);                                      \
            uint32_t loaded[32];                                                                             \
            UNROLLED for (unsigned i = 0; i < width; i++) {                                                  \
                loaded[i] = group[i];                                                                        \
            }                                                                                                \
            UNROLLED for (unsigned i = 0; i < GROUP_FIELDS; i++) {                                           \
                values[i] = (type)field(loaded, i, width);                                                   \
            }                                                                                                \
            values += GROUP_FIELDS;                                                                          \
            bytes += 4 * width;                                                                              \
        }                                                                                                    \
    }

#define DEFINE_PACK(name, type)                                                                              \
    ALWAYS_INLINE void name(uint8_t *restrict bytes, const type *restrict values, size_t count,              \
                            unsigned width) {                                                                \
        word spare[32];                                                                                      \
        ROLLED for (; count > 0; count -= GROUP_FIELDS) {                                                    \
            word *group = aligned_output(bytes, spare);                                                      \
            uint32_t pending = 0;                                                                            \
            UNROLLED for (unsigned i = 0; i < GROUP_FIELDS; i++) {                                           \
                put_field(group, &pending, i, width, (uint32_t)values[i]);                                   \
            }                                                                                                \
            commit_output(bytes, spare, 4 * width);                                                          \
            values += GROUP_FIELDS;                                                                          \
            bytes += 4 * width;                                                                              \
        }                                                                                                    \
    }

DEFINE_UNPACK(unpack_16, int16_t, unsigned_field)
DEFINE_UNPACK(unpack_32, int32_t, unsigned_field)
DEFINE_UNPACK(unpack_signed_16, int16_t, signed_field)
DEFINE_UNPACK(unpack_signed_32, int32_t, signed_field)
DEFINE_PACK(pack_16, int16_t)
DEFINE_PACK(pack_32, int32_t)

#endif
