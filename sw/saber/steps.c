#include "saber/steps.h"

#include "common/binomial.h"

#define COEFFICIENT(poly) ((uint32_t)(uint16_t)(poly)->coefficients[PLACE])

REPLACEABLE void saber_sample(word *nibbles, const word *noise) {
    PACK_EACH(nibbles, 4, SABER_MU, binomial_field(GROUP_OF(noise, SABER_MU), i, SABER_MU / 2));
}

REPLACEABLE void saber_encode_secret(word *packed_13, const word *nibbles) {
    PACK_EACH(packed_13, SABER_EQ, 4, SIGNED_FIELD(nibbles, 4));
}

REPLACEABLE void saber_decode_secret(word *nibbles, const word *packed_13) {
    PACK_EACH(nibbles, 4, SABER_EQ, FIELD(packed_13, SABER_EQ));
}

REPLACEABLE void saber_unpack_secret(saber_poly *restrict out, const word *restrict nibbles) {
    EACH_COEFFICIENT(4, out->coefficients[PLACE] = (int16_t)SIGNED_FIELD(nibbles, 4));
}

REPLACEABLE void saber_unpack_13(saber_poly *restrict out, const word *restrict packed_13) {
    EACH_COEFFICIENT(SABER_EQ, out->coefficients[PLACE] = (int16_t)SIGNED_FIELD(packed_13, SABER_EQ));
}

REPLACEABLE void saber_unpack_10(saber_poly *restrict out, const word *restrict packed_10) {
    EACH_COEFFICIENT(SABER_EP, out->coefficients[PLACE] = (int16_t)SIGNED_FIELD(packed_10, SABER_EP));
}

REPLACEABLE void saber_load_secret(saber_secret *out, const word *nibbles) {
    saber_poly s;
    saber_unpack_secret(&s, nibbles);
    saber_prepare_secret(out, &s);
}

REPLACEABLE void saber_load_13(saber_public *out, const word *packed_13) {
    saber_poly a;
    saber_unpack_13(&a, packed_13);
    saber_prepare_public(out, &a);
}

REPLACEABLE void saber_load_10(saber_public *out, const word *packed_10) {
    saber_poly a;
    saber_unpack_10(&a, packed_10);
    saber_prepare_public(out, &a);
}

REPLACEABLE void saber_round(word *packed_10, const saber_poly *v) {
    PACK_EACH(packed_10, SABER_EP, 0, (COEFFICIENT(v) + SABER_H1) >> (SABER_EQ - SABER_EP));
}

REPLACEABLE void saber_add_message(word *packed_et, const saber_poly *v, const word *message) {
    PACK_EACH(packed_et, SABER_ET, 1,
              (COEFFICIENT(v) + SABER_H1 - (FIELD(message, 1) << (SABER_EP - 1))) >> (SABER_EP - SABER_ET));
}

REPLACEABLE void saber_recover_message(word *message, const saber_poly *v, const word *packed_et) {
    PACK_EACH(message, 1, SABER_ET,
              (COEFFICIENT(v) + SABER_H2 - (FIELD(packed_et, SABER_ET) << (SABER_EP - SABER_ET))) >>
                  (SABER_EP - 1));
}

REPLACEABLE void saber_add_packed(word *packed_13, const saber_poly *v) {
    PACK_EACH(packed_13, SABER_EQ, 0, COEFFICIENT(v) + FIELD(packed_13, SABER_EQ));
}
