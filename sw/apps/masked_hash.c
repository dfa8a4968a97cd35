/* One masked hash by itself, for scripts/gadget_power.py. */
#include "masking/hash.h"
#include "masking/kem.h"

typedef struct {
    word words[MASK_BLOCK_WORDS];
} block;

void masked_hash(block digest[MASK_SHARES], block secret[MASK_SHARES], const uint8_t *coins) {
    static uint8_t no_key[CRYPTO_MASKED_SECRETKEYBYTES];
    struct {
        masking masking;
        mask_zeros above;
    } w;
    mask_start(&w.masking, coins, &w.above, &w.above, no_key);
    mask_hash(&w.masking, SHA3_256_RATE, SHA3_SUFFIX, SHARES_IN(digest, words), MASK_BLOCK_BYTES,
              SHARES_IN(secret, words), NULL, 0);
}
