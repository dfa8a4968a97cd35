/* Keccak-f[1600] in plain C, step by step as in FIPS 202, section 3.2. Lane (x, y) is at x + 5 y. */
#include "hash/constants.h"

void keccak_f1600(keccak_state *state) {
    lane *a = (lane *)state->words;
    ROLLED for (unsigned round = 0; round < KECCAK_ROUNDS; round++) {
        uint64_t parity[5], moved[KECCAK_LANES];
        UNROLLED for (unsigned x = 0; x < 5; x++) {
            parity[x] = a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20];
        }
        UNROLLED for (unsigned i = 0; i < KECCAK_LANES; i++) { /* theta, rho and pi */
            const unsigned x = i % 5, y = i / 5;
            const uint64_t effect = parity[(x + 4) % 5] ^ rotate_left(parity[(x + 1) % 5], 1);
            moved[y + 5 * ((2 * x + 3 * y) % 5)] = rotate_left(a[i] ^ effect, rho_offsets[i]);
        }
        UNROLLED for (unsigned i = 0; i < KECCAK_LANES; i++) { /* chi */
            const unsigned row = i - i % 5;
            a[i] = moved[i] ^ (~moved[row + (i + 1) % 5] & moved[row + (i + 2) % 5]);
        }
        a[0] ^= round_constants[round];
    }
}
