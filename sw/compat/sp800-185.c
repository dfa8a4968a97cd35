#include "sp800-185.h"

/* left_encode of SP 800-185, section 2.3.1: the number of bytes, and then the value in big-endian order. */
static void absorb_number(vx_sponge *hash, size_t rate, uint64_t value) {
    uint8_t encoded[1 + sizeof value], *first = encoded + sizeof encoded, length = 0;
    do {
        *--first = (uint8_t)value;
        value >>= 8;
        length++;
    } while (value);
    *--first = length;
    vx_sponge_absorb(hash, rate, first, 1u + length);
}

static void absorb_string(vx_sponge *hash, size_t rate, const uint8_t *string, size_t length) {
    absorb_number(hash, rate, 8 * (uint64_t)length);
    vx_sponge_absorb(hash, rate, string, length);
}

void vx_cshake_init(vx_sponge *hash, size_t rate, const uint8_t *name, size_t name_length,
                    const uint8_t *customization, size_t customization_length) {
    static const uint8_t zero = 0;
    vx_sponge_init(hash);
    absorb_number(hash, rate, rate);
    absorb_string(hash, rate, name, name_length);
    absorb_string(hash, rate, customization, customization_length);
    if (hash->position != 0) {
        hash->position = rate - 1; /* the zeros before the last change nothing */
        vx_sponge_absorb(hash, rate, &zero, 1);
    }
}

void vx_cshake_simple(vx_sponge *hash, size_t rate, uint16_t customization, const uint8_t *in,
                      size_t length) {
    const uint8_t bytes[2] = {(uint8_t)customization, (uint8_t)(customization >> 8)};
    vx_cshake_init(hash, rate, bytes, 0, bytes, sizeof bytes);
    vx_sponge_absorb(hash, rate, in, length);
    vx_sponge_finish(hash, rate, 0x04);
}
