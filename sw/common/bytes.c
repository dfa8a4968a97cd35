#include "common/bytes.h"

REPLACEABLE void copy_bytes(void *out, const void *in, size_t length) {
    uint8_t *to = out;
    const uint8_t *from = in;
    if (is_word_aligned(to) && is_word_aligned(from)) {
    ROLLED for (; length >= 32; length -= 32, to += 32, from += 32) {
            uint32_t loaded[8];
            UNROLLED for (unsigned i = 0; i < 8; i++) { loaded[i] = ((const word *)from)[i]; }
            UNROLLED for (unsigned i = 0; i < 8; i++) { ((word *)to)[i] = loaded[i]; }
        }
    }
    ROLLED for (size_t i = 0; i < length; i++) { ((volatile uint8_t *)to)[i] = from[i]; }
}
