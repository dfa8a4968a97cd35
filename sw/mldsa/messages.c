/* The interfaces of FIPS 204, section 5. They draw the coins, and turn a message into mu. */
#include <string.h>

#include "common/claim.h"
#include "common/coins.h"
#include "mldsa/api.h"
#include "mldsa/public_hash.h"

#define MOST_CONTEXT_BYTES 255

/* M' is the body alone if `is_formatted`. Otherwise a header with the context comes first. */
typedef struct {
    const uint8_t *body, *context;
    size_t length, context_length;
    bool is_formatted, is_digest;
    mldsa_prehash hash;
} message;

static bool is_valid(const message *m) {
    static const uint8_t digest_bytes[MLDSA_SHAKE_256] = {32, 48, 64, 28, 28, 32, 28, 32, 48, 64, 32, 64};
    const size_t index = (size_t)m->hash - 1;
    return m->context_length <= MOST_CONTEXT_BYTES &&
           (!m->is_digest || (index < sizeof digest_bytes && m->length == digest_bytes[index]));
}

/* mu = H(tr || M'). `mu` may be `tr`. */
static NEVER_INLINE void hash_message(uint8_t *mu, const uint8_t *tr, const message *m) {
    fast_sponge hash;
    fast_sponge_start(&hash, SHAKE256_RATE);
    fast_sponge_absorb(&hash, tr, MLDSA_HASH_BYTES);
    if (!m->is_formatted) {
        const uint8_t header[] = {m->is_digest, (uint8_t)m->context_length};
        fast_sponge_absorb(&hash, header, sizeof header);
        fast_sponge_absorb(&hash, m->context, m->context_length);
    }
    if (m->is_digest) {
        const uint8_t identifier[] = {0x06, 0x09, 0x60, 0x86, 0x48, 0x01, 0x65, 0x03, 0x04, 0x02, m->hash};
        fast_sponge_absorb(&hash, identifier, sizeof identifier);
    }
    absorb_public(&hash, m->body, m->length);
    fast_sponge_finish(&hash, SHAKE_SUFFIX);
    fast_sponge_squeeze(&hash, mu, MLDSA_HASH_BYTES);
}

static int sign(uint8_t *sig, size_t *siglen, const message *m, const uint8_t *sk, const uint8_t *rnd) {
    if (!is_valid(m)) {
        *siglen = 0;
        return -1;
    }
    uint8_t mu[MLDSA_HASH_BYTES] WORD_ALIGNED;
    vx_units *const interrupted = CLAIM_KECCAK();
    hash_message(mu, sk + MLDSA_SK_PUBLIC_HASH, m);
    release_keccak(interrupted);
    return crypto_sign_signature_extmu(sig, siglen, mu, sk, rnd);
}

static int verify(const uint8_t *sig, size_t siglen, const message *m, const uint8_t *pk) {
    if (!is_valid(m)) {
        return -1;
    }
    uint8_t mu[MLDSA_HASH_BYTES] WORD_ALIGNED;
    vx_units *const interrupted = CLAIM_KECCAK();
    hash_public_key(mu, pk);
    hash_message(mu, mu, m);
    release_keccak(interrupted);
    return crypto_sign_verify_extmu(sig, siglen, mu, pk);
}

static int sign_hedged(uint8_t *sig, size_t *siglen, const message *m, const uint8_t *sk) {
    WITH_COINS(MLDSA_SEED_BYTES, sign(sig, siglen, m, sk, coins));
}

#define PURE &(message){.body = m, .length = mlen, .context = ctx, .context_length = ctxlen}
#define FORMATTED &(message){.body = m, .length = mlen, .is_formatted = true}
#define DIGEST &(message){digest, ctx, digestlen, ctxlen, .is_digest = true, .hash = hash}

int crypto_sign_signature_ctx_derand(uint8_t *sig, size_t *siglen, const uint8_t *m, size_t mlen,
                                     const uint8_t *ctx, size_t ctxlen, const uint8_t *sk,
                                     const uint8_t *rnd) {
    return sign(sig, siglen, PURE, sk, rnd);
}

