/* Lets kernels that work on words serve byte strings of any alignment. */
#ifndef COMMON_BYTES_H
#define COMMON_BYTES_H

#include "common/compiler.h"

ALWAYS_INLINE bool is_word_aligned(const void *pointer) {
    return (uintptr_t)pointer % 4 == 0;
}

/* Whether two strings, neither of them empty, have a byte in common. */
ALWAYS_INLINE bool overlap(const void *a, size_t a_length, const void *b, size_t b_length) {
    /* a starts less than a_length before b, or less than b_length after it. */
    return __builtin_expect((uintptr_t)a - (uintptr_t)b + (a_length - 1) < b_length + (a_length - 1), 0);
}

/* How many leading bytes of two strings a block kernel can take. Those may use the vector unit. */
#define BLOCK_WORDS 8
ALWAYS_INLINE size_t whole_blocks(const void *a, const void *b, size_t length) {
    return is_word_aligned(a) && is_word_aligned(b) ? length - length % (4 * BLOCK_WORDS) : 0;
}

/* The two strings must not overlap. */
void copy_bytes(void *out, const void *in, size_t length);
void copy_blocks(word *out, const word *in, size_t length);
void copy_unaligned(uint8_t *out, const uint8_t *in, size_t length);

/* Volatile, or the compiler calls memcpy. */
ALWAYS_INLINE void copy_each_byte(uint8_t *out, const uint8_t *in, size_t first, size_t end) {
    ROLLED for (size_t i = first; i < end; i++) {
        ((volatile uint8_t *)out)[i] = in[i];
    }
}

/* Zeroes whole blocks on the core alone. Volatile, or the compiler calls memset or drops the stores. */
ALWAYS_INLINE void zero_words(word *blocks, size_t length) {
    ROLLED for (const word *end = blocks + length / 4; blocks != end; blocks += BLOCK_WORDS) {
        UNROLLED for (unsigned i = 0; i < BLOCK_WORDS; i++) {
            ((volatile word *)blocks)[i] = 0;
        }
    }
}

void zero_bytes(void *out, size_t length);
void wipe_blocks(word *blocks, size_t length);

/* Spares the checks of copy_bytes, where the length is known to be a multiple of a block. */
ALWAYS_INLINE void copy_whole_blocks(void *out, const void *in, size_t length) {
    if (__builtin_expect(((uintptr_t)out | (uintptr_t)in) % 4 == 0, 1)) {
        copy_blocks(out, in, length);
    } else {
        copy_unaligned(out, in, length);
    }
}

/* Copies one block, such as a seed, where a call would cost more than the copy. */
ALWAYS_INLINE void copy_block(void *out, const void *in) {
    if (__builtin_expect(((uintptr_t)out | (uintptr_t)in) % 4 == 0, 1)) {
        UNROLLED for (unsigned i = 0; i < BLOCK_WORDS; i += 2) {
            const uint32_t low = ((const word *)in)[i], high = ((const word *)in)[i + 1];
            ((word *)out)[i] = low;
            ((word *)out)[i + 1] = high;
        }
    } else {
        copy_bytes(out, in, 4 * BLOCK_WORDS);
    }
}

/* `in` itself if it is word-aligned, or else a copy of it in `spare`. */
ALWAYS_INLINE const word *aligned_input(const uint8_t *in, word *spare, size_t length) {
    if (__builtin_expect(is_word_aligned(in), 1)) {
        return (const word *)in;
    }
    copy_bytes(spare, in, length);
    return spare;
}

/* Where to write the words that are meant for `out`. Call commit_output afterwards. */
ALWAYS_INLINE word *aligned_output(uint8_t *out, word *spare) {
    return is_word_aligned(out) ? (word *)out : spare;
}

ALWAYS_INLINE void commit_output(uint8_t *out, const word *spare, size_t length) {
    if (__builtin_expect(!is_word_aligned(out), 0)) {
        copy_bytes(out, spare, length);
    }
}

#endif
