/*
 * The copies that the compiler itself calls. A C library's are often bytewise, and differ between
 * versions; these keep cycle counts independent of it. Timing depends on length and alignment only.
 */
#include <stdint.h>
#include <string.h>

typedef uint32_t __attribute__((may_alias)) word;

__attribute__((weak)) void *memcpy(void *restrict destination, const void *restrict source, size_t length) {
    uint8_t *out = destination;
    const uint8_t *in = source;
    uint8_t *const end = out + length;
    if (((uintptr_t)out | (uintptr_t)in) % 4 == 0) {
        for (uint8_t *const stop = out + length / 32 * 32; out != stop; out += 32, in += 32) {
            word block[8];
            _Pragma("GCC unroll 8") for (unsigned i = 0; i < 8; i++) {
                block[i] = ((const word *)in)[i];
            }
            _Pragma("GCC unroll 8") for (unsigned i = 0; i < 8; i++) {
                ((word *)out)[i] = block[i];
            }
        }
        for (; end - out >= 4; out += 4, in += 4) {
            *(word *)out = *(const word *)in;
        }
    }
    while (out != end) {
        *out++ = *in++;
    }
    return destination;
}

__attribute__((weak)) void *memset(void *destination, int value, size_t length) {
    uint8_t *out = destination;
    uint8_t *const end = out + length;
    const word pattern = (uint8_t)value * 0x01010101u;
    while (out != end && (uintptr_t)out % 4) {
        *out++ = (uint8_t)value;
    }
    for (uint8_t *const stop = out + (size_t)(end - out) / 32 * 32; out != stop; out += 32) {
        _Pragma("GCC unroll 8") for (unsigned i = 0; i < 8; i++) {
            ((word *)out)[i] = pattern;
        }
    }
    for (; end - out >= 4; out += 4) {
        *(word *)out = pattern;
    }
    while (out != end) {
        *out++ = (uint8_t)value;
    }
    return destination;
}
