#include "common/secret.h"

REPLACEABLE uint32_t secret_difference(const uint8_t *a, const uint8_t *b, size_t length) {
    uint32_t difference = 0;
    size_t done = 0;
    if (is_word_aligned(a) && is_word_aligned(b)) {
        for (; length - done >= 16; done += 16) {
            const word *x = (const word *)(a + done), *y = (const word *)(b + done);
            difference =
                value_barrier(difference | (x[0] ^ y[0]) | (x[1] ^ y[1]) | (x[2] ^ y[2]) | (x[3] ^ y[3]));
        }
    }
    for (; done < length; done++) {
        difference = value_barrier(difference | (uint32_t)(a[done] ^ b[done]));
    }
    return difference;
}

void secret_copy_if(uint8_t *out, const uint8_t *in, size_t length, uint32_t condition) {
    const uint32_t mask = nonzero_mask(condition);
    size_t done = 0;
    if (is_word_aligned(out) && is_word_aligned(in)) {
        for (; length - done >= 4; done += 4) {
            word *target = (word *)(out + done);
            *target ^= mask & (*target ^ *(const word *)(in + done));
        }
    }
    for (; done < length; done++) {
        out[done] ^= (uint8_t)(mask & (out[done] ^ in[done]));
    }
}

REPLACEABLE void wipe(void *object, size_t length) {
    uint8_t *bytes = object;
    size_t done = 0;
    if (is_word_aligned(bytes)) {
        for (; length - done >= 32; done += 32) {
    UNROLLED for (unsigned i = 0; i < 8; i++) { ((volatile word *)(bytes + done))[i] = 0; }
        }
    }
    for (; done < length; done++) {
        ((volatile uint8_t *)bytes)[done] = 0;
    }
}

#ifdef __riscv
/* In assembly, since a frame of its own would shield the top of the area. */
REPLACEABLE __attribute__((naked)) void wipe_traces(__attribute__((unused)) size_t stack_bytes) {
    __asm__("    sub a0, sp, a0\n"
            "    beq a0, sp, 2f\n"
            "1:  .irp offset, 0, 4, 8, 12\n"
            "    sw zero, \\offset(a0)\n"
            "    .endr\n"
            "    addi a0, a0, 16\n"
            "    bltu a0, sp, 1b\n"
            "2:  .irp register, a0, a1, a2, a3, a4, a5, a6, a7, t0, t1, t2, t3, t4, t5, t6\n"
            "    li \\register, 0\n"
            "    .endr\n"
            "    ret\n");
}
#else
/* Best effort: a host's frames are laid out differently, and its registers are left alone. */
REPLACEABLE NEVER_INLINE void wipe_traces(size_t stack_bytes) {
    wipe(__builtin_alloca(stack_bytes), stack_bytes);
}
#endif
