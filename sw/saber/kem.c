/* Saber.KEM: the Fujisaki-Okamoto transform, with implicit rejection, of the scheme in pke.c. */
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

/* Each hash reads two neighbouring fields and may write over one of them. */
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

/* (key, seed) = G(message || H(pk)) */
static void derive_key_and_seed(transcript *t) {
    uint8_t *bytes = (uint8_t *)t;
    fast_sha3_512(bytes + offsetof(transcript, key), bytes, 2 * SEED);
}

/* ss = H(key || H(ct)) */
static void derive_shared_secret(uint8_t *ss, const transcript *t) {
    fast_sha3_256(ss, (const uint8_t *)t + offsetof(transcript, key), 2 * SEED);
}

static NEVER_INLINE void generate(uint8_t *pk, uint8_t *sk, const uint8_t *coins) {
    fast_shake128(pk + SABER_ROUNDED_BYTES, SEED, coins, SEED);
    saber_pke_keypair(pk, sk, coins + SEED);
    copy_bytes(sk + SK_PUBLIC_KEY, pk, CRYPTO_PUBLICKEYBYTES);
    fast_sha3_256(sk + SK_PUBLIC_HASH, pk, CRYPTO_PUBLICKEYBYTES);
    copy_bytes(sk + SK_REJECTION, coins + 2 * SEED, SEED);
}

static NEVER_INLINE void encapsulate(uint8_t *ct, uint8_t *ss, const uint8_t *pk, const uint8_t *coins) {
    transcript t;
    fast_sha3_256((uint8_t *)t.message, coins, SEED);
    fast_sha3_256(t.public_hash, pk, CRYPTO_PUBLICKEYBYTES);
    derive_key_and_seed(&t);
    saber_pke_encrypt(ct, NULL, t.message, t.seed, pk);
    fast_sha3_256(t.ciphertext_hash, ct, CRYPTO_CIPHERTEXTBYTES);
    derive_shared_secret(ss, &t);
}

static NEVER_INLINE void decapsulate(uint8_t *ss, const uint8_t *ct, const uint8_t *sk) {
    transcript t;
    uint8_t ciphertext_hash[SEED] WORD_ALIGNED; /* until the seed is spent */
    saber_pke_decrypt(t.message, ciphertext_hash, ct, sk);
    copy_bytes(t.public_hash, sk + SK_PUBLIC_HASH, SEED);
    derive_key_and_seed(&t);
    const uint32_t difference = saber_pke_encrypt(NULL, ct, t.message, t.seed, sk + SK_PUBLIC_KEY);
    secret_copy_if(t.key, sk + SK_REJECTION, SEED, difference);
    copy_bytes(t.ciphertext_hash, ciphertext_hash, SEED);
    derive_shared_secret(ss, &t);
}

int crypto_kem_keypair_derand(uint8_t *pk, uint8_t *sk, const uint8_t *coins) {
    if (keypair_buffers_overlap(pk, sk, coins)) {
        return -1;
    }
    vx_units *const interrupted = CLAIM_UNITS();
    generate(pk, sk, coins);
    wipe_traces(STACK_BELOW(crypto_kem_keypair_derand));
    release_units(interrupted);
    return 0;
}

int crypto_kem_enc_derand(uint8_t *ct, uint8_t *ss, const uint8_t *pk, const uint8_t *coins) {
    if (encapsulation_buffers_overlap(ct, ss, pk)) {
        return -1;
    }
    vx_units *const interrupted = CLAIM_UNITS();
    encapsulate(ct, ss, pk, coins);
    wipe_traces(STACK_BELOW(crypto_kem_enc_derand));
    release_units(interrupted);
    return 0;
}

int crypto_kem_dec(uint8_t *ss, const uint8_t *ct, const uint8_t *sk) {
    vx_units *const interrupted = CLAIM_UNITS();
    decapsulate(ss, ct, sk);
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
