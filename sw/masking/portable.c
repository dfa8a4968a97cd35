/* The kernels of planes.h and kem.h, for an implementation that does not generate them. */
#include "common/bits.h"
#include "masking/kem.h"
#include "masking/planes.h"

#define PLANE_WORDS (MASK_PLANE_BYTES / 4)

ALWAYS_INLINE uint16_t scaled(int32_t x, mask_factor factor, int32_t addend) {
    return (uint16_t)(x * factor.whole + (x * factor.part >> 15) + addend);
}

void mask_accumulate(void *sum, const void *term, int32_t factor) {
    int16_t *restrict const total = ((mask_poly *)sum)->coefficients;
    _Pragma("GCC unroll 8") for (unsigned i = 0; i < MASK_N; i++) {
        total[i] = (int16_t)(total[i] + ((const mask_poly *)term)->coefficients[i] * factor);
    }
}

void mask_scale(void *out, const void *in, mask_factor factor, int32_t addend) {
    _Pragma("GCC unroll 8") for (unsigned i = 0; i < MASK_N; i++) {
        ((mask_poly *)out)->coefficients[i] =
            (int16_t)scaled(((const mask_poly *)in)->coefficients[i], factor, addend);
    }
}

void mask_slice(word *planes, const void *share, const mask_poly *offsets, mask_factor factor) {
    const int16_t *x = ((const mask_poly *)share)->coefficients, *offset = offsets->coefficients;
    ROLLED for (unsigned column = 0; column < PLANE_WORDS; column++, x += 2, offset += 2) {
        uint32_t rows[MASK_PLANES];
        UNROLLED for (unsigned k = 0; k < MASK_PLANES; k++) {
            const unsigned i = k * MASK_N / MASK_PLANES;
            rows[k] = scaled(x[i], factor, offset[i]) | (uint32_t)scaled(x[i + 1], factor, offset[i + 1])
                                                            << 16;
        }
        transpose_squares(rows);
        UNROLLED for (unsigned bit = 0; bit < MASK_PLANES; bit++) {
            planes[bit * sizeof(mask_row) / 4 + column] = rows[bit];
        }
    }
}

/* From within -q to 2 q. */
ALWAYS_INLINE int16_t reduced(int32_t x) {
    if (MASK_MODULUS % 2) {
        x += (int32_t)value_barrier((uint32_t)(x >> 31)) & MASK_MODULUS;
        x -= (int32_t)value_barrier((uint32_t)((MASK_MODULUS - 1 - x) >> 31)) & MASK_MODULUS;
    }
    return (int16_t)x;
}

void mask_refresh(void *out, uint8_t *packed, const word *pads, int32_t sign) {
    word copy[MASK_N * MASK_KEY_BITS / 32];
    int16_t *const sum = ((mask_poly *)out)->coefficients;
    const int16_t *const pad = ((const mask_poly *)pads)->coefficients;
    copy_bytes(copy, packed, sizeof copy);
    PACK_EACH(copy, MASK_KEY_BITS, 0,
              sum[PLACE] = reduced((int32_t)FIELD(copy, MASK_KEY_BITS) + sign * pad[PLACE]));
    copy_bytes(packed, copy, sizeof copy);
}
