/*
 * The one-call functions of compat/fips202.h. Like PQClean's they erase no stack, so that a folder's cycles
 * hold no work that its authors did not ask for.
 */
#include "common/claim.h"
#include "hash/fast.h"

void vx_shake128(uint8_t *out, size_t out_length, const uint8_t *in, size_t length) {
    vx_units *const interrupted = CLAIM_KECCAK();
    fast_shake128(out, out_length, in, length);
    release_keccak(interrupted);
}

void vx_shake256(uint8_t *out, size_t out_length, const uint8_t *in, size_t length) {
    vx_units *const interrupted = CLAIM_KECCAK();
    fast_shake256(out, out_length, in, length);
    release_keccak(interrupted);
}

void vx_sha3_256(uint8_t *out, const uint8_t *in, size_t length) {
    vx_units *const interrupted = CLAIM_KECCAK();
    fast_sha3_256(out, in, length);
    release_keccak(interrupted);
}

void vx_sha3_512(uint8_t *out, const uint8_t *in, size_t length) {
    vx_units *const interrupted = CLAIM_KECCAK();
    fast_sha3_512(out, in, length);
    release_keccak(interrupted);
}
