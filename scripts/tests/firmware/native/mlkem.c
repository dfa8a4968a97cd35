#include "mlkem/api.h"
#include "mlkem/poly.h"
#include "mlkem/reduce.h"

#include "kem.h"

static void check_packing(void) {
    word packed[MLKEM_BYTES(12) / 4], again[MLKEM_BYTES(12) / 4];
    mlkem_poly f, g;
    randombytes((uint8_t *)&f, sizeof f);
    mlkem_encode(packed, &f);
    mlkem_decode(&g, packed);
    for (unsigned i = 0; i < MLKEM_N; i++) {
        assert(g.coefficients[i] < MLKEM_Q && (f.coefficients[i] - g.coefficients[i]) % MLKEM_Q == 0);
    }
    mlkem_decompress_u(&f, packed);
    mlkem_compress_u(again, &f);
    assert(memcmp(packed, again, MLKEM_BYTES(MLKEM_DU)) == 0);
}

static void check_that_the_inverse_undoes_the_transform(void) {
    mlkem_poly f;
    for (unsigned i = 0; i < MLKEM_N; i++) {
        f.coefficients[i] = (int16_t)(random() % MLKEM_Q);
    }
    mlkem_poly g = f;
    mlkem_ntt(&g);
    for (unsigned i = 0; i < MLKEM_N; i++) {
        g.coefficients[i] %= MLKEM_Q;
    }
    mlkem_intt(&g);
    for (unsigned i = 0; i < MLKEM_N; i++) {
        assert((f.coefficients[i] - g.coefficients[i]) % MLKEM_Q == 0);
    }
}

/* The key check covers only the public part, so any bytes pass as the secret. They count modulo q. */
static void check_an_unreduced_secret(void) {
    uint8_t pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES], ct[CRYPTO_CIPHERTEXTBYTES];
    uint8_t sent[CRYPTO_BYTES], received[CRYPTO_BYTES];
    assert(crypto_kem_keypair(pk, sk) == 0 && crypto_kem_enc(ct, sent, pk) == 0);
    for (uint8_t *pair = sk; pair != sk + MLKEM_K * MLKEM_BYTES(12); pair += 3) {
        const unsigned raised = (pair[0] | (pair[1] & 15u) << 8) + MLKEM_Q;
        if (raised < 4096) {
            pair[0] = (uint8_t)raised;
            pair[1] = (uint8_t)((pair[1] & 0xF0u) | raised >> 8);
        }
    }
    assert(crypto_kem_dec(received, ct, sk) == 0 && memcmp(sent, received, CRYPTO_BYTES) == 0);
    randombytes(sk, MLKEM_K * MLKEM_BYTES(12));
    assert(crypto_kem_dec(received, ct, sk) == 0 && memcmp(sent, received, CRYPTO_BYTES) != 0);
}

/* Those that poly.h, arithmetic.c and reduce.h state. The sanitizer finds a sum that overflows. */
static void check_bounds(void) {
    mlkem_poly f, a[MLKEM_K];
    FILL(f, (int16_t)within(MLKEM_Q));
    mlkem_ntt(&f);
    ASSERT_WITHIN(f, 9 * MLKEM_Q);
    FILL(f, (int16_t)within(3));
    mlkem_ntt(&f);
    ASSERT_WITHIN(f, 78 * MLKEM_Q / 10);
    FILL(f, (int16_t)within(2 * MLKEM_Q));
    mlkem_intt(&f);
    ASSERT_WITHIN(f, 2 * MLKEM_Q);

    mlkem_prepared b[MLKEM_K];
    for (unsigned j = 0; j < MLKEM_K; j++) {
        FILL(a[j], (int16_t)abs(within(4095)));
        FILL(f, (int16_t)within(INT16_MAX));
        mlkem_prepare(&b[j], &f);
    }
    mlkem_dot(&f, a, b);
    ASSERT_WITHIN(f, 2 * MLKEM_Q);

    word packed[MLKEM_BYTES(12) / 4];
    randombytes((uint8_t *)packed, sizeof packed);
    FILL(f, (int16_t)within(2 * MLKEM_Q));
    mlkem_multiply_add(&f, &a[0], packed);
    ASSERT_WITHIN(f, 2 * MLKEM_Q);
    mlkem_decompress_u(&f, packed);
    mlkem_decompress_v(&a[0], packed);
    for (unsigned i = 0; i < MLKEM_N; i++) {
        assert((uint16_t)f.coefficients[i] < MLKEM_Q && (uint16_t)a[0].coefficients[i] < MLKEM_Q);
    }

    const int32_t x = within(1 << 30), widening = (int32_t)(MLKEM_Q * llabs(x) >> 33);
    assert(mlkem_reduce(x) >= -widening && mlkem_reduce(x) <= MLKEM_Q + widening);
    const int16_t y = (int16_t)within(INT16_MAX);
    assert(4 * llabs((long long)mlkem_fraction(y) * MLKEM_Q - y * (1ll << 26)) <= 5 * MLKEM_Q);
}

static void check_properties(void) {
    for (int round = 0; round < 100; round++) {
        check_bounds();
    }
    check_packing();
    check_that_the_inverse_undoes_the_transform();
    check_an_unreduced_secret();
    check_kem(-1);
    assert(crypto_kem_check_pk(NULL, 0) == -1 && crypto_kem_check_sk(NULL, 0) == -1);
}
