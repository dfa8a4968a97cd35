/* Saber.KEM: the Fujisaki-Okamoto transform, with implicit rejection, of the scheme in pke.h. */
#include "common/claim.h"
#include "common/coins.h"
#include "common/secret.h"
#include "hash/fast.h"
#include "saber/api.h"
#include "saber/pke.h"

/* After api.h, whose sizes it takes. */
#include "common/overlaps.h"

#define SEED SABER_SEED_BYTES

/* The secret key is s || pk || H(pk) || z. */
#define SK_PUBLIC_KEY SABER_PKE_SECRET_BYTES
#define SK_PUBLIC_HASH (SK_PUBLIC_KEY + CRYPTO_PUBLICKEYBYTES)
#define SK_REJECTION (SK_PUBLIC_HASH + SEED)

/* G writes the last two. Each holds a hash before or after its own value is needed. */
typedef struct {
    word message[SEED / 4];
    union {
        uint8_t public_hash[SEED];
        uint8_t key[SEED];
    };
    union {
        uint8_t seed[SEED];
        uint8_t ciphertext_hash[SEED];
    };
} transcript;

ALWAYS_INLINE void absorb_pair(fast_sponge *hash, size_t rate, const void *first, const void *second) {
    fast_sponge_start(hash, rate);
    fast_sponge_absorb(hash, first, SEED);
    fast_sponge_absorb(hash, second, SEED);
    fast_sponge_finish(hash, SHA3_SUFFIX);
}

/* (key, seed) = G(message || H(pk)) */
WITH_SPONGE void derive_key_and_seed(transcript *t, const uint8_t *public_hash) {
    fast_sponge hash;
    absorb_pair(&hash, SHA3_512_RATE, t->message, public_hash);
    fast_sponge_squeeze(&hash, (uint8_t *)t + offsetof(transcript, key), 2 * SEED);
}

/* ss = H(key || H(ct)). The memory is wiped during the permutation. */
WITH_SPONGE void derive_shared_secret(uint8_t *ss, const uint8_t *key, const uint8_t *ciphertext_hash,
                                      encryption_memory *kept, bool has_compared) {
    fast_sponge hash;
    absorb_pair(&hash, SHA3_256_RATE, key, ciphertext_hash);
    wipe_encryption_memory(kept, has_compared);
    fast_sponge_squeeze(&hash, ss, SEED);
}

/* The Keccak unit permutes a block of H(pk) during the copy, and another during the wipe. */
static NEVER_INLINE void generate(uint8_t *pk, uint8_t *sk, const uint8_t *coins, keypair_memory *kept) {
    const size_t early = EARLY_KEY_BYTES;
    fast_shake128(pk + SABER_ROUNDED_BYTES, SEED, coins, SEED);
    saber_pke_keypair(pk, sk, coins + SEED, kept);
    copy_whole_blocks(sk + SK_PUBLIC_KEY + early, pk + early, CRYPTO_PUBLICKEYBYTES - early);
    pad_digest(pk, CRYPTO_PUBLICKEYBYTES, ROUNDED_BLOCKS);
    wipe_keypair_memory(kept);
    read_digest(sk + SK_PUBLIC_HASH, pk, CRYPTO_PUBLICKEYBYTES);
    copy_whole_blocks(sk + SK_REJECTION, coins + 2 * SEED, SEED);
}

static NEVER_INLINE void encapsulate(uint8_t *ct, uint8_t *ss, const uint8_t *pk, const uint8_t *coins,
                                     encryption_memory *kept) {
    transcript t;
    fast_sha3_256((uint8_t *)t.message, coins, SEED);
    hash_and_prepare(kept, t.public_hash, pk);
    derive_key_and_seed(&t, t.public_hash);
    saber_pke_encrypt(ct, NULL, t.message, t.seed, pk, kept);
    finish_digest(t.ciphertext_hash, ct, CRYPTO_CIPHERTEXTBYTES, ROUNDED_BLOCKS);
    derive_shared_secret(ss, t.key, t.ciphertext_hash, kept, false);
}

static NEVER_INLINE void decapsulate(uint8_t *ss, const uint8_t *ct, const uint8_t *sk,
                                     encryption_memory *kept) {
    transcript t;
    uint8_t ciphertext_hash[SEED] WORD_ALIGNED; /* as the seed comes after it */
    saber_pke_decrypt(t.message, ciphertext_hash, ct, sk, kept);
    derive_key_and_seed(&t, sk + SK_PUBLIC_HASH);
    const uint32_t difference = saber_pke_encrypt(NULL, ct, t.message, t.seed, sk + SK_PUBLIC_KEY, kept);
    secret_copy_block_if((word *)t.key, sk + SK_REJECTION, difference);
    derive_shared_secret(ss, t.key, ciphertext_hash, kept, true);
}

int crypto_kem_keypair_derand(uint8_t *pk, uint8_t *sk, const uint8_t *coins) {
    if (keypair_buffers_overlap(pk, sk, coins)) {
        return -1;
    }
    vx_units *const interrupted = CLAIM_UNITS();
    keypair_memory kept[KEEPS_MEMORY];
    generate(pk, sk, coins, kept);
    wipe_traces(STACK_BELOW(crypto_kem_keypair_derand));
    release_units(interrupted);
    return 0;
}

int crypto_kem_enc_derand(uint8_t *ct, uint8_t *ss, const uint8_t *pk, const uint8_t *coins) {
    if (encapsulation_buffers_overlap(ct, ss, pk)) {
        return -1;
    }
    vx_units *const interrupted = CLAIM_UNITS();
    encryption_memory kept[KEEPS_MEMORY];
    encapsulate(ct, ss, pk, coins, kept);
    wipe_traces(STACK_BELOW(crypto_kem_enc_derand));
    release_units(interrupted);
    return 0;
}

int crypto_kem_dec(uint8_t *ss, const uint8_t *ct, const uint8_t *sk) {
    vx_units *const interrupted = CLAIM_UNITS();
    encryption_memory kept[KEEPS_MEMORY];
    decapsulate(ss, ct, sk, kept);
    wipe_traces(STACK_BELOW(crypto_kem_dec));
    release_units(interrupted);
    return 0;
}

int crypto_kem_keypair(uint8_t *pk, uint8_t *sk) {
    uint8_t coins[CRYPTO_KEYPAIRCOINBYTES] WORD_ALIGNED;
    int status = 0;
    /* Three requests, not one: NIST's generator gives other bytes for a single longer one. */
    for (unsigned i = 0; i < sizeof coins && status == 0; i += SEED) {
        status = draw_coins(coins + i, SEED);
    }
    if (status == 0) {
        status = crypto_kem_keypair_derand(pk, sk, coins);
    }
    wipe(coins, sizeof coins);
    return status;
}

int crypto_kem_enc(uint8_t *ct, uint8_t *ss, const uint8_t *pk) {
    WITH_COINS(CRYPTO_ENCCOINBYTES, crypto_kem_enc_derand(ct, ss, pk, coins));
}
