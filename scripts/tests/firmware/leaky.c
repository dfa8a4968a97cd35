/* Ways to leak a secret, and ways not to. */
#include <stdint.h>
#include <string.h>
#include <valgrind/memcheck.h>

#include "crypto_declassify.h"

static const volatile uint8_t table[256] __attribute__((aligned(4))) = {1};
static volatile uint8_t flags[4] __attribute__((aligned(4)));

int equal_or_stop(const uint8_t *secret, const uint8_t *guess) {
    for (unsigned i = 0; i < 16; i++) {
        if (secret[i] != guess[i]) {
            return 0;
        }
    }
    return 1;
}

int look_up(const uint8_t *secret) {
    return table[secret[0]];
}

/* These two stay within one word. */
int look_up_in_a_word(const uint8_t *secret) {
    return table[secret[0] >> 3 & 1];
}

void store_in_a_word(const uint8_t *secret) {
    flags[secret[0] >> 3 & 1] = 1;
}

/* The quotient is zero for every secret, so only the operands show the leak. */
unsigned divide_secret(const uint8_t *secret, const uint8_t *guess) {
    return secret[0] / (guess[0] + 201u);
}

int divide_by_secret(const int8_t *secret, const int8_t *guess) {
    return guess[0] / (secret[0] + 1);
}

int signed_remainder(const int8_t *secret, const int8_t *guess) {
    return secret[0] % (guess[0] + 101);
}

unsigned unsigned_remainder(const uint8_t *secret, const uint8_t *guess) {
    return guess[0] % (secret[0] + 1u);
}

/* Its branch is in another function, and comes late. */
int leak_late(const uint8_t *secret, const uint8_t *guess) {
    for (unsigned i = 0; i < 10000; i++) {
        flags[0] = 0;
    }
    return equal_or_stop(secret, guess);
}

void hang_on_secret(const volatile uint8_t *secret) {
    while (secret[0]) {
    }
}

unsigned divide_public(const uint8_t *secret, const uint8_t *guess) {
    return secret[0] + 1000u / (guess[0] + 7u);
}

int equal(const uint8_t *secret, const uint8_t *guess) {
    unsigned difference = 0;
    for (unsigned i = 0; i < 16; i++) {
        difference |= secret[i] ^ guess[i];
    }
    return difference == 0;
}

/* Each of the rest stores a flag if its condition holds, which takes a branch. */
#define BRANCH_ON(condition)                                                                                 \
    if (condition) {                                                                                         \
        flags[0] = 1;                                                                                        \
    }

static uint32_t hidden(uint32_t value) {
    __asm__ volatile("" : "+r"(value));
    return value;
}

void zero_byte(const uint8_t *secret) {
    BRANCH_ON(secret[7] == 0);
}

void call_by_secret(const uint8_t *secret) {
    ((void (*)(const uint8_t *))((uintptr_t)zero_byte + (hidden(secret[0]) >> 7 << 2)))(
        (const uint8_t *)table);
}

void through_a_csr(const uint8_t *secret) {
    uint32_t back;
    __asm__ volatile("csrw mscratch, %1\ncsrr %0, mscratch" : "=r"(back) : "r"(secret[0]));
    BRANCH_ON(back);
}

void steer_interrupts(const uint8_t *secret) {
    __asm__ volatile("csrw mie, %0" : : "r"(secret[0] & 0x80));
}

void in_the_library(const uint8_t *secret, const uint8_t *guess) {
    flags[0] = (uint8_t)memcmp(secret, guess, hidden(16));
}

void public_bits_beside_secret_ones(const uint8_t *secret, const uint8_t *guess) {
    const uint32_t both = hidden(hidden(secret[0] << 3) | (guess[0] & 7));
    BRANCH_ON(both & 7);
    BRANCH_ON(hidden(both + 8) >> 13);
    BRANCH_ON(hidden(both | ~7u) == ~0u);
    BRANCH_ON(both > 5000);
}

void declassified(const uint8_t *secret) {
    uint8_t copy[2] = {secret[0], secret[1]};
    crypto_declassify(copy, 1);
    VALGRIND_MAKE_MEM_DEFINED(copy + 1, 1);
    BRANCH_ON(copy[0] == copy[1]);
    VALGRIND_CHECK_MEM_IS_DEFINED(copy, sizeof copy);
}

void past_the_mark(const uint8_t *secret) {
    uint8_t copy[2] = {secret[0], secret[1]};
    crypto_declassify(copy, 1);
    BRANCH_ON(copy[1]);
}

void made_secret(const uint8_t *secret, const uint8_t *guess) {
    uint8_t copy = guess[0];
    (void)secret;
    VALGRIND_MAKE_MEM_UNDEFINED(&copy, 1);
    VALGRIND_CHECK_VALUE_IS_DEFINED(copy);
}

void branch_on_a_copy(const uint8_t *secret) {
    volatile uint8_t copy[16];
    for (unsigned i = 0; i < 16; i++) {
        copy[i] = secret[i];
    }
    BRANCH_ON(copy[0] + copy[15] == 9);
}

/* As SUPERCOP has it. The parentheses keep our macro out. */
__attribute__((noipa)) void(crypto_declassify)(void *object, unsigned long long length) {
    (void)object, (void)length;
}

void declassified_by_a_function(const uint8_t *secret) {
    uint8_t copy = secret[0];
    (crypto_declassify)(&copy, 1);
    BRANCH_ON(copy);
}

/* The bytes that complete the run are public already. */
void branch_on_a_mixed_copy(const uint8_t *secret) {
    volatile uint8_t copy[16];
    for (unsigned i = 0; i < 16; i++) {
        copy[i] = i < 4 ? secret[i] : (uint8_t)(i + 1);
    }
    BRANCH_ON(copy[0] == 9);
}
