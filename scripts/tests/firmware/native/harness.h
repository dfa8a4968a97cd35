/* Seeded bytes and guarded buffers. A program takes a seed, and turns the coins on stdin into a public key.
 */
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 12
#define GUARD 0xA7

int randombytes(uint8_t *out, size_t length) {
    for (size_t i = 0; i < length; i++) {
        out[i] = (uint8_t)random();
    }
    return 0;
}

/* Random bytes at any alignment. The sanitizer guards the end, and `release` checks the start. */
static uint8_t *buffer(size_t length) {
    const size_t lead = 1 + (size_t)random() % 4;
    uint8_t *block = malloc(lead + length);
    memset(block, GUARD, lead);
    randombytes(block + lead, length);
    return block + lead;
}

static void release(uint8_t *bytes) {
    uint8_t *block = (uint8_t *)((uintptr_t)(bytes - 1) & ~(uintptr_t)7);
    for (const uint8_t *guard = block; guard != bytes; guard++) {
        assert(*guard == GUARD);
    }
    free(block);
}

/* Half of all values lie at an end of the range, where a bound is most likely to fail. */
static inline int32_t within(int32_t bound) {
    return random() % 2 ? (random() % 2 ? bound : -bound) : (int32_t)(random() % (2ll * bound + 1) - bound);
}

/* Random coefficients, or else all the same, since that makes the largest sums. */
#define FILL(poly, value)                                                                                    \
    for (unsigned i = 0, is_even = random() % 2; i < 256; i++) {                                             \
        (poly).coefficients[i] = is_even && i > 0 ? (poly).coefficients[0] : (value);                        \
    }

#define ASSERT_WITHIN(poly, bound)                                                                           \
    for (unsigned i = 0; i < 256; i++) {                                                                     \
        assert(llabs((poly).coefficients[i]) <= (bound));                                                    \
    }

static void check_properties(void);

static int run(int argc, char **argv, int (*keypair)(uint8_t *, uint8_t *, const uint8_t *)) {
    assert(argc == 2);
    srandom((unsigned)atoi(argv[1]));
    for (int round = 0; round < ROUNDS; round++) {
        check_properties();
    }
    static uint8_t coins[CRYPTO_KEYPAIRCOINBYTES], pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES];
    assert(fread(coins, sizeof coins, 1, stdin) == 1 && keypair(pk, sk, coins) == 0);
    return fwrite(pk, sizeof pk, 1, stdout) != 1;
}
