/* Runs one instruction on two states that differ only in secret bits, for test_flows.py. */
#include <stddef.h>
#include <stdint.h>

#include "compat/crypto_declassify.h"

#define MOST_WORDS 512

typedef struct {
    void (*run)(uint32_t *state); /* loads the state, runs the instruction, and stores the state */
    uint32_t words, rounds;
} probe;

extern const probe probes[];

static uint32_t random_word(uint32_t *x) {
    *x ^= *x << 13;
    *x ^= *x >> 17;
    return *x ^= *x << 5;
}

/* `ones` is all ones, and secret. Branches on each bit that differs afterwards, and returns their number. */
uint32_t branch_on_differences(const uint32_t *ones, const uint8_t *chosen, size_t count) {
    static _Alignas(16) uint32_t plain[MOST_WORDS], flipped[MOST_WORDS];
    uint32_t seed = 1, differing = 0;
    for (const probe *each = probes; each != probes + count; each++) {
        for (uint32_t round = 0; chosen[each - probes] && round < each->rounds; round++) {
            /* A few secret bits, as many would hide a missing flow. Every other round has some in rs1 to rs3.
             */
            for (uint32_t i = 0; i < each->words; i++) {
                plain[i] = flipped[i] = random_word(&seed);
            }
            for (uint32_t n = 0; n < 2; n++) {
                const uint32_t r = random_word(&seed), words = n == 0 && round % 2 ? 3 : each->words;
                flipped[(r >> 5) % words] ^= *ones & 1u << r % 32;
            }
            each->run(plain);
            each->run(flipped);
            for (uint32_t i = 0; i < each->words; i++) {
                uint32_t difference = plain[i] ^ flipped[i];
                crypto_declassify(&difference, sizeof difference);
                for (; difference; difference &= difference - 1, differing++) {
                    __asm__ volatile("beqz %0, 1f\n1:" : : "r"(flipped[i] & difference & -difference));
                }
            }
        }
    }
    return differing;
}
