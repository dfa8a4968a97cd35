/* ML-KEM, sections 6 and 7 of FIPS 203. */
#include "common/claim.h"
#include "common/coins.h"
#include "common/secret.h"
#include "mlkem/api.h"
#include "mlkem/key_hash.h"
#include "mlkem/pke.h"

/* After api.h, whose sizes it takes. */
#include "common/overlaps.h"

#define SEED MLKEM_SEED_BYTES

/* The secret key is dk || ek || H(ek) || z. */
#define SK_PUBLIC_KEY MLKEM_VECTOR_BYTES(12)
#define SK_PUBLIC_HASH (SK_PUBLIC_KEY + CRYPTO_PUBLICKEYBYTES)
#define SK_REJECTION (SK_PUBLIC_HASH + SEED)

/* (key, seed) = G(message || H(ek)), over the place of that hash. */
typedef struct {
    word message[SEED / 4];
    uint8_t key[SEED];
    word seed[MLKEM_PADDED_SEED_WORDS];
} transcript;

static void derive_key_and_seed(transcript *t) {
    fast_sha3_512((uint8_t *)t + offsetof(transcript, key), (uint8_t *)t, 2 * SEED);
}

/* Section 7.2, together with absorb_key. */
ALWAYS_INLINE bool absorb_and_check_key(const uint8_t *pk) {
    if (MLKEM_READS_BESIDE_HASH) {
        return IS_ABSORBED_BY_COPY(pk) ? mlkem_absorb_checking_unaligned(pk)
                                       : mlkem_absorb_checking((const word *)pk);
    }
    absorb_key(pk);
    return mlkem_pke_key_is_reduced(pk);
}

/* Section 7.3, after absorb_key. */
static NEVER_INLINE bool key_has_its_hash(const uint8_t *sk) {
    uint8_t hash[SEED] WORD_ALIGNED;
    finish_key_hash(hash, sk + SK_PUBLIC_KEY);
    return secret_difference(hash, sk + SK_PUBLIC_HASH, SEED) == 0;
}

int crypto_kem_check_pk(const uint8_t *pk, size_t length) {
    vx_units *const interrupted = CLAIM_UNITS();
    const bool is_valid = length == CRYPTO_PUBLICKEYBYTES && mlkem_pke_key_is_reduced(pk);
    release_units(interrupted);
    return is_valid ? 0 : -1;
}

int crypto_kem_check_sk(const uint8_t *sk, size_t length) {
    if (length != CRYPTO_SECRETKEYBYTES) {
        return -1;
    }
    vx_units *const interrupted = CLAIM_UNITS();
    absorb_key(sk + SK_PUBLIC_KEY);
    const bool is_valid = key_has_its_hash(sk);
    release_units(interrupted);
    return is_valid ? 0 : -1;
}

static NEVER_INLINE void generate(uint8_t *pk, uint8_t *sk, const uint8_t *coins,
                                  mlkem_public_memory *unwiped) {
    mlkem_pke_keypair(pk, sk, coins, unwiped);
    absorb_and_copy_key(sk + SK_PUBLIC_KEY, pk);
    finish_key_hash(sk + SK_PUBLIC_HASH, pk);
    copy_block(sk + SK_REJECTION, coins + SEED);
}

static NEVER_INLINE int encapsulate(uint8_t *ct, uint8_t *ss, const uint8_t *pk, const uint8_t *coins,
                                    mlkem_public_memory *unwiped) {
    if (!absorb_and_check_key(pk)) {
        if (sizeof *unwiped > 0) { /* no matrix will overwrite what randombytes left there */
            zero_bytes(unwiped, sizeof *unwiped);
        }
        zero_bytes(ct, CRYPTO_CIPHERTEXTBYTES);
        zero_bytes(ss, CRYPTO_BYTES);
        return -1;
    }
    transcript t;
    copy_block(t.message, coins);
    finish_key_hash(t.key, pk);
    derive_key_and_seed(&t);
    mlkem_pke_encrypt(ct, pk, t.message, t.seed, unwiped);
    copy_block(ss, t.key);
    return 0;
}

