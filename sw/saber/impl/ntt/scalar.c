/* Unpacks straight into an operand's own place, for the kernels of kernels/saber/scalar_ntt.py. */
#include "common/bits.h"
#include "saber/steps.h"

/* The first four layers: in place on words, and from 16-bit coefficients. */
void ntt_columns(word *coefficients);
void ntt_columns_widening(word *out, const saber_poly *in);

/* The other layers, and whatever the base multiplication wants precomputed. */
void ntt_secret_rows(saber_secret *secret);

ALWAYS_INLINE void load(word *restrict out, const word *restrict packed, unsigned width) {
    EACH_COEFFICIENT(width, out[PLACE] = (uint32_t)SIGNED_FIELD(packed, width));
    ntt_columns(out);
}

void saber_load_secret(saber_secret *out, const word *nibbles) {
    load(out->words, nibbles, 4);
    ntt_secret_rows(out);
}

void saber_load_13(saber_public *out, const word *packed_13) {
    load(out->words, packed_13, SABER_EQ);
}

void saber_load_10(saber_public *out, const word *packed_10) {
    load(out->words, packed_10, SABER_EP);
}

void saber_prepare_secret(saber_secret *out, const saber_poly *s) {
    ntt_columns_widening(out->words, s);
    ntt_secret_rows(out);
}

void saber_prepare_public(saber_public *out, const saber_poly *a) {
    ntt_columns_widening(out->words, a);
}
