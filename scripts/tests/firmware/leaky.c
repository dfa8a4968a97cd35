/* Two ways to leak a secret, and one not to. */
#include <stdint.h>

static const volatile uint8_t table[256] = {1};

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

int equal(const uint8_t *secret, const uint8_t *guess) {
    unsigned difference = 0;
    for (unsigned i = 0; i < 16; i++) {
        difference |= secret[i] ^ guess[i];
    }
    return difference == 0;
}
