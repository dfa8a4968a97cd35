#include "common/secret.h"

REPLACEABLE uint32_t block_difference(const word *a, const word *b, size_t length) {
    uint32_t difference = 0;
    for (const word *end = a + length / 4; a != end; a += 4, b += 4) {
        difference =
            value_barrier(difference | (a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2]) | (a[3] ^ b[3]));
    }
    return difference;
}

REPLACEABLE uint32_t unaligned_difference(const uint8_t *a, const uint8_t *b, size_t length) {
    return difference_of_each_byte(a, b, 0, length);
}

uint32_t secret_difference(const uint8_t *a, const uint8_t *b, size_t length) {
    const size_t blocks = whole_blocks(a, b, length);
    if (__builtin_expect(blocks == 0, 0)) {
        return unaligned_difference(a, b, length);
    }
    if (__builtin_expect(blocks == length, 1)) { /* a tail call, which needs no frame */
        return block_difference((const word *)a, (const word *)b, blocks);
    }
    const uint32_t rest = difference_of_each_byte(a, b, blocks, length);
    return rest | block_difference((const word *)a, (const word *)b, blocks);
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

REPLACEABLE void secret_copy_block_if(word *out, const uint8_t *in, uint32_t condition) {
    secret_copy_if((uint8_t *)out, in, 4 * BLOCK_WORDS, condition);
}

#ifdef __riscv
REPLACEABLE __attribute__((naked)) void wipe_traces(__attribute__((unused)) size_t stack_bytes) {
    __asm__("tail vx_wipe_stack");
}
#else
REPLACEABLE void wipe_traces(size_t stack_bytes) {
    vx_wipe_stack(stack_bytes);
}
#endif
