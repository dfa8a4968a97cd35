/*
 * Products with the challenge in 16 bits, so that the key needs no transform. `lean` takes each operand
 * straight from the packed key. challenge.h describes the interface. The file from multiplier/ gives:
 *
 *   multiplier_operand                       with the member `poly`
 *   multiplier_load(nibbles)                 takes a new challenge
 *   multiplier_start(out, nibbles, operand)  after which the operand is free
 *   multiplier_finish(out)                   after which `out` is the product
 *   multiplier_forget()
 *
 * If it MULTIPLIES_IN_BACKGROUND, only multiplier_finish touches `out`. Each product is then started while
 * the one before it is checked.
 */
#include "mldsa/halfwords.h"

#if MLDSA_MULTIPLIES_IN_UNIT
#include "mldsa/multiplier/toeplitz.h"
#else
#include "mldsa/multiplier/sparse.h"
#endif

#define RECOVERS_FROM_TRANSFORM false
#define RECOVERY_PRODUCTS 1

typedef mldsa_halfwords mldsa_product;

typedef struct {
    word nibbles[MLDSA_WORDS(4)];
    int32_t sum; /* of its coefficients */
} mldsa_challenge;

#ifdef MLDSA_LEAN

typedef struct {
    const uint8_t *sk;
} mldsa_signing_key;

/* The row of w, then its low parts, and then its hints. */
typedef union {
    word fields[MLDSA_WORDS(MLDSA_ROW_BITS)], hints[MLDSA_WORDS(1)];
} mldsa_parts;

#else

/* Every attempt takes s1 and s2, so they are unpacked once. The unit leaves its operands as they are. */
typedef struct {
    const uint8_t *sk;
    multiplier_operand small[MLDSA_L + MLDSA_K];
} mldsa_signing_key;

typedef struct {
    const mldsa_poly *w; /* which the memory strategy must leave alone */
    union {
        word fields[MLDSA_WORDS(MLDSA_ROW_BITS)], hints[MLDSA_WORDS(1)];
    };
} mldsa_parts;

#endif

/* c times the polynomial whose coefficients are all 1, as signed bytes. */
typedef struct {
    word bytes[MLDSA_WORDS(8)];
} mldsa_offsets;

MLDSA_STEP void set_challenge(mldsa_challenge *c, const uint8_t *c_tilde) {
    word bytes[MLDSA_WORDS(8)];
    c->sum = mldsa_sample_challenge(bytes, c_tilde);
    mldsa_pack_challenge(c->nibbles, bytes);
    multiplier_load(c->nibbles);
}

ALWAYS_INLINE void forget_challenge(void) {
    multiplier_forget();
}

/*
 * Gives the operands of an operation by number, in the order in which it takes their products. One that is
 * not kept goes to `spare`.
 */
typedef multiplier_operand *operand_source(multiplier_operand *spare, const void *key, unsigned number);

enum {
    FIRST_S2 = 0,
    FIRST_S1 = MLDSA_K,
    FIRST_T0 = FIRST_S1 + MLDSA_L,
    SECRET_OPERANDS = FIRST_T0 + 2 * MLDSA_K
};

ALWAYS_INLINE void unpack_small(multiplier_operand *out, const uint8_t *sk, unsigned index) {
    mldsa_operand_small(&out->poly, sk + MLDSA_SK_S + index * MLDSA_BYTES(MLDSA_ETA_BITS));
}

ALWAYS_INLINE multiplier_operand *secret_operand(multiplier_operand *spare, const void *signing_key,
                                                 unsigned number) {
    const mldsa_signing_key *const key = signing_key;
    if (number < FIRST_T0) {
        const unsigned index = number < FIRST_S1 ? MLDSA_L + number : number - FIRST_S1;
#ifdef MLDSA_LEAN
        unpack_small(spare, key->sk, index);
#else
        return (multiplier_operand *)&key->small[index];
#endif
    } else {
        const unsigned half = number - FIRST_T0;
        const uint8_t *const t0 = key->sk + MLDSA_SK_T0 + half / 2 * MLDSA_BYTES(MLDSA_D);
        (half % 2 ? mldsa_operand_t0_high : mldsa_operand_t0_low)(&spare->poly, t0);
    }
    return spare;
}

ALWAYS_INLINE multiplier_operand *public_operand(multiplier_operand *spare, const void *pk, unsigned number) {
    mldsa_operand_t1(&spare->poly, (const uint8_t *)pk + MLDSA_PK_T1 + number * MLDSA_BYTES(MLDSA_T1_BITS));
    return spare;
}

/* One of the products from `first` to before `end`, which are taken in turn. */
#define ALREADY_STARTED UINT32_MAX /* in place of `first` */
ALWAYS_INLINE void multiply(mldsa_product *out, const mldsa_challenge *c, operand_source *source,
                            const void *key, unsigned number, unsigned first, unsigned end) {
    multiplier_operand spare;
    if (!MULTIPLIES_IN_BACKGROUND || number == first) {
        multiplier_start(out, c->nibbles, source(&spare, key, number));
    }
    if (MULTIPLIES_IN_BACKGROUND && number + 1 < end) {
        multiplier_operand *const next = source(&spare, key, number + 1);
        multiplier_finish(out);
        multiplier_start(out, c->nibbles, next);
    } else {
        multiplier_finish(out);
    }
}

