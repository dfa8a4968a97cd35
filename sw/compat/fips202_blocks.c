/* The sponges of compat/fips202.h. */
#include <string.h>

#include "common/bytes.h"
#include "fips202.h"

void vx_keccak_permute(word lanes[50]);

void vx_sponge_init(vx_sponge *hash) {
    memset(hash, 0, sizeof *hash);
}

void vx_sponge_absorb(vx_sponge *hash, size_t rate, const uint8_t *in, size_t length) {
    while (length > 0) {
        const size_t step = is_word_aligned(in) && hash->position % 4 == 0 && length >= 4 ? 4 : 1;
        if (step == 4) {
            hash->lanes[hash->position / 4] ^= *(const word *)in;
        } else {
            ((uint8_t *)hash->lanes)[hash->position] ^= *in;
        }
        in += step;
        length -= step;
        if ((hash->position += step) == rate) {
            vx_keccak_permute(hash->lanes);
            hash->position = 0;
        }
    }
}

void vx_sponge_finish(vx_sponge *hash, size_t rate, uint8_t suffix) {
    ((uint8_t *)hash->lanes)[hash->position] ^= suffix;
    ((uint8_t *)hash->lanes)[rate - 1] ^= 0x80;
    hash->position = rate;
}

void vx_sponge_squeeze(vx_sponge *hash, size_t rate, uint8_t *out, size_t length) {
    while (length > 0) {
        if (hash->position == rate) {
            vx_keccak_permute(hash->lanes);
            hash->position = 0;
        }
        const size_t step = length < rate - hash->position ? length : rate - hash->position;
        memcpy(out, (uint8_t *)hash->lanes + hash->position, step);
        hash->position += step;
        out += step;
        length -= step;
    }
}

void vx_sha3_384(uint8_t *out, const uint8_t *in, size_t length) {
    vx_sponge hash;
    sha3_384_inc_init(&hash);
    sha3_384_inc_absorb(&hash, in, length);
    sha3_384_inc_finalize(out, &hash);
}
