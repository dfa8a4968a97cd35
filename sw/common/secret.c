#include "common/secret.h"

REPLACEABLE uint32_t block_difference(const word *a, const word *b, size_t length) {
    uint32_t difference = 0;
    for (const word *end = a + length / 4; a != end; a += 4, b += 4) {
        difference =
            value_barrier(difference | (a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2]) | (a[3] ^ b[3]));
    }
    return difference;
}

uint32_t secret_difference(const uint8_t *a, const uint8_t *b, size_t length) {
    const size_t blocks = whole_blocks(a, b, length);
    uint32_t difference = blocks ? block_difference((const word *)a, (const word *)b, blocks) : 0;
    for (size_t i = blocks; i < length; i++) {
        difference = value_barrier(difference | (uint32_t)(a[i] ^ b[i]));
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

REPLACEABLE void wipe_blocks(word *blocks, size_t length) {
    for (const word *end = blocks + length / 4; blocks != end; blocks += BLOCK_WORDS) {
        UNROLLED for (unsigned i = 0; i < BLOCK_WORDS; i++) {
            ((volatile word *)blocks)[i] = 0;
        }
    }
}

void wipe(void *object, size_t length) {
    const size_t blocks = whole_blocks(object, object, length);
    for (size_t i = blocks; i < length; i++) {
        ((volatile uint8_t *)object)[i] = 0;
    }
    if (blocks) {
        wipe_blocks(object, blocks);
    }
}

#ifdef __riscv
/* In assembly, since a frame of its own would shield the top of the area. */
REPLACEABLE __attribute__((naked)) void wipe_traces(__attribute__((unused)) size_t stack_bytes) {
    __asm__("    sub a0, sp, a0\n"
            "1:  .irp offset, 0, 4, 8, 12, 16, 20, 24, 28\n"
            "    sw zero, \\offset(a0)\n"
            "    .endr\n"
            "    addi a0, a0, 32\n"
            "    bltu a0, sp, 1b\n"
            "    .irp register, a0, a1, a2, a3, a4, a5, a6, a7, t0, t1, t2, t3, t4, t5, t6\n"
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
