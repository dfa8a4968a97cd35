/*
 * ML-DSA.Sign_internal, algorithm 7, given mu. The names are those of FIPS 204, where the mask is y, the
 * commitment w, and the response z.
 */
#include "common/claim.h"
#include "mldsa/api.h"
#include "mldsa/memory.h"

#define Z_BYTES MLDSA_BYTES(MLDSA_Z_BITS)

typedef struct {
    mldsa_sign_memory memory;
    mldsa_signing_key key;
    mldsa_challenge c;
    mldsa_matrix_seed rho;
    mldsa_secret_seed rho_double_prime;
    uint8_t c_tilde[MLDSA_CHALLENGE_BYTES];
} sign_state;

static bool is_rejected(uint32_t verdict) {
    declassify(&verdict, sizeof verdict, "which bound rejects an attempt");
    return verdict != 0;
}

/* rho'' = H(K || rnd || mu) */
static NEVER_INLINE void derive_rho_double_prime(sign_state *s, const uint8_t *mu, const uint8_t *sk,
                                                 const uint8_t *rnd) {
    static const uint8_t no_randomness[MLDSA_SEED_BYTES] WORD_ALIGNED;
    fast_sponge hash;
    fast_sponge_start(&hash, SHAKE256_RATE);
    fast_sponge_absorb(&hash, sk + MLDSA_SK_KEY, MLDSA_SEED_BYTES);
    fast_sponge_absorb(&hash, rnd ? rnd : no_randomness, MLDSA_SEED_BYTES);
    fast_sponge_absorb(&hash, mu, MLDSA_HASH_BYTES);
    fast_sponge_finish(&hash, SHAKE_SUFFIX);
    fast_sponge_read(&hash, SHAKE256_RATE, s->rho_double_prime.words, MLDSA_HASH_BYTES);
}

typedef struct {
    mldsa_commitment commitment;
    word w1[MLDSA_WORDS(MLDSA_W1_BITS)];
} commit_buffers;

/* w1 = HighBits(w), and c_tilde = H(mu || w1). What gives the low parts is kept. */
static NEVER_INLINE void commit(sign_state *s, const uint8_t *mu) {
    commit_buffers buffers;
    begin_commitment(&buffers.commitment, mu);
    for (unsigned i = 0; i < MLDSA_K; i++) {
        mldsa_poly *const w = mask_product(&s->memory, i);
        word *const w1 = place_for_w1(&buffers.commitment, buffers.w1, i);
        split_row(&s->memory.parts[i], w1, w);
        commit_row(&buffers.commitment, w1);
    }
    finish_commitment(&buffers.commitment, s->c_tilde);
    declassify(s->c_tilde, sizeof s->c_tilde, "each attempt's challenge, a hash of the commitment");
}

/*
 * z = y + c s1, in the place of y, and h = MakeHint(-c t0, w - c s2 + c t0). Returns whether r0, z, c t0 and
 * h are within their bounds. The test that fails most often comes first.
 */
ALWAYS_INLINE bool respond(sign_state *s, unsigned kappa) {
    mldsa_sign_memory *const m = &s->memory;
    for (unsigned i = 0; i < MLDSA_K; i++) {
        if (is_rejected(subtract_c_s2(&s->c, &s->key, m->products, &m->parts[i], i))) {
            return false;
        }
    }
    for (unsigned j = 0; j < MLDSA_L; j++) {
        word *const y = mask_polynomial(m, &s->rho_double_prime, kappa, j);
        if (is_rejected(add_c_s1(&s->c, &s->key, m->products, y, j))) {
            return false;
        }
    }
    uint32_t hint_count = 0;
    for (unsigned i = 0; i < MLDSA_K; i++) {
        hint_count += find_hints(&s->c, &s->key, m->products, &m->parts[i], i);
    }
    return !is_rejected((MLDSA_OMEGA - hint_count) >> 31);
}

/* Each window of five bits in a de Bruijn sequence is different, so the top one tells how far it was shifted.
 */
