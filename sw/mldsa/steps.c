/* The portable kernels that take each coefficient by itself. */
#include "common/bits.h"
#include "common/secret.h"
#include "mldsa/poly.h"
#include "mldsa/rounding.h"

#define AT(poly) ((poly)->coefficients[PLACE])
#define T0_TOP (1 << (MLDSA_D - 1))

REPLACEABLE void mldsa_add(mldsa_poly *restrict f, const mldsa_poly *restrict addend) {
    EACH_COEFFICIENT(32, AT(f) += AT(addend));
}

REPLACEABLE void mldsa_subtract(mldsa_poly *restrict f, const mldsa_poly *restrict subtrahend) {
    EACH_COEFFICIENT(32, AT(f) -= AT(subtrahend));
}

REPLACEABLE uint32_t mldsa_exceeds(const mldsa_poly *f, int32_t bound) {
    uint32_t any = 0;
    /* Signs, not comparisons, which the compiler would turn into branches. */
    EACH_COEFFICIENT(32, any |= (uint32_t)((bound - 1 - AT(f)) | (bound - 1 + AT(f))));
    return any >> 31;
}

REPLACEABLE void mldsa_decompose(word *packed_w1, mldsa_poly *w) {
    PACK_EACH(packed_w1, MLDSA_W1_BITS, 0, split_high(&AT(w)));
}

ALWAYS_INLINE int32_t round_off(int32_t t, uint16_t *t0) {
    const int32_t canonical = raised_if_negative(t);
    *t0 = (uint16_t)(T0_TOP - canonical);
    return (canonical + T0_TOP - 1) >> MLDSA_D;
}

REPLACEABLE void mldsa_power2round(word *packed_t1, uint16_t t0[MLDSA_N], const mldsa_poly *t) {
    PACK_EACH(packed_t1, MLDSA_T1_BITS, 0, round_off(AT(t), &t0[PLACE]));
}

REPLACEABLE void mldsa_pack_t0(word *packed, const uint16_t t0[MLDSA_N]) {
    PACK_EACH(packed, MLDSA_D, 0, t0[PLACE]);
}

/* The low part may be -gamma2 only where the high part is 0. */
ALWAYS_INLINE uint32_t hint(int32_t low, uint32_t high, uint32_t *count) {
    const int32_t least = (int32_t)(value_barrier(0 - high) >> 31) - MLDSA_GAMMA2;
    const uint32_t outside = (uint32_t)((MLDSA_GAMMA2 - low) | (low - least)) >> 31;
    *count += outside;
    return outside;
}

REPLACEABLE uint32_t mldsa_make_hints(word *bits, const mldsa_poly *low, const word *packed_w1) {
    uint32_t count = 0;
    PACK_EACH(bits, 1, MLDSA_W1_BITS, hint(AT(low), FIELD(packed_w1, MLDSA_W1_BITS), &count));
    return count;
}

REPLACEABLE int32_t *mldsa_reject(int32_t *restrict out, const word *restrict block) {
    ROLLED for (const word *end = block + MLDSA_BLOCK_FIELDS * 24 / 32; block != end; block += 6) {
        UNROLLED for (unsigned i = 0; i < 8; i++) {
            const uint32_t candidate = field_at_top(block, i, 24) << 1 >> 9;
            *out = (int32_t)candidate;
            out += candidate < MLDSA_Q;
        }
    }
    return out;
}

REPLACEABLE uint16_t *mldsa_reject_nibbles(uint16_t *restrict out, const word *restrict block,
                                           const uint16_t *enough) {
    for (const word *end = block + MLDSA_BLOCK_NIBBLES / 8; block != end && out < enough; block++) {
        uint32_t twice_kept = kept_nibbles(*block) << 1;
        declassify(&twice_kept, sizeof twice_kept, "which candidates for the secret are discarded");
        UNROLLED for (unsigned shift = 0; shift < 32; shift += 4) {
            *out = *block >> shift & 15;
            out = (uint16_t *)((uint8_t *)out + (twice_kept >> shift & sizeof *out));
        }
    }
    return out;
}

/* Algorithms 17 and 19: a field is a coefficient's distance below the top of its range. */
REPLACEABLE void mldsa_pack_small(word *packed, const mldsa_poly *s) {
    PACK_EACH(packed, MLDSA_ETA_BITS, 0, MLDSA_ETA - AT(s));
}

REPLACEABLE void mldsa_pack_z(word *packed, const mldsa_poly *z) {
    PACK_EACH(packed, MLDSA_Z_BITS, 0, MLDSA_GAMMA1 - AT(z));
}

REPLACEABLE void mldsa_unpack_small(mldsa_poly *restrict out, const word *restrict packed) {
    EACH_COEFFICIENT(MLDSA_ETA_BITS, AT(out) = MLDSA_ETA - (int32_t)FIELD(packed, MLDSA_ETA_BITS));
}

REPLACEABLE void mldsa_unpack_z(mldsa_poly *restrict out, const word *restrict packed) {
    EACH_COEFFICIENT(MLDSA_Z_BITS, AT(out) = MLDSA_GAMMA1 - (int32_t)FIELD(packed, MLDSA_Z_BITS));
}

REPLACEABLE void mldsa_unpack_t0(mldsa_poly *restrict out, const word *restrict packed) {
    EACH_COEFFICIENT(MLDSA_D, AT(out) = T0_TOP - (int32_t)FIELD(packed, MLDSA_D));
}

REPLACEABLE void mldsa_unpack_t1(mldsa_poly *restrict out, const word *restrict packed) {
    EACH_COEFFICIENT(MLDSA_T1_BITS, AT(out) = (int32_t)FIELD(packed, MLDSA_T1_BITS) << MLDSA_D);
}

REPLACEABLE void mldsa_unpack_sums(mldsa_poly *restrict out, const word *restrict sums) {
    EACH_COEFFICIENT(MLDSA_SUM_BITS, AT(out) = SIGNED_FIELD(sums, MLDSA_SUM_BITS));
}
