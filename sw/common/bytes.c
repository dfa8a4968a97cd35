#include "common/bytes.h"

REPLACEABLE void copy_blocks(word *out, const word *in, size_t length) {
    ROLLED for (const word *end = in + length / 4; in != end; in += BLOCK_WORDS, out += BLOCK_WORDS) {
        uint32_t loaded[BLOCK_WORDS];
        UNROLLED for (unsigned i = 0; i < BLOCK_WORDS; i++) {
            loaded[i] = in[i];
        }
        UNROLLED for (unsigned i = 0; i < BLOCK_WORDS; i++) {
            out[i] = loaded[i];
        }
    }
}

REPLACEABLE void copy_unaligned(uint8_t *out, const uint8_t *in, size_t length) {
    copy_each_byte(out, in, 0, length);
}

void copy_bytes(void *out, const void *in, size_t length) {
    const size_t blocks = whole_blocks(out, in, length);
    if (__builtin_expect(blocks == 0, 0)) {
        copy_unaligned(out, in, length);
    } else {
        copy_each_byte(out, in, blocks, length);
        copy_blocks(out, in, blocks);
    }
}

REPLACEABLE void wipe_blocks(word *blocks, size_t length) {
    zero_words(blocks, length);
}

void zero_bytes(void *out, size_t length) {
    const size_t blocks = whole_blocks(out, out, length);
    for (size_t i = blocks; i < length; i++) {
        ((volatile uint8_t *)out)[i] = 0;
    }
    if (blocks) {
        wipe_blocks(out, blocks);
    }
}