static unsigned lowest_set_bit(uint32_t bits) {
    static const uint8_t shifts[32] = {0,  1,  28, 2,  29, 14, 24, 3, 30, 22, 20, 15, 25, 17, 4,  8,
                                       31, 27, 13, 23, 21, 19, 16, 7, 26, 12, 18, 6,  11, 5,  10, 9};
    return shifts[(bits & (0 - bits)) * 0x077CB531u >> 27];
}

/* Algorithm 20. */
static void pack_hints(uint8_t *out, mldsa_parts parts[MLDSA_K]) {
    zero_bytes(out, MLDSA_OMEGA);
    for (unsigned i = 0, count = 0; i < MLDSA_K; i++) {
        declassify(parts[i].hints, sizeof parts[i].hints, "the signature's hints");
        for (unsigned w = 0; w < MLDSA_WORDS(1); w++) {
            for (uint32_t bits = parts[i].hints[w]; bits; bits &= bits - 1) {
                out[count++] = (uint8_t)(32 * w + lowest_set_bit(bits));
            }
        }
        out[MLDSA_OMEGA + i] = (uint8_t)count;
    }
}

/* Algorithm 26. A rejected attempt is secret, so nothing reaches the signature before this. */
ALWAYS_INLINE void encode_signature(uint8_t *sig, sign_state *s, unsigned kappa) {
    copy_bytes(sig, s->c_tilde, sizeof s->c_tilde);
    for (unsigned j = 0; j < MLDSA_L; j++) {
        const word *const z = accepted_response(&s->memory, &s->c, &s->key, &s->rho_double_prime, kappa, j);
        copy_bytes(sig + MLDSA_SIGNATURE_Z + j * Z_BYTES, z, Z_BYTES);
    }
    pack_hints(sig + MLDSA_SIGNATURE_HINTS, s->memory.parts);
}

/* Appendix C allows this limit: an honest key exceeds it with probability below 2^-256. */
#define MOST_ATTEMPTS 814

static NEVER_INLINE bool sign(uint8_t *sig, const uint8_t *mu, const uint8_t *sk, const uint8_t *rnd,
                              mldsa_sign_matrix *matrix) {
    sign_state s;
    mldsa_set_modulus();
    derive_rho_double_prime(&s, mu, sk, rnd);
    copy_bytes(s.rho.words, sk, MLDSA_SEED_BYTES);
    begin_signing(&s.memory, matrix, &s.rho);
    for (unsigned index = 0; index < MLDSA_L + MLDSA_K; index++) {
        expand_signing_key(&s.key, sk, index);
        sample_ahead_to_sign(&s.memory);
    }
    for (unsigned kappa = 0; kappa < MOST_ATTEMPTS * MLDSA_L; kappa += MLDSA_L) {
        multiply_mask(&s.memory, &s.rho, &s.rho_double_prime, kappa); /* w = A ExpandMask(rho'', kappa) */
        commit(&s, mu);
        set_challenge(&s.c, s.c_tilde);
        if (respond(&s, kappa)) {
            encode_signature(sig, &s, kappa);
            return true;
        }
    }
    zero_bytes(sig, CRYPTO_BYTES);
    return false;
}

int crypto_sign_signature_extmu(uint8_t *sig, size_t *siglen, const uint8_t *mu, const uint8_t *sk,
                                const uint8_t *rnd) {
    /* mu and rnd are spent before the signature is written. The key is not. */
    if (overlap(sig, CRYPTO_BYTES, sk, CRYPTO_SECRETKEYBYTES) ||
        overlap(sig, CRYPTO_BYTES, siglen, sizeof *siglen)) {
        *siglen = 0;
        return -1;
    }
    vx_units *const interrupted = CLAIM_UNITS();
    mldsa_sign_matrix matrix; /* in this frame, which is not wiped */
    const bool is_signed = sign(sig, mu, sk, rnd, &matrix);
    forget_challenge();
    mldsa_forget_samples();
    wipe_traces(STACK_BELOW(crypto_sign_signature_extmu));
    release_units(interrupted);
    *siglen = is_signed ? CRYPTO_BYTES : 0;
    return is_signed ? 0 : -1;
}
