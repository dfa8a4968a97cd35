#include "saber/steps.h"

#include "common/binomial.h"

#define GROUPS (SABER_N / GROUP_FIELDS)

/* Packs `value` for every coefficient; the expression may use `group` and `i`, its place in the group. */
#define PACK_EACH(out, width, value)                                                                         \
    ROLLED for (unsigned group = 0; group < GROUPS; group++) {                                               \
        uint32_t pending = 0, packed[width];                                                                 \
        UNROLLED for (unsigned i = 0; i < GROUP_FIELDS; i++) {                                               \
            put_field(packed, &pending, i, width, (uint32_t)(value));                                        \
        }                                                                                                    \
        UNROLLED for (unsigned i = 0; i < (width); i++) {                                                    \
            (out)[group * (width) + i] = packed[i];                                                          \
        }                                                                                                    \
    }
#define FIELD(in, width) unsigned_field((in) + group * (width), i, width)
#define COEFFICIENT(poly) ((uint32_t)(uint16_t)(poly)->coefficients[group * GROUP_FIELDS + i])

ALWAYS_INLINE void unpack(saber_poly *out, const word *packed, unsigned width) {
    unpack_signed_16(out->coefficients, __builtin_assume_aligned(packed, 4), SABER_N, width);
}

REPLACEABLE void saber_sample(word *nibbles, const word *noise){
    PACK_EACH(nibbles, 4, binomial_field(noise + group * SABER_MU, i, SABER_MU / 2))}

REPLACEABLE void saber_encode_secret(word *packed_13, const word *nibbles){
    PACK_EACH(packed_13, SABER_EQ, signed_field(nibbles + group * 4, i, 4))}

REPLACEABLE void saber_decode_secret(word *nibbles,
                                     const word *packed_13){PACK_EACH(nibbles, 4, FIELD(packed_13, SABER_EQ))}

REPLACEABLE void saber_load_secret(saber_secret *out, const word *nibbles) {
    saber_poly s;
    unpack(&s, nibbles, 4);
    saber_prepare_secret(out, &s);
}

REPLACEABLE void saber_load_13(saber_public *out, const word *packed_13) {
    saber_poly a;
    unpack(&a, packed_13, SABER_EQ);
    saber_prepare_public(out, &a);
}

REPLACEABLE void saber_load_10(saber_public *out, const word *packed_10) {
    saber_poly a;
    unpack(&a, packed_10, SABER_EP);
    saber_prepare_public(out, &a);
}

ALWAYS_INLINE uint32_t rounded(uint32_t v) {
    return (v + SABER_H1) >> (SABER_EQ - SABER_EP);
}

ALWAYS_INLINE uint32_t encrypted(uint32_t v, uint32_t message_bit) {
    return (v + SABER_H1 - (message_bit << (SABER_EP - 1))) >> (SABER_EP - SABER_ET);
}

ALWAYS_INLINE uint32_t decrypted(uint32_t v, uint32_t c) {
    return (v + SABER_H2 - (c << (SABER_EP - SABER_ET))) >> (SABER_EP - 1);
}

REPLACEABLE void saber_store_rounded(word *packed_10, saber_product *v, saber_poly *scratch) {
    saber_finish(scratch, v);
    PACK_EACH(packed_10, SABER_EP, rounded(COEFFICIENT(scratch)))
}

REPLACEABLE void saber_store_encrypted(word *packed_et, saber_product *v, saber_poly *scratch,
                                       const word *message) {
    saber_finish(scratch, v);
    PACK_EACH(packed_et, SABER_ET, encrypted(COEFFICIENT(scratch), FIELD(message, 1)))
}

REPLACEABLE void saber_store_decrypted(word *message, saber_product *v, saber_poly *scratch,
                                       const word *packed_et) {
    saber_finish(scratch, v);
    PACK_EACH(message, 1, decrypted(COEFFICIENT(scratch), FIELD(packed_et, SABER_ET)))
}

REPLACEABLE void saber_store_added(word *packed_13, saber_product *v, saber_poly *scratch) {
    saber_finish(scratch, v);
    PACK_EACH(packed_13, SABER_EQ, COEFFICIENT(scratch) + FIELD(packed_13, SABER_EQ))
}

REPLACEABLE void saber_round_sum(word *packed_10, const word *packed_13){
    PACK_EACH(packed_10, SABER_EP, rounded(FIELD(packed_13, SABER_EQ)))}

REPLACEABLE void saber_encrypt_sum(word *packed_et, const word *packed_13, const word *message) {
    PACK_EACH(packed_et, SABER_ET, encrypted(FIELD(packed_13, SABER_EQ), FIELD(message, 1)))
}
