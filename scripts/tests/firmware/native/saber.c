#include "saber/api.h"
#include "saber/steps.h"

#include "kem.h"

static void check_packing(void) {
    word nibbles[SABER_WORDS(4)], again[SABER_WORDS(4)], packed[SABER_WORDS(SABER_EQ)],
        sum[SABER_WORDS(SABER_EQ)] = {0};
    randombytes((uint8_t *)nibbles, sizeof nibbles);
    saber_encode_secret(packed, nibbles);
    saber_decode_secret(again, packed);
    assert(memcmp(nibbles, again, sizeof nibbles) == 0);

    saber_poly a;
    randombytes((uint8_t *)packed, sizeof packed);
    saber_unpack_13(&a, packed);
    saber_add_packed(sum, &a);
    assert(memcmp(packed, sum, sizeof sum) == 0);
}

/* a (s + x^k) = a s + a x^k, and the last is a with its wrapped coefficients negated. */
static void check_ring(void) {
    saber_poly a, s, before, after;
    for (unsigned i = 0; i < SABER_N; i++) {
        a.coefficients[i] = (int16_t)(random() % 8192 - 4096);
        s.coefficients[i] = (int16_t)(random() % 5 - 2);
    }
    const unsigned k = (unsigned)random() % SABER_N;
    polymul(&before, &a, &s);
    s.coefficients[k]++;
    polymul(&after, &a, &s);
    for (unsigned i = 0; i < SABER_N; i++) {
        const int moved = i >= k ? a.coefficients[i - k] : -a.coefficients[i + SABER_N - k];
        assert((after.coefficients[i] - before.coefficients[i] - moved) % 8192 == 0);
    }
}

static void check_properties(void) {
    check_packing();
    check_ring();
    check_kem(0);
}
