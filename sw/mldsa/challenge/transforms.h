/*
 * Products with the challenge by the NTT, from transforms of the whole key. Without the Toeplitz unit this is
 * the fastest way. challenge.h describes the interface.
 */
#define RECOVERS_FROM_TRANSFORM true
#define RECOVERY_PRODUCTS 2

typedef mldsa_poly mldsa_challenge, mldsa_product;

typedef struct {
    mldsa_poly s1[MLDSA_L], s2[MLDSA_K], t0[MLDSA_K];
} mldsa_signing_key;

typedef struct {
    mldsa_poly *low; /* in the place of w, which the memory strategy must leave alone */
    word w1[MLDSA_WORDS(MLDSA_W1_BITS)], hints[MLDSA_WORDS(1)];
} mldsa_parts;

typedef struct {
} mldsa_offsets;

MLDSA_STEP void set_challenge(mldsa_challenge *c, const uint8_t *c_tilde) {
    word bytes[MLDSA_WORDS(8)];
    mldsa_sample_challenge(bytes, c_tilde);
    _Pragma("GCC unroll 16") for (unsigned i = 0; i < MLDSA_N; i++) {
        c->coefficients[i] = ((const int8_t *)bytes)[i];
    }
    mldsa_ntt(c);
}

ALWAYS_INLINE void forget_challenge(void) {}

MLDSA_STEP void expand_signing_key(mldsa_signing_key *key, const uint8_t *sk, unsigned index) {
    const size_t small_bytes = MLDSA_BYTES(MLDSA_ETA_BITS), t0_bytes = MLDSA_BYTES(MLDSA_D);
    word spare[MLDSA_WORDS(MLDSA_D)];
    mldsa_ntt_small(index < MLDSA_L ? &key->s1[index] : &key->s2[index - MLDSA_L],
                    aligned_input(sk + MLDSA_SK_S + index * small_bytes, spare, small_bytes));
    if (index < MLDSA_K) {
        mldsa_unpack_t0(&key->t0[index], aligned_input(sk + MLDSA_SK_T0 + index * t0_bytes, spare, t0_bytes));
        mldsa_ntt(&key->t0[index]);
    }
}

ALWAYS_INLINE void split_row(mldsa_parts *parts, word *w1, mldsa_poly *w) {
    mldsa_decompose(w1, w);
    copy_blocks(parts->w1, w1, sizeof parts->w1);
    parts->low = w;
}

/* The product is within tau 2^12, so it comes out exact. */
ALWAYS_INLINE void multiply(mldsa_product *product, const mldsa_challenge *c, const mldsa_poly *transform) {
    mldsa_multiply(product, c, transform);
    mldsa_intt(product);
}

/* For an honest key, the low part of w minus c s2 serves as well as that of w - c s2. */
ALWAYS_INLINE uint32_t subtract_c_s2(const mldsa_challenge *c, const mldsa_signing_key *key,
                                     mldsa_product *product, mldsa_parts *parts, unsigned i) {
    multiply(product, c, &key->s2[i]);
    mldsa_subtract(parts->low, product);
    return mldsa_exceeds(parts->low, MLDSA_GAMMA2 - MLDSA_BETA);
}

/* The room for a second product holds y. */
ALWAYS_INLINE uint32_t add_c_s1(const mldsa_challenge *c, const mldsa_signing_key *key,
                                mldsa_product *product, word *y, unsigned j) {
    multiply(product, c, &key->s1[j]);
    mldsa_unpack_z(product + 1, y);
    mldsa_add(product, product + 1);
    mldsa_pack_z(y, product);
    return mldsa_exceeds(product, MLDSA_GAMMA1 - MLDSA_BETA);
}

ALWAYS_INLINE uint32_t find_hints(const mldsa_challenge *c, const mldsa_signing_key *key,
                                  mldsa_product *products, mldsa_parts *parts, unsigned i) {
    multiply(products, c, &key->t0[i]);
    mldsa_add(parts->low, products);
    const uint32_t too_large = MLDSA_C_T0_CAN_EXCEED ? mldsa_exceeds(products, MLDSA_GAMMA2) : 0;
    return mldsa_make_hints(parts->hints, parts->low, parts->w1) + too_large * MLDSA_N;
}

ALWAYS_INLINE void begin_recovery(const mldsa_challenge *c, const uint8_t *pk) {
    (void)c, (void)pk;
}

ALWAYS_INLINE void find_offsets(mldsa_offsets *offsets, const mldsa_challenge *c) {
    (void)offsets, (void)c;
}

ALWAYS_INLINE void recover_row(const mldsa_challenge *c, const mldsa_offsets *offsets,
                               mldsa_product *products, mldsa_poly *w, const uint8_t *pk, unsigned i) {
    (void)offsets;
    const size_t length = MLDSA_BYTES(MLDSA_T1_BITS);
    mldsa_poly *const t1 = &products[0], *const c_t1 = &products[1];
    mldsa_unpack_t1(t1, aligned_input(pk + MLDSA_PK_T1 + i * length, (word *)c_t1, length));
    mldsa_ntt(t1);
    mldsa_multiply(c_t1, c, t1);
    mldsa_subtract(w, c_t1);
    mldsa_intt(w);
}

ALWAYS_INLINE void pack_high_bits(word *w1, mldsa_poly *w) {
    mldsa_decompose(w1, w);
}
