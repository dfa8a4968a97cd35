/* The portable forms of the fused steps. They call the plain kernels, and so any replacement of those. */
#include "mldsa/poly.h"

#ifdef VX_HAS_BUTTERFLY
#include <vexsaber/isa.h>
#endif

void mldsa_set_modulus(void) {
#ifdef VX_HAS_BUTTERFLY
    vx_write_modulus(MLDSA_Q);
    vx_write_modinv(MLDSA_Q_INVERSE);
#endif
}

REPLACEABLE void mldsa_ntt_small(mldsa_poly *out, const word *packed) {
    mldsa_unpack_small(out, packed);
    mldsa_ntt(out);
}

REPLACEABLE void mldsa_ntt_z(mldsa_poly *out, const word *packed) {
    mldsa_unpack_z(out, packed);
    mldsa_ntt(out);
}

REPLACEABLE void mldsa_ntt_mask(mldsa_poly out[MLDSA_L], const word *packed) {
    for (unsigned j = 0; j < MLDSA_L; j++) {
        mldsa_ntt_z(&out[j], packed + j * MLDSA_WORDS(MLDSA_Z_BITS));
    }
}

REPLACEABLE void mldsa_intt_rows(mldsa_poly rows[MLDSA_K]) {
    for (unsigned i = 0; i < MLDSA_K; i++) {
        mldsa_intt(&rows[i]);
    }
}

REPLACEABLE void mldsa_dot_rows(mldsa_poly out[MLDSA_K], const mldsa_poly a[MLDSA_K][MLDSA_L],
                                const mldsa_poly b[MLDSA_L]) {
    for (unsigned i = 0; i < MLDSA_K; i++) {
        mldsa_dot(&out[i], a[i], b);
    }
}

REPLACEABLE uint32_t mldsa_z_exceeds(const word *packed, mldsa_poly *spare) {
    mldsa_unpack_z(spare, packed);
    return mldsa_exceeds(spare, MLDSA_GAMMA1 - MLDSA_BETA);
}

REPLACEABLE void mldsa_round_key(word *packed_t1, word *packed_t0, mldsa_poly *t, const word *packed_s2,
                                 mldsa_poly *spare) {
    mldsa_unpack_small(spare, packed_s2);
    mldsa_add(t, spare);
    mldsa_power2round(packed_t1, (uint16_t *)spare, t);
    mldsa_pack_t0(packed_t0, (uint16_t *)spare);
}

/* Widens in place, and so from the end. For b < 16, b / 5 = 13 b / 64. */
REPLACEABLE void mldsa_pack_nibbles(word *packed, mldsa_nibbles *nibbles) {
    const word *const pairs = (const word *)nibbles->kept;
    _Pragma("GCC unroll 8") for (unsigned i = MLDSA_N / 2; i-- > 0;) {
        const uint32_t b = pairs[i];
        const uint32_t fields = MLDSA_ETA == 2 ? b - 5 * (13 * b >> 6 & 0x00030003) : b;
        nibbles->spare.coefficients[2 * i] = MLDSA_ETA - (int32_t)(fields & 15);
        nibbles->spare.coefficients[2 * i + 1] = MLDSA_ETA - (int32_t)(fields >> 16);
    }
    mldsa_pack_small(packed, &nibbles->spare);
}
