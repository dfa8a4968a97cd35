/* What the schemes ask of the compiler beyond ISO C. */
#ifndef COMMON_COMPILER_H
#define COMMON_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A portable kernel. An implementation replaces it by defining the same name, in C, assembly or a generator.
 */
#define REPLACEABLE __attribute__((weak))

/* For helpers that are only fast once their width arguments are constants. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#ifdef __riscv
#define UNROLLED _Pragma("GCC unroll 32")
#define ROLLED _Pragma("GCC unroll 1")
#else
#define UNROLLED
#define ROLLED
#endif

#define WORD_ALIGNED __attribute__((aligned(4)))

/* Four bytes of any word-aligned object. */
typedef uint32_t word __attribute__((may_alias));
#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "byte strings are read as little-endian words"
#endif

ALWAYS_INLINE int32_t high_product(int32_t a, int32_t b) {
    return (int32_t)((int64_t)a * b >> 32);
}

#endif
