/*
 * ML-DSA.Sign_internal, algorithm 7, given mu. It tests the low part of w minus c s2, which is
 * equivalent to the standard's test and spares a decomposition.
 */
#include "common/secret.h"
#include "mldsa/api.h"
#include "mldsa/sample.h"

typedef struct {
    mldsa_scratch scratch;
    mldsa_row matrix[MLDSA_K];
    mldsa_poly s[MLDSA_L + MLDSA_K], t0[MLDSA_K]; /* transforms */
    mldsa_poly y[MLDSA_L], y_transform[MLDSA_L], w[MLDSA_K], c, product;
    mldsa_commitment commitment;
    word hints[MLDSA_K][MLDSA_WORDS(1)];
    uint8_t mask_seed[MLDSA_HASH_BYTES], challenge[MLDSA_CHALLENGE_BYTES];
} sign_memory;

static bool is_rejected(uint32_t verdict) {
    declassify(&verdict, sizeof verdict, "which bound rejects an attempt");
    return verdict != 0;
}

static void expand_key(sign_memory *m, const uint8_t *sk) {
    const size_t small_bytes = MLDSA_BYTES(MLDSA_ETA_BITS), t0_bytes = MLDSA_BYTES(MLDSA_D);
    for (unsigned i = 0; i < MLDSA_L + MLDSA_K; i++) {
        mldsa_unpack_small(&m->s[i],
                           aligned_input(sk + MLDSA_SK_S + i * small_bytes, m->scratch.bytes, small_bytes));
        mldsa_ntt(&m->s[i]);
    }
    for (unsigned i = 0; i < MLDSA_K; i++) {
        mldsa_unpack_t0(&m->t0[i],
                        aligned_input(sk + MLDSA_SK_T0 + i * t0_bytes, m->scratch.bytes, t0_bytes));
        mldsa_ntt(&m->t0[i]);
        mldsa_sample_row(&m->scratch, &m->matrix[i], sk, i);
    }
}

static void derive_mask_seed(sign_memory *m, const uint8_t *sk, const uint8_t *rnd) {
    static const uint8_t no_randomness[MLDSA_SEED_BYTES] WORD_ALIGNED;
    sponge *hash = &m->scratch.hash;
    sponge_start(hash, SHAKE256_RATE);
    sponge_absorb(hash, sk + MLDSA_SK_KEY, MLDSA_SEED_BYTES);
    sponge_absorb(hash, rnd ? rnd : no_randomness, MLDSA_SEED_BYTES);
    sponge_absorb(hash, m->commitment.mu, MLDSA_HASH_BYTES);
    sponge_finish(hash, SHAKE_SUFFIX);
    sponge_squeeze(hash, m->mask_seed, sizeof m->mask_seed);
}

static void commit(sign_memory *m, unsigned attempt) {
    for (unsigned i = 0; i < MLDSA_L; i++) {
        mldsa_sample_mask(&m->scratch, &m->y[i], m->mask_seed, attempt * MLDSA_L + i);
        copy_bytes(&m->y_transform[i], &m->y[i], sizeof m->y[i]);
        mldsa_ntt(&m->y_transform[i]);
    }
    for (unsigned i = 0; i < MLDSA_K; i++) {
        mldsa_dot(&m->w[i], m->matrix[i].entries, m->y_transform);
        mldsa_intt(&m->w[i]);
        mldsa_decompose(m->commitment.w1[i], &m->w[i]);
    }
    shake256(m->challenge, sizeof m->challenge, (uint8_t *)&m->commitment, sizeof m->commitment);
    declassify(m->challenge, sizeof m->challenge, "each attempt's challenge, a hash of the commitment");
    mldsa_sample_challenge(&m->scratch, &m->c, m->challenge);
}

/* The product is within tau 2^12, so it comes out exact. */
static const mldsa_poly *times_challenge(sign_memory *m, const mldsa_poly *transform) {
    mldsa_multiply(&m->product, &m->c, transform);
    mldsa_intt(&m->product);
    return &m->product;
}

/* Turns y into z and finds the hints. The test that fails most often comes first. */
static bool respond(sign_memory *m) {
    for (unsigned i = 0; i < MLDSA_K; i++) {
        mldsa_subtract(&m->w[i], times_challenge(m, &m->s[MLDSA_L + i]));
        if (is_rejected(mldsa_exceeds(&m->w[i], MLDSA_GAMMA2 - MLDSA_BETA))) {
            return false;
        }
    }
    for (unsigned i = 0; i < MLDSA_L; i++) {
        mldsa_add(&m->y[i], times_challenge(m, &m->s[i]));
        if (is_rejected(mldsa_exceeds(&m->y[i], MLDSA_GAMMA1 - MLDSA_BETA))) {
            return false;
        }
    }
    uint32_t too_large = 0, hint_count = 0;
    for (unsigned i = 0; i < MLDSA_K; i++) {
        mldsa_add(&m->w[i], times_challenge(m, &m->t0[i]));
        too_large |= mldsa_exceeds(&m->product, MLDSA_GAMMA2);
        hint_count += mldsa_make_hints(m->hints[i], &m->w[i], m->commitment.w1[i]);
    }
    return !is_rejected(too_large | (MLDSA_OMEGA - hint_count) >> 31);
}

/* Algorithm 20. */
static void pack_hints(uint8_t *out, sign_memory *m) {
    declassify(m->hints, sizeof m->hints, "the signature's hints");
    wipe(out, MLDSA_OMEGA);
    for (unsigned i = 0, count = 0; i < MLDSA_K; i++) {
        for (unsigned w = 0; w < MLDSA_WORDS(1); w++) {
            for (uint32_t bits = m->hints[i][w], place = 32 * w; bits; bits >>= 1, place++) {
                if (bits & 1) {
                    out[count++] = (uint8_t)place;
                }
            }
        }
        out[MLDSA_OMEGA + i] = (uint8_t)count;
    }
}

/* Appendix C allows this limit: an honest key exceeds it with probability below 2^-256. */
#define MOST_ATTEMPTS 814

static NEVER_INLINE bool sign(uint8_t *sig, const uint8_t *mu, const uint8_t *sk, const uint8_t *rnd) {
    sign_memory m;
    copy_bytes(m.commitment.mu, mu, MLDSA_HASH_BYTES);
    expand_key(&m, sk);
    derive_mask_seed(&m, sk, rnd);
    unsigned attempt = 0;
    do {
        if (attempt == MOST_ATTEMPTS) {
            return false;
        }
        commit(&m, attempt++);
    } while (!respond(&m));

    copy_bytes(sig, m.challenge, sizeof m.challenge);
    for (unsigned i = 0; i < MLDSA_L; i++) {
        uint8_t *out = sig + MLDSA_SIGNATURE_Z + i * sizeof m.scratch.bytes;
        mldsa_pack_z(aligned_output(out, m.scratch.bytes), &m.y[i]);
        commit_output(out, m.scratch.bytes, sizeof m.scratch.bytes);
    }
    pack_hints(sig + MLDSA_SIGNATURE_HINTS, &m);
    return true;
}

int crypto_sign_signature_extmu(uint8_t *sig, size_t *siglen, const uint8_t *mu, const uint8_t *sk,
                                const uint8_t *rnd) {
    const bool is_signed = sign(sig, mu, sk, rnd);
    keccak_forget();
    wipe_traces(MLDSA_STACK_BYTES(sign_memory));
    *siglen = is_signed ? CRYPTO_BYTES : 0;
    return is_signed ? 0 : -1;
}