int crypto_sign_verify_ctx(const uint8_t *sig, size_t siglen, const uint8_t *m, size_t mlen,
                           const uint8_t *ctx, size_t ctxlen, const uint8_t *pk) {
    return verify(sig, siglen, PURE, pk);
}

int crypto_sign_signature_internal(uint8_t *sig, size_t *siglen, const uint8_t *m, size_t mlen,
                                   const uint8_t *sk, const uint8_t *rnd) {
    return sign(sig, siglen, FORMATTED, sk, rnd);
}

int crypto_sign_verify_internal(const uint8_t *sig, size_t siglen, const uint8_t *m, size_t mlen,
                                const uint8_t *pk) {
    return verify(sig, siglen, FORMATTED, pk);
}

int crypto_sign_signature_prehash(uint8_t *sig, size_t *siglen, const uint8_t *digest, size_t digestlen,
                                  mldsa_prehash hash, const uint8_t *ctx, size_t ctxlen, const uint8_t *sk,
                                  const uint8_t *rnd) {
    return sign(sig, siglen, DIGEST, sk, rnd);
}

int crypto_sign_verify_prehash(const uint8_t *sig, size_t siglen, const uint8_t *digest, size_t digestlen,
                               mldsa_prehash hash, const uint8_t *ctx, size_t ctxlen, const uint8_t *pk) {
    return verify(sig, siglen, DIGEST, pk);
}

int crypto_sign_keypair(uint8_t *pk, uint8_t *sk) {
    WITH_COINS(CRYPTO_KEYPAIRCOINBYTES, crypto_sign_keypair_derand(pk, sk, coins));
}

int crypto_sign_signature_ctx(uint8_t *sig, size_t *siglen, const uint8_t *m, size_t mlen, const uint8_t *ctx,
                              size_t ctxlen, const uint8_t *sk) {
    size_t length = 0; /* as `siglen` may lie in an input */
    const int status =
        overlap(sig, CRYPTO_BYTES, siglen, sizeof *siglen) ? -1 : sign_hedged(sig, &length, PURE, sk);
    *siglen = length;
    return status;
}

int crypto_sign_signature(uint8_t *sig, size_t *siglen, const uint8_t *m, size_t mlen, const uint8_t *sk) {
    return crypto_sign_signature_ctx(sig, siglen, m, mlen, NULL, 0, sk);
}

int crypto_sign_verify(const uint8_t *sig, size_t siglen, const uint8_t *m, size_t mlen, const uint8_t *pk) {
    return crypto_sign_verify_ctx(sig, siglen, m, mlen, NULL, 0, pk);
}

int crypto_sign(uint8_t *sm, size_t *smlen, const uint8_t *m, size_t mlen, const uint8_t *sk) {
    const size_t length = CRYPTO_BYTES + mlen;
    if (overlap(sm, length, sk, CRYPTO_SECRETKEYBYTES) || overlap(sm, length, smlen, sizeof *smlen)) {
        *smlen = 0;
        return -1;
    }
    memmove(sm + CRYPTO_BYTES, m, mlen);
    const int status = crypto_sign_signature(sm, smlen, sm + CRYPTO_BYTES, mlen, sk);
    *smlen = status == 0 ? length : 0;
    return status;
}

int crypto_sign_open(uint8_t *m, size_t *mlen, const uint8_t *sm, size_t smlen, const uint8_t *pk) {
    const size_t length = smlen - CRYPTO_BYTES;
    if (smlen < CRYPTO_BYTES || (length > 0 && overlap(m, length, mlen, sizeof *mlen)) ||
        crypto_sign_verify(sm, CRYPTO_BYTES, sm + CRYPTO_BYTES, length, pk)) {
        *mlen = 0;
        return -1;
    }
    memmove(m, sm + CRYPTO_BYTES, length);
    *mlen = length;
    return 0;
}
