/*
 * Kernels that do the work of several of poly.h in one pass. They come from the generator
 * vexsaber.kernels.mlkem.fused, and only stages.h and the memory strategies call them.
 *
 * Transforms, sums of products and the forms between two passes have that generator's own layouts and
 * bounds. Packed strings may have any alignment. Only a function with a single argument works in place.
 */
#ifndef MLKEM_FUSED_H
#define MLKEM_FUSED_H

#include <vexsaber/kernels.h>

#include "mlkem/poly.h"

/* They come all together or not at all. */
#ifdef VX_PROVIDES_mlkem_ntt_rows
#define MLKEM_IS_FUSED true
#else
#define MLKEM_IS_FUSED false
#endif

/* Comes before all the others. */
void mlkem_set_modulus(void);

/* The transform's first pass: of a sample for eta1, of a decompressed u, or of a polynomial within q. */
void mlkem_ntt_columns_noise(mlkem_poly *out, const word *noise);
void mlkem_ntt_columns_u(mlkem_poly *out, const uint8_t *packed_du);
void mlkem_ntt_columns_plain(mlkem_poly *out, const mlkem_poly *f);
void mlkem_ntt_rows(mlkem_poly *f);

/* The sum of k products. Entries are in the order of FIPS 203 and in [0, 4095]. */
void mlkem_dot_row(mlkem_poly *sum, const mlkem_poly entries[MLKEM_K], const mlkem_poly transforms[MLKEM_K]);
void mlkem_dot_key(mlkem_poly *sum, const uint8_t *packed_12, const mlkem_poly transforms[MLKEM_K]);
/* Adds one of at most k products to a sum that began as zero. */
void mlkem_multiply_entry(mlkem_poly *sum, const mlkem_poly *entry, const word *packed_12);
/* The sum of k products, with both vectors encoded. */
void mlkem_dot_encoded(mlkem_poly *sum, const uint8_t *packed_12, const word *other_12);

/* Of a transform, and of a transform plus a sum of products. */
void mlkem_encode_transform(uint8_t *packed_12, const mlkem_poly *transform);
void mlkem_encode_sum(uint8_t *packed_12, const mlkem_poly *transform, const mlkem_poly *sum);
/* mlkem_dot_row, and then mlkem_encode_sum. */
void mlkem_encode_row(uint8_t *packed_12, const mlkem_poly *transform, const mlkem_poly entries[MLKEM_K],
                      const mlkem_poly transforms[MLKEM_K]);

/* The inverse of a sum of products. The second pass destroys it, and has the arguments of stages.h. */
void mlkem_intt_rows(mlkem_poly *sum);
void mlkem_intt_columns_u(uint8_t *packed_du, mlkem_poly *sum, const word *noise);
void mlkem_intt_columns_v(uint8_t *packed_dv, mlkem_poly *sum, const word *noise, const word *message);
uint32_t mlkem_intt_columns_u_difference(const uint8_t *packed_du, mlkem_poly *sum, const word *noise);
uint32_t mlkem_intt_columns_v_difference(const uint8_t *packed_dv, mlkem_poly *sum, const word *noise,
                                         const word *message);
void mlkem_intt_columns_message(word *message, mlkem_poly *sum, const uint8_t *packed_dv);
void mlkem_intt_columns_plain(mlkem_poly *out, mlkem_poly *sum);

#endif
