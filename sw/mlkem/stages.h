/*
 * The steps of K-PKE before and after its products. Each is either one kernel of fused.h, or the kernels of
 * poly.h that say what it means. Byte strings may have any alignment. `spare` is destroyed.
 *
 * A transform is begun and then finished, and so is an inverse, so that a hash can start in between.
 */
#ifndef MLKEM_STAGES_H
#define MLKEM_STAGES_H

#include "common/secret.h"
#include "mlkem/fused.h"

/* Comes first in an operation. */
ALWAYS_INLINE void set_up_stages(void) {
    if (MLKEM_IS_FUSED) {
        mlkem_set_modulus();
    }
}

/* Of a sample for eta1. */
ALWAYS_INLINE void begin_noise_transform(mlkem_poly *out, const word *noise) {
    if (MLKEM_IS_FUSED) {
        mlkem_ntt_columns_noise(out, noise);
    } else {
        mlkem_sample_1(out, noise);
    }
}

/* Of a part of a ciphertext. */
ALWAYS_INLINE void begin_u_transform(mlkem_poly *out, const uint8_t *u, mlkem_poly *spare) {
    if (MLKEM_IS_FUSED) {
        mlkem_ntt_columns_u(out, u);
    } else {
        mlkem_decompress_u(out, aligned_input(u, (word *)spare, MLKEM_BYTES(MLKEM_DU)));
    }
}

ALWAYS_INLINE void finish_transform(mlkem_poly *f) {
    if (MLKEM_IS_FUSED) {
        mlkem_ntt_rows(f);
    } else {
        mlkem_ntt(f);
    }
}

ALWAYS_INLINE void encode_transform(uint8_t *out, const mlkem_poly *transform, mlkem_poly *spare) {
    if (MLKEM_IS_FUSED) {
        mlkem_encode_transform(out, transform);
    } else {
        mlkem_encode(aligned_output(out, (word *)spare), transform);
        commit_output(out, (word *)spare, MLKEM_BYTES(12));
    }
}

/* Of a sum of products plus the transform of a sample. Destroys both. */
ALWAYS_INLINE void encode_sum(uint8_t *out, mlkem_poly *sum, mlkem_poly *transform) {
    if (MLKEM_IS_FUSED) {
        mlkem_encode_sum(out, transform, sum);
    } else {
        mlkem_add(sum, transform); /* within 2 q + 7.8 q, since the sample starts within 3 */
        encode_transform(out, sum, transform);
    }
}

/* Of a sum of products. One of the functions below finishes it, and destroys the sum. */
ALWAYS_INLINE void begin_inverse(mlkem_poly *sum) {
    if (MLKEM_IS_FUSED) {
        mlkem_intt_rows(sum);
    } else {
        mlkem_intt(sum);
    }
}

/* Compresses the inverse plus a sample for eta2. `out` may be `spare`. */
ALWAYS_INLINE void finish_u(uint8_t *out, mlkem_poly *sum, const word *noise, mlkem_poly *spare) {
    if (MLKEM_IS_FUSED) {
        mlkem_intt_columns_u(out, sum, noise);
    } else {
        mlkem_sample_2(spare, noise);
        mlkem_add(sum, spare);
        mlkem_compress_u(aligned_output(out, (word *)spare), sum);
        commit_output(out, (word *)spare, MLKEM_BYTES(MLKEM_DU));
    }
}

/* Likewise, with the decompressed message added too. */
ALWAYS_INLINE void finish_v(uint8_t *out, mlkem_poly *sum, const word *noise, const word *message,
                            mlkem_poly *spare) {
    if (MLKEM_IS_FUSED) {
        mlkem_intt_columns_v(out, sum, noise, message);
    } else {
        mlkem_sample_2(spare, noise);
        mlkem_add(sum, spare);
        mlkem_decompress_message(spare, message);
        mlkem_add(sum, spare);
        mlkem_compress_v(aligned_output(out, (word *)spare), sum);
        commit_output(out, (word *)spare, MLKEM_BYTES(MLKEM_DV));
    }
}

/* Zero exactly if finish_u would give `u`. */
ALWAYS_INLINE uint32_t u_difference(const uint8_t *u, mlkem_poly *sum, const word *noise, mlkem_poly *spare) {
    if (MLKEM_IS_FUSED) {
        return mlkem_intt_columns_u_difference(u, sum, noise);
    }
    finish_u((uint8_t *)spare, sum, noise, spare);
    return secret_difference((uint8_t *)spare, u, MLKEM_BYTES(MLKEM_DU));
}

ALWAYS_INLINE uint32_t v_difference(const uint8_t *v, mlkem_poly *sum, const word *noise, const word *message,
                                    mlkem_poly *spare) {
    if (MLKEM_IS_FUSED) {
        return mlkem_intt_columns_v_difference(v, sum, noise, message);
    }
    finish_v((uint8_t *)spare, sum, noise, message, spare);
    return secret_difference((uint8_t *)spare, v, MLKEM_BYTES(MLKEM_DV));
}

/* Compresses the decompressed v minus the inverse. `spare_words` has room for v. */
ALWAYS_INLINE void finish_message(word *message, mlkem_poly *sum, const uint8_t *v, mlkem_poly *spare,
                                  word *spare_words) {
    if (MLKEM_IS_FUSED) {
        mlkem_intt_columns_message(message, sum, v);
    } else {
        mlkem_decompress_v(spare, aligned_input(v, spare_words, MLKEM_BYTES(MLKEM_DV)));
        mlkem_subtract(spare, sum);
        mlkem_compress_message(message, spare);
    }
}

#endif