/* J of section 4.1. It is a function of its own, so that its sponge never lies above the memory. */
static NEVER_INLINE void derive_rejection_key(uint8_t *out, const uint8_t *z, const uint8_t *ct) {
    fast_sponge hash;
    fast_sponge_start(&hash, SHAKE256_RATE);
    fast_sponge_absorb(&hash, z, SEED);
    if (IS_ABSORBED_BY_COPY(ct)) {
        const size_t head = SHAKE256_RATE - SEED, rest = CRYPTO_CIPHERTEXTBYTES - head;
        const size_t tail = rest % SHAKE256_RATE;
        fast_sponge_absorb(&hash, ct, head);
        mlkem_absorb_unaligned(ct + head, rest / SHAKE256_RATE);
        fast_sponge_absorb(&hash, ct + CRYPTO_CIPHERTEXTBYTES - tail, tail);
    } else {
        fast_sponge_absorb(&hash, ct, CRYPTO_CIPHERTEXTBYTES);
    }
    fast_sponge_finish(&hash, SHAKE_SUFFIX);
    fast_sponge_squeeze(&hash, out, SEED);
}

static NEVER_INLINE int decapsulate(uint8_t *ss, const uint8_t *ct, const uint8_t *sk,
                                    mlkem_public_memory *unwiped) {
    transcript t;
    begin_key_blocks(sk + SK_PUBLIC_KEY);
    mlkem_pke_decrypt(t.message, ct, sk);
    if (!key_has_its_hash(sk)) {
        zero_bytes(ss, CRYPTO_BYTES);
        return -1;
    }
    copy_block(t.key, sk + SK_PUBLIC_HASH);
    derive_key_and_seed(&t);
    const uint32_t difference =
        mlkem_pke_encryption_difference(ct, sk + SK_PUBLIC_KEY, t.message, t.seed, unwiped);

    uint8_t *const rejection_key = (uint8_t *)t.seed;
    derive_rejection_key(rejection_key, sk + SK_REJECTION, ct);
    secret_copy_block_if((word *)t.key, rejection_key, difference);
    copy_block(ss, t.key);
    return 0;
}

int crypto_kem_keypair_derand(uint8_t *pk, uint8_t *sk, const uint8_t *coins) {
    if (keypair_buffers_overlap(pk, sk, coins)) {
        return -1;
    }
    vx_units *const interrupted = CLAIM_UNITS();
    mlkem_public_memory unwiped;
    generate(pk, sk, coins, unless_empty(&unwiped));
    wipe_traces(STACK_BELOW(crypto_kem_keypair_derand));
    release_units(interrupted);
    return 0;
}

int crypto_kem_enc_derand(uint8_t *ct, uint8_t *ss, const uint8_t *pk, const uint8_t *coins) {
    if (encapsulation_buffers_overlap(ct, ss, pk)) {
        return -1;
    }
    vx_units *const interrupted = CLAIM_UNITS();
    mlkem_public_memory unwiped;
    const int status = encapsulate(ct, ss, pk, coins, unless_empty(&unwiped));
    wipe_traces(STACK_BELOW(crypto_kem_enc_derand));
    release_units(interrupted);
    return status;
}

int crypto_kem_dec(uint8_t *ss, const uint8_t *ct, const uint8_t *sk) {
    vx_units *const interrupted = CLAIM_UNITS();
    mlkem_public_memory unwiped;
    const int status = decapsulate(ss, ct, sk, unless_empty(&unwiped));
    wipe_traces(STACK_BELOW(crypto_kem_dec));
    release_units(interrupted);
    return status;
}

int crypto_kem_keypair(uint8_t *pk, uint8_t *sk) {
    WITH_COINS(CRYPTO_KEYPAIRCOINBYTES, crypto_kem_keypair_derand(pk, sk, coins));
}

int crypto_kem_enc(uint8_t *ct, uint8_t *ss, const uint8_t *pk) {
    WITH_COINS(CRYPTO_ENCCOINBYTES, crypto_kem_enc_derand(ct, ss, pk, coins));
}
