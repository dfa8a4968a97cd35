/* FIPS 202 on shares, for a message of one secret block and then public text. */
#ifndef MASKING_HASH_H
#define MASKING_HASH_H

#include "masking/masking.h"

/*
 * A backend has a state in shares, and gives these, with constant counts of lanes:
 *
 * start_shares(m, secret)           Fresh shares of zero, which then absorb the secret block.
 * absorb_public(m, block, lanes)
 * permute_shares(m)
 * squeeze_shares(m, out, lanes)
 * end_shares()
 */
#ifdef VX_OWN_SHARES
#include "masking/keccak_unit.h"
#else
#include "masking/keccak.h"
#endif

/* The rate and both lengths are constants, and the output is whole lanes. This ends any fast sponge. */
ALWAYS_INLINE void mask_hash(masking *m, size_t rate, uint8_t suffix, mask_shares out, size_t out_length,
                             mask_shares secret, const uint8_t *text, size_t length) {
    word block[(SHAKE128_RATE + MASK_BLOCK_BYTES - 1) / MASK_BLOCK_BYTES * MASK_BLOCK_WORDS];
    uint8_t *const bytes = (uint8_t *)block;
    start_shares(m, secret);
    ROLLED for (size_t start = MASK_BLOCK_BYTES, is_last = false; !is_last; start = 0) {
        is_last = length < rate - start;
        const size_t taken = is_last ? length : rate - start;
        if (taken < rate) {
            wipe_blocks(block, sizeof block);
        }
        if (taken > 0) {
            copy_bytes(bytes + start, text, taken);
        }
        if (is_last) {
            bytes[start + taken] = suffix;
            bytes[rate - 1] |= 0x80;
        }
        absorb_public(m, block, rate / KECCAK_LANE_BYTES);
        permute_shares(m);
        text += taken;
        length -= taken;
    }
    const size_t full_blocks = (out_length - 1) / rate;
    ROLLED for (size_t i = 0; i < full_blocks; i++, out.of[0] += rate / 4, out.of[1] += rate / 4) {
        squeeze_shares(m, out, rate / KECCAK_LANE_BYTES);
        permute_shares(m);
    }
    squeeze_shares(m, out, (out_length - full_blocks * rate) / KECCAK_LANE_BYTES);
    end_shares();
}

#endif
