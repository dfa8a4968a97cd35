/* ML-DSA's challenge from blocks that the host chooses, in place of those of SHAKE256. */
#include "mldsa/sample.h"

static const word *tape;

void keccak_f1600(keccak_state *state) {
    for (unsigned i = 0; i < SHAKE256_RATE / 4; i++) {
        state->words[i] = *tape++ ^ state->words[SHAKE256_RATE / 4]; /* which must stay 0 */
    }
}

int32_t taped_challenge(word *bytes, const word *blocks) {
    tape = blocks;
    return mldsa_sample_challenge(bytes, (const uint8_t *)blocks);
}
