/*
 * ML-DSA's kernels, all replaceable. A coefficient is any representative modulo q within the stated
 * bound. Transforms are in the order of FIPS 204.
 */
#ifndef MLDSA_POLY_H
#define MLDSA_POLY_H

#include "common/compiler.h"
#include "mldsa/params.h"

typedef struct {
    int32_t coefficients[MLDSA_N];
} __attribute__((may_alias)) mldsa_poly;

/*
 * Each operation starts with this. It sets the CSRs of the group `butterfly` for q, and every kernel must
 * leave them so. An access to a CSR waits for all units, so the kernels that run beside one rely on this.
 */
void mldsa_set_modulus(void);

/* From within q to within 10 q. */
void mldsa_ntt(mldsa_poly *f);
/*
 * From within 5 q to within 7/8 q, times 2^32 to undo a product's division. A result that is
 * truly within q/8 has no other representative in that range, so it comes out exact.
 */
void mldsa_intt(mldsa_poly *f);

/* Products of transforms, over 2^32. One is within 3/4 q. In a sum a is in [0, q), and l terms are within 4
 * q. */
void mldsa_multiply(mldsa_poly *out, const mldsa_poly *a, const mldsa_poly *b);
void mldsa_dot(mldsa_poly *out, const mldsa_poly a[MLDSA_L], const mldsa_poly b[MLDSA_L]);

void mldsa_add(mldsa_poly *f, const mldsa_poly *addend);
void mldsa_subtract(mldsa_poly *f, const mldsa_poly *subtrahend);

/* 1 if any coefficient is at least `bound` in magnitude, and else 0. */
uint32_t mldsa_exceeds(const mldsa_poly *f, int32_t bound);

/* Algorithm 36. w is within q and becomes its low part; the high part is packed. */
void mldsa_decompose(word *packed_w1, mldsa_poly *w);
/* Algorithm 35. t is within q. The low d bits of each t0 are its field, ready to pack. */
void mldsa_power2round(word *packed_t1, uint16_t t0[MLDSA_N], const mldsa_poly *t);
void mldsa_pack_t0(word *packed, const uint16_t t0[MLDSA_N]);
/* Algorithm 39, from the high part of w and the low part of w - c s2 + c t0. Returns how many bits are set.
 */
uint32_t mldsa_make_hints(word *bits, const mldsa_poly *low, const word *packed_w1);

/* Appends the 23-bit fields of a SHAKE128 block that are below q, and returns the new end. */
#define MLDSA_BLOCK_FIELDS 56
int32_t *mldsa_reject(int32_t *out, const word *block);

void mldsa_pack_small(word *packed, const mldsa_poly *s);
/* z may be secret, and up to beta beyond a field's range. The fields of such a z may be anything. */
void mldsa_pack_z(word *packed, const mldsa_poly *z);
void mldsa_unpack_small(mldsa_poly *out, const word *packed);
void mldsa_unpack_z(mldsa_poly *out, const word *packed);
void mldsa_unpack_t0(mldsa_poly *out, const word *packed);
/* Times 2^d. */
void mldsa_unpack_t1(mldsa_poly *out, const word *packed);

/*
 * Fused steps. Their portable forms, in fused.c, are made of the kernels above. `spare` is theirs to
 * overwrite.
 */

/* Unpacks and transforms. */
void mldsa_ntt_small(mldsa_poly *out, const word *packed);
void mldsa_ntt_z(mldsa_poly *out, const word *packed);

/* mldsa_ntt_z for each polynomial of a mask, and mldsa_intt and mldsa_dot for each row. */
void mldsa_ntt_mask(mldsa_poly out[MLDSA_L], const word *packed);
void mldsa_intt_rows(mldsa_poly rows[MLDSA_K]);
void mldsa_dot_rows(mldsa_poly out[MLDSA_K], const mldsa_poly a[MLDSA_K][MLDSA_L],
                    const mldsa_poly b[MLDSA_L]);

/* 1 if any coefficient is at least gamma1 - beta in magnitude, and else 0. */
uint32_t mldsa_z_exceeds(const word *packed, mldsa_poly *spare);

/* Adds s2 to t, which is within 7/8 q and is destroyed, and packs both parts of the sum. */
void mldsa_round_key(word *packed_t1, word *packed_t0, mldsa_poly *t, const word *packed_s2,
                     mldsa_poly *spare);

/* The nibbles that algorithm 15 keeps. Sampling takes whole blocks, so there may be more than 256. */
#define MLDSA_NIBBLE_BOUND (MLDSA_ETA == 2 ? 15 : 9)
#define MLDSA_BLOCK_NIBBLES 272
typedef union {
    uint16_t kept[MLDSA_N + MLDSA_BLOCK_NIBBLES];
    mldsa_poly spare;
} __attribute__((aligned(16))) mldsa_nibbles;

/* The low bit of each nibble that is below the bound. */
ALWAYS_INLINE uint32_t kept_nibbles(uint32_t x) {
    const uint32_t low_bits = MLDSA_ETA == 2 ? x & x >> 1 & x >> 2 : x | x >> 1 | x >> 2;
    return ~(x >> 3 & low_bits) & 0x11111111u;
}

/*
 * Appends the nibbles of a SHAKE256 block that are below the bound, and returns the new end. It may stop
 * once it has reached `enough`. Only which nibbles are kept may decide a branch or an address.
 */
uint16_t *mldsa_reject_nibbles(uint16_t *out, const word *block, const uint16_t *enough);
/* Packs the secret coefficients that the first 256 stand for, and destroys them. */
void mldsa_pack_nibbles(word *packed, mldsa_nibbles *nibbles);

/* Sums of products in three bytes a coefficient, for memory/lean.h. Zero bytes are the empty sum. */
#define MLDSA_SUM_BITS 24
#define MLDSA_SUM_GROUP 8
/* Adds a b / 2^32 to one or more groups of coefficients. a is in [0, q), and b is from a transform. */
void mldsa_accumulate(word *sums, const int32_t *a, const int32_t *b, size_t groups);
/* The same, for the MLDSA_BLOCK_FIELDS coefficients that most blocks give. It has no portable form. */
void mldsa_accumulate_block(word *sums, const int32_t *a, const int32_t *b);
/* Within 2^23. */
void mldsa_unpack_sums(mldsa_poly *out, const word *sums);

/* For `bench --kernels`. As in ML-DSA, the matrix is given as transforms in [0, q). */
void polymul(mldsa_poly *out, const mldsa_poly *a, const mldsa_poly *b);
void matvec(mldsa_poly out[MLDSA_K], const mldsa_poly a[MLDSA_K][MLDSA_L], const mldsa_poly b[MLDSA_L]);

#endif
