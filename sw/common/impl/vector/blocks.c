/* The block kernels of bytes.h and secret.h. A block is two vectors. */
#include <vexsaber/isa.h>

#include "common/secret.h"

enum { V0, V1, V2, V3, EARLIER, SUM };

void copy_blocks(word *out, const word *in, size_t length) {
    const word *const end = in + length / 4;
    if (length & 4 * BLOCK_WORDS) { /* the odd block, since the loop takes two */
        in = vx_vldp(V1, vx_vldp(V0, in, 16), 16);
        out = vx_vstp(V1, vx_vstp(V0, out, 16), 16);
    }
    ROLLED while (in != end) {
        in = vx_vldp(V3, vx_vldp(V2, vx_vldp(V1, vx_vldp(V0, in, 16), 16), 16), 16);
        out = vx_vstp(V3, vx_vstp(V2, vx_vstp(V1, vx_vstp(V0, out, 16), 16), 16), 16);
    }
}

/* Each pair of vectors is compared while the next is loaded. */
uint32_t block_difference(const word *a, const word *b, size_t length) {
    vx_vdup_wx(SUM, 0);
    vx_vdup_wx(V2, 0);
    vx_vdup_wx(V3, 0);
    vx_vdup_wx(EARLIER, 0);
    ROLLED for (const word *end = a + length / 4; a != end;) {
        a = vx_vldp(V0, a, 16);
        vx_vor_w(SUM, SUM, EARLIER);
        b = vx_vldp(V1, b, 16);
        vx_vxor_w(EARLIER, V2, V3);
        a = vx_vldp(V2, a, 16);
        vx_vor_w(SUM, SUM, EARLIER);
        b = vx_vldp(V3, b, 16);
        vx_vxor_w(EARLIER, V0, V1);
    }
    vx_vor_w(SUM, SUM, EARLIER);
    vx_vxor_w(EARLIER, V2, V3);
    vx_vor_w(SUM, SUM, EARLIER);
    return vx_vext_w(SUM, 0) | vx_vext_w(SUM, 1) | vx_vext_w(SUM, 2) | vx_vext_w(SUM, 3);
}

void secret_copy_block_if(word *out, const uint8_t *in, uint32_t condition) {
    if (__builtin_expect(!is_word_aligned(in), 0)) {
        secret_copy_if((uint8_t *)out, in, 4 * BLOCK_WORDS, condition);
        return;
    }
    vx_vld(V0, out, 0);
    vx_vld(V1, out, 16);
    vx_vld(V2, in, 0);
    vx_vld(V3, in, 16);
    const uint32_t mask = nonzero_mask(condition);
    vx_vxor_w(V2, V2, V0);
    vx_vxor_w(V3, V3, V1);
    vx_vand_wx(V2, V2, mask);
    vx_vand_wx(V3, V3, mask);
    vx_vxor_w(V0, V0, V2);
    vx_vxor_w(V1, V1, V3);
    vx_vst(V0, out, 0);
    vx_vst(V1, out, 16);
}

ALWAYS_INLINE word *wipe_two_blocks(word *blocks) {
    return vx_vstp(V0, vx_vstp(V0, vx_vstp(V0, vx_vstp(V0, blocks, 16), 16), 16), 16);
}

/* A branch costs the RAM port up to two cycles. So the odd blocks go first, and then eight a trip. */
void wipe_blocks(word *blocks, size_t length) {
    const word *const end = blocks + length / 4;
    vx_vdup_wx(V0, 0);
    ROLLED for (const word *odd_end = blocks + length / 4 % (8 * BLOCK_WORDS); blocks != odd_end;) {
        blocks = vx_vstp(V0, vx_vstp(V0, blocks, 16), 16);
    }
    ROLLED while (blocks != end) {
        blocks = wipe_two_blocks(wipe_two_blocks(wipe_two_blocks(wipe_two_blocks(blocks))));
    }
}

#ifdef VX_HAS_BITFIELD
/* Eight fields are as many bytes as each has bits, and may lie at any address. These three make a block. */
enum { FIRST_BYTES = 13, SECOND_BYTES = 13, THIRD_BYTES = 6, BLOCK_BYTES = 4 * BLOCK_WORDS };

void copy_unaligned(uint8_t *out, const uint8_t *in, size_t length) {
    const size_t blocks = length - length % BLOCK_BYTES;
    copy_each_byte(out, in, blocks, length);
    ROLLED for (const uint8_t *end = in + blocks; in != end;) {
        in = vx_vldb_h(V2, vx_vldb_h(V1, vx_vldb_h(V0, in, FIRST_BYTES), SECOND_BYTES), THIRD_BYTES);
        out = vx_vstb_h(V2, vx_vstb_h(V1, vx_vstb_h(V0, out, FIRST_BYTES), SECOND_BYTES), THIRD_BYTES);
    }
}

uint32_t unaligned_difference(const uint8_t *a, const uint8_t *b, size_t length) {
    const size_t blocks = length - length % BLOCK_BYTES;
    const uint32_t rest = difference_of_each_byte(a, b, blocks, length);
    vx_vdup_wx(SUM, 0);
    ROLLED for (const uint8_t *end = a + blocks; a != end;) {
        a = vx_vldb_h(V0, a, FIRST_BYTES);
        b = vx_vldb_h(V1, b, FIRST_BYTES);
        a = vx_vldb_h(V2, a, SECOND_BYTES);
        b = vx_vldb_h(V3, b, SECOND_BYTES);
        vx_vxor_w(EARLIER, V0, V1);
        a = vx_vldb_h(V0, a, THIRD_BYTES);
        vx_vor_w(SUM, SUM, EARLIER);
        b = vx_vldb_h(V1, b, THIRD_BYTES);
        vx_vxor_w(V2, V2, V3);
        vx_vor_w(SUM, SUM, V2);
        vx_vxor_w(V0, V0, V1);
        vx_vor_w(SUM, SUM, V0);
    }
    return rest | vx_vext_w(SUM, 0) | vx_vext_w(SUM, 1) | vx_vext_w(SUM, 2) | vx_vext_w(SUM, 3);
}
#endif
