/* Comparing, selecting, publishing and erasing secrets, with no branch or address that depends on them. */
#ifndef COMMON_SECRET_H
#define COMMON_SECRET_H

#include "common/bytes.h"
#include "common/marks.h"

/* Hides a value's origin, so that the compiler cannot turn mask arithmetic on it into a branch. */
ALWAYS_INLINE uint32_t value_barrier(uint32_t value) {
    __asm__("" : "+r"(value));
    return value;
}

/* All ones if the value is not zero, and zero otherwise. */
ALWAYS_INLINE uint32_t nonzero_mask(uint32_t value) {
    return value_barrier(0u - (value_barrier(value | (0u - value)) >> 31));
}

/* Zero exactly when the two strings are equal. Results of several calls may be ORed. */
uint32_t secret_difference(const uint8_t *a, const uint8_t *b, size_t length);
uint32_t block_difference(const word *a, const word *b, size_t length);
uint32_t unaligned_difference(const uint8_t *a, const uint8_t *b, size_t length);

ALWAYS_INLINE uint32_t difference_of_each_byte(const uint8_t *a, const uint8_t *b, size_t first, size_t end) {
    uint32_t difference = 0;
    for (size_t i = first; i < end; i++) {
        difference = value_barrier(difference | (uint32_t)(a[i] ^ b[i]));
    }
    return difference;
}

/* Copies `in` over `out` if the condition is not zero. */
void secret_copy_if(uint8_t *out, const uint8_t *in, size_t length, uint32_t condition);

/* The same for one block, such as a key. Only `out` must be word-aligned. */
void secret_copy_block_if(word *out, const uint8_t *in, uint32_t condition);

/* Zeroes an object even if it is never read again. It uses no unit, and so needs no claim. */
static __attribute__((unused)) void wipe(void *object, size_t length) {
    const size_t blocks = whole_blocks(object, object, length);
    zero_words(object, blocks);
    ROLLED for (size_t i = blocks; i < length; i++) {
        ((volatile uint8_t *)object)[i] = 0;
    }
}

/*
 * Zeroes the caller-saved registers and `stack_bytes` (a multiple of 32) below the caller's frame: the locals
 * and the spills of every function that it has called.
 */
#ifdef __riscv
void vx_wipe_stack(size_t stack_bytes);
#else
/* Best effort: a host's frames are laid out differently, and its registers are left alone. */
static NEVER_INLINE __attribute__((unused)) void vx_wipe_stack(size_t stack_bytes) {
    wipe(__builtin_alloca(stack_bytes), stack_bytes);
}
#endif

/*
 * The same, and it zeroes any vector unit too. An entry point does its work in a NEVER_INLINE function, and
 * calls this before it releases the units.
 */
void wipe_traces(size_t stack_bytes);

/* The most stack that any call made by this public function takes. The build reads it from the linked code.
 */
#ifdef VX_MEASURING_STACK
#define STACK_BELOW(function) 32
#else
#define STACK_BELOW(function) VX_STACK_BELOW_##function
#endif

/* For `vexsaber leaks`: bytes that derive from secrets are public from here on. */
#define declassify(object, length, why) VX_MARK_PUBLIC(object, length)

/* Between these two, it is public which values `vstc`, `ksample` and `kgather` keep, but not the values. */
#define declassify_selections(why) VX_MARK_SELECTIONS(1)
#define classify_selections() VX_MARK_SELECTIONS(0)

#endif
