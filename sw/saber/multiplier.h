/*
 * The multiplier interface: sums of products a * s modulo x^256 + 1 and 2^13.
 *
 * An implementation supplies saber_multiply_add, and may replace the other four stages. Its generator, or
 * else its impl.toml, states the sizes of its three forms, which are opaque to the scheme:
 * SABER_SECRET_BYTES, SABER_PUBLIC_BYTES and SABER_PRODUCT_BYTES.
 *
 * A product is a sum of at most SABER_L terms, all of one of these two kinds:
 *   a in [-4096, 4095] and s in [-mu/2, mu/2], so the sum is within 256 * 4096 * l * mu/2 <= 12,582,912;
 *   a in [-512, 1023] and s in [-8, 7] (any secret key), within 256 * 1023 * l * 8 <= 8,380,416.
 *
 * All arguments are word-aligned, and no two of a call overlap, except as the fused stages allow.
 */
#ifndef SABER_MULTIPLIER_H
#define SABER_MULTIPLIER_H

#include <vexsaber/kernels.h>

#include "common/compiler.h"
#include "saber/params.h"

typedef struct {
    int16_t coefficients[SABER_N];
} WORD_ALIGNED __attribute__((may_alias)) saber_poly;

/* A small operand, prepared once and used many times. */
typedef struct {
    word words[(SABER_SECRET_BYTES) / 4];
} saber_secret;

/* A large operand. It is used only once, so a method may leave part of its preparation to the multiplication.
 */
typedef struct {
    word words[(SABER_PUBLIC_BYTES) / 4];
} saber_public;

/* A sum of products in the method's own domain. */
typedef struct {
    word words[(SABER_PRODUCT_BYTES) / 4];
} saber_product;

void saber_prepare_secret(saber_secret *out, const saber_poly *s);
void saber_prepare_public(saber_public *out, const saber_poly *a);

/* product = a * s and product += a * s. Both may destroy a, which was prepared just before. */
void saber_multiply(saber_product *product, saber_public *a, const saber_secret *s);
void saber_multiply_add(saber_product *product, saber_public *a, const saber_secret *s);

/* Only the low 13 bits of each coefficient are meaningful. May destroy the product. */
void saber_finish(saber_poly *out, saber_product *product);

/*
 * The fused stages have no portable form. The scheme calls those that the implementation provides.
 *
 * One product, or the sum of a whole row, and its finish. They destroy a. They write `out` when only a[0] is
 * still in use, so it may lie in a later term or in a secret.
 */
void saber_multiply_finish(saber_poly *out, saber_public *a, const saber_secret *s);
void saber_multiply_row(saber_poly *out, saber_public a[SABER_L], const saber_secret s[SABER_L]);

/* A last term and the finish. It destroys the product, and `out` may lie in a. */
void saber_multiply_add_finish(saber_poly *out, saber_product *product, saber_public *a,
                               const saber_secret *s);

/* For `bench --kernels`, from 16-bit coefficients to the same, in the order of the memory strategy. */
void polymul(saber_poly *out, const saber_poly *a, const saber_poly *s);
void matvec(saber_poly out[SABER_L], const saber_poly a[SABER_L][SABER_L], const saber_poly s[SABER_L]);

#endif
