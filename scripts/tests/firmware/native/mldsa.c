#include "mldsa/api.h"
#include "mldsa/poly.h"
#include "mldsa/rounding.h"

#include "harness.h"

static void check_that_x_rotates(void) {
    mldsa_poly x = {{0, 1}}, f, product;
    for (unsigned i = 0; i < MLDSA_N; i++) {
        f.coefficients[i] = (int32_t)(random() % MLDSA_Q);
    }
    polymul(&product, &x, &f);
    for (unsigned i = 0; i < MLDSA_N; i++) {
        const int32_t wanted = i ? f.coefficients[i - 1] : -f.coefficients[MLDSA_N - 1];
        assert((product.coefficients[i] - wanted) % MLDSA_Q == 0);
    }
}

/* Those that poly.h and rounding.h state. The sanitizer finds a sum that overflows. */
static void check_bounds(void) {
    mldsa_poly f, a[MLDSA_L], b[MLDSA_L];
    for (unsigned j = 0; j < MLDSA_L; j++) {
        FILL(a[j], abs(within(MLDSA_Q - 1)));
        FILL(b[j], within(MLDSA_Q));
        mldsa_ntt(&b[j]);
        ASSERT_WITHIN(b[j], 10 * MLDSA_Q);
        FILL(b[j], within(10 * MLDSA_Q));
    }
    mldsa_multiply(&f, &b[0], &b[1]);
    ASSERT_WITHIN(f, 3 * MLDSA_Q / 4);
    mldsa_dot(&f, a, b);
    ASSERT_WITHIN(f, 4 * MLDSA_Q);
    FILL(f, within(5 * MLDSA_Q));
    mldsa_intt(&f);
    ASSERT_WITHIN(f, 7 * MLDSA_Q / 8);

    word packed[MLDSA_WORDS(MLDSA_SUM_BITS)];
    FILL(f, within(MLDSA_Q - 1));
    mldsa_decompose(packed, &f);
    ASSERT_WITHIN(f, MLDSA_GAMMA2);
    randombytes((uint8_t *)packed, sizeof packed);
    mldsa_accumulate(packed, a[0].coefficients, b[0].coefficients, MLDSA_N / MLDSA_SUM_GROUP);
    mldsa_unpack_sums(&f, packed);
    ASSERT_WITHIN(f, 5 * MLDSA_Q / 8);
    assert(abs(nearly_centred(within(1 << 30))) <= 5 * MLDSA_Q / 8);
}

static void check_properties(void) {
    for (int round = 0; round < 30; round++) {
        check_bounds();
    }
    check_that_x_rotates();
    const size_t length = (size_t)random() % 300;
    size_t siglen = 0, opened = 0;
    uint8_t *pk = buffer(CRYPTO_PUBLICKEYBYTES), *sk = buffer(CRYPTO_SECRETKEYBYTES),
            *sig = buffer(CRYPTO_BYTES);
    uint8_t *m = buffer(length), *context = buffer(256), *sm = buffer(CRYPTO_BYTES + length);
    assert(crypto_sign_verify(sig, CRYPTO_BYTES, m, length, pk) == -1);
    /* Any bytes are a secret key that signing can use without harm. */
    assert(crypto_sign_signature(sig, &siglen, m, length, sk) == (siglen ? 0 : -1));

    assert(crypto_sign_keypair(pk, sk) == 0);
    assert(crypto_sign_signature_ctx(sig, &siglen, m, length, context, 256, sk) == -1 && siglen == 0);
    assert(crypto_sign_signature_prehash(sig, &siglen, context, 31, MLDSA_SHA2_256, NULL, 0, sk, NULL) == -1);
    assert(crypto_sign_signature_prehash(sig, &siglen, context, 32, 13, NULL, 0, sk, NULL) == -1);
    assert(crypto_sign_signature_ctx(sig, &siglen, m, length, context, 255, sk) == 0 &&
           siglen == CRYPTO_BYTES);
    assert(crypto_sign_verify_ctx(sig, siglen, m, length, context, 255, pk) == 0);
    assert(crypto_sign_verify_ctx(sig, siglen, m, length, context, 254, pk) == -1);
    assert(crypto_sign_verify_ctx(sig, siglen, m, length, context, 256, pk) == -1);
    assert(crypto_sign_verify_ctx(sig, siglen - 1, m, length, context, 255, pk) == -1);
    uint8_t *other_pk = buffer(CRYPTO_PUBLICKEYBYTES); /* only a well-formed signature reaches it */
    assert(crypto_sign_verify_ctx(sig, siglen, m, length, context, 255, other_pk) == -1);
    release(other_pk);
    for (int change = 0; change < 24; change++) { /* most of them in the hints */
        uint8_t *byte =
            sig + CRYPTO_BYTES - 1 - random() % (change % 4 ? MLDSA_OMEGA + MLDSA_K : CRYPTO_BYTES);
        const uint8_t flip = (uint8_t)(1 + random() % 255);
        *byte ^= flip;
        assert(crypto_sign_verify_ctx(sig, siglen, m, length, context, 255, pk) == -1);
        *byte ^= flip;
    }

    assert(crypto_sign(sm, &siglen, m, length, sk) == 0 && siglen == CRYPTO_BYTES + length);
    assert(crypto_sign_open(sm, &opened, sm, CRYPTO_BYTES - 1, pk) == -1);
    assert(crypto_sign_open(sm, &opened, sm, siglen, pk) == 0 && opened == length &&
           memcmp(sm, m, length) == 0);
    release(pk), release(sk), release(sig), release(m), release(context), release(sm);
}

int main(int argc, char **argv) {
    return run(argc, argv, crypto_sign_keypair_derand);
}
