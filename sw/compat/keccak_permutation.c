/* The permutation under compat/fips202.h. `--keccak ours` also calls it in the place of a folder's own. */
#include "common/claim.h"
#include "hash/fast.h"

void vx_keccak_permute(word lanes[2 * KECCAK_LANES]) {
    vx_units *const interrupted = CLAIM_KECCAK();
    fast_keccak(lanes);
    release_keccak(interrupted);
}