MLDSA_STEP void multiply_secret(mldsa_product *out, const mldsa_challenge *c, const mldsa_signing_key *key,
                                unsigned number) {
    multiply(out, c, secret_operand, key, number, 0, SECRET_OPERANDS);
}

MLDSA_STEP void multiply_public(mldsa_product *out, const mldsa_challenge *c, const uint8_t *pk, unsigned i) {
    multiply(out, c, public_operand, pk, i, ALREADY_STARTED, MLDSA_K);
}

MLDSA_STEP void begin_recovery(const mldsa_challenge *c, const uint8_t *pk) {
    if (MULTIPLIES_IN_BACKGROUND) {
        multiplier_operand spare;
        multiplier_start(NULL, c->nibbles, public_operand(&spare, pk, 0));
    }
}

ALWAYS_INLINE void expand_signing_key(mldsa_signing_key *key, const uint8_t *sk, unsigned index) {
    key->sk = sk;
#ifdef MLDSA_LEAN
    (void)index;
#else
    unpack_small(&key->small[index], sk, index);
#endif
}

ALWAYS_INLINE void split_row(mldsa_parts *parts, word *w1, mldsa_poly *w) {
    mldsa_high_bits(w1, w);
#ifdef MLDSA_LEAN
    mldsa_pack_row(parts->fields, w);
#else
    parts->w = w;
#endif
}

ALWAYS_INLINE uint32_t subtract_c_s2(const mldsa_challenge *c, const mldsa_signing_key *key,
                                     mldsa_product *product, mldsa_parts *parts, unsigned i) {
    multiply_secret(product, c, key, FIRST_S2 + i);
#ifdef MLDSA_LEAN
    return mldsa_lower_packed_row(parts->fields, product);
#else
    return mldsa_lower_row(parts->fields, parts->w, product);
#endif
}

ALWAYS_INLINE uint32_t add_c_s1(const mldsa_challenge *c, const mldsa_signing_key *key,
                                mldsa_product *product, word *y, unsigned j) {
    multiply_secret(product, c, key, FIRST_S1 + j);
    return mldsa_shift_mask(y, y, product);
}

/* add_c_s1 once more, for every j in turn, after an attempt has been accepted. */
MLDSA_STEP void add_c_s1_again(const mldsa_challenge *c, const mldsa_signing_key *key, mldsa_product *product,
                               word *y, unsigned j) {
    multiply(product, c, secret_operand, key, FIRST_S1 + j, FIRST_S1, FIRST_T0);
    mldsa_shift_mask(y, y, product);
}

ALWAYS_INLINE uint32_t find_hints(const mldsa_challenge *c, const mldsa_signing_key *key,
                                  mldsa_product *products, mldsa_parts *parts, unsigned i) {
    multiply_secret(&products[0], c, key, FIRST_T0 + 2 * i);
    multiply_secret(&products[1], c, key, FIRST_T0 + 2 * i + 1);
    return mldsa_hint_row(parts->hints, parts->fields, products);
}

/*
 * Offset k is twice the sum of c's coefficients up to k, less the sum of all. Multiplying by EACH_BYTE forms
 * four such sums at once, and a bias of 128 keeps them from borrowing from each other.
 */
#define EACH_BYTE 0x01010101u
ALWAYS_INLINE void find_offsets(mldsa_offsets *offsets, const mldsa_challenge *c) {
    const uint8_t *const pairs = (const uint8_t *)c->nibbles;
    const uint32_t each_byte = value_barrier(EACH_BYTE); /* one product is faster than shifts and sums */
    uint32_t latest = (uint32_t)(128 - c->sum);
    _Pragma("GCC unroll 4") for (unsigned w = 0; w < MLDSA_WORDS(8); w++) {
        const uint32_t apart = pairs[2 * w] | (uint32_t)pairs[2 * w + 1] << 16, bytes = apart | apart << 4;
        const uint32_t twice = 2 * (bytes & EACH_BYTE) - (bytes & 4 * EACH_BYTE); /* a nibble is 0, 1 or 15 */
        const uint32_t sums = (latest + twice) * each_byte;
        offsets->bytes[w] = sums ^ 128 * EACH_BYTE;
        latest = sums >> 24;
    }
}

ALWAYS_INLINE void recover_row(const mldsa_challenge *c, const mldsa_offsets *offsets,
                               mldsa_product *products, mldsa_poly *w, const uint8_t *pk, unsigned i) {
    multiply_public(products, c, pk, i);
    mldsa_subtract_c_t1(w, products, offsets->bytes);
}

ALWAYS_INLINE void pack_high_bits(word *w1, mldsa_poly *w) {
    mldsa_high_bits(w1, w);
}
