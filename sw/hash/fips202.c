/* Each function is that of hash/fast.h, made safe to call from anywhere. */
#include "hash/fips202.h"

#include "common/claim.h"

#define SAFELY(function, statements)                                                                         \
    vx_units *const interrupted = CLAIM_KECCAK();                                                            \
    statements;                                                                                              \
    release_keccak(interrupted);                                                                             \
    vx_wipe_stack(STACK_BELOW(function))

void sponge_start(sponge *hash, size_t rate) {
    wipe(hash, sizeof *hash);
    hash->fast.rate = rate;
}

void sponge_absorb(sponge *hash, const uint8_t *in, size_t length) {
    SAFELY(sponge_absorb, fast_sponge_absorb(resume_sponge(hash), in, length); park_sponge(hash));
}

void sponge_finish(sponge *hash, uint8_t suffix) {
    SAFELY(sponge_finish, fast_sponge_finish(resume_sponge(hash), suffix); park_sponge(hash));
}

void sponge_squeeze(sponge *hash, uint8_t *out, size_t length) {
    SAFELY(sponge_squeeze, fast_sponge_squeeze(resume_sponge(hash), out, length); park_sponge(hash));
}

void shake128_start(sponge *hash, const uint8_t *in, size_t length) {
    SAFELY(shake128_start, fast_shake128_start(&hash->fast, in, length); park_sponge(hash));
}

void shake256_start(sponge *hash, const uint8_t *in, size_t length) {
    SAFELY(shake256_start, fast_shake256_start(&hash->fast, in, length); park_sponge(hash));
}

void shake128(uint8_t *out, size_t out_length, const uint8_t *in, size_t length) {
    SAFELY(shake128, fast_shake128(out, out_length, in, length));
}

void shake256(uint8_t *out, size_t out_length, const uint8_t *in, size_t length) {
    SAFELY(shake256, fast_shake256(out, out_length, in, length));
}

void sha3_256(uint8_t out[32], const uint8_t *in, size_t length) {
    SAFELY(sha3_256, fast_sha3_256(out, in, length));
}

void sha3_512(uint8_t out[64], const uint8_t *in, size_t length) {
    SAFELY(sha3_512, fast_sha3_512(out, in, length));
}

void keccak(word lanes[2 * KECCAK_LANES]) {
    SAFELY(keccak, fast_keccak(lanes));
}
