/* ML-DSA.KeyGen_internal, algorithm 6. The names are those of FIPS 204. */
#include "common/claim.h"
#include "mldsa/api.h"
#include "mldsa/memory.h"
#include "mldsa/public_hash.h"

/* After api.h, whose sizes it takes. */
#include "common/overlaps.h"

#define SMALL_BYTES MLDSA_BYTES(MLDSA_ETA_BITS)

typedef struct {
    mldsa_keypair_memory memory;
    union {
        mldsa_secret_seed rho_prime;
        mldsa_matrix_seed rho; /* once s1 and s2 are sampled */
    };
    word small[SMALL_BYTES / 4]; /* for a key that is not aligned */
} keypair_state;

/* Likewise. */
typedef struct {
    word t1[MLDSA_WORDS(MLDSA_T1_BITS)], t0[MLDSA_WORDS(MLDSA_D)];
} spare_row;

/* (rho, rho', K) = H(xi || k || l) */
static NEVER_INLINE void derive_seeds(keypair_state *s, uint8_t *pk, uint8_t *sk, const uint8_t *xi) {
    struct {
        word rho[MLDSA_SEED_BYTES / 4], rho_prime[MLDSA_HASH_BYTES / 4], K[MLDSA_SEED_BYTES / 4];
    } seeds;
    word padded[PADDED_WORDS(MLDSA_SEED_BYTES + 2)];
    fast_sponge hash;
    copy_block(padded, xi);
    end_message(padded, MLDSA_SEED_BYTES + 2, MLDSA_L << 8 | MLDSA_K, SHAKE_SUFFIX);
    fast_sponge_start_padded(&hash, SHAKE256_RATE, padded, MLDSA_SEED_BYTES + 2);
    fast_sponge_read(&hash, SHAKE256_RATE, (word *)&seeds, sizeof seeds);
    declassify(seeds.rho, sizeof seeds.rho, "the seed of the matrix");

    copy_blocks(s->rho_prime.words, seeds.rho_prime, sizeof seeds.rho_prime);
    copy_block(pk, seeds.rho);
    copy_block(sk, seeds.rho);
    copy_block(sk + MLDSA_SK_KEY, seeds.K);
}

/* Row i of (t1, t0) = Power2Round(A s1 + s2). `t` has the product, and is destroyed. */
static NEVER_INLINE void store_row(keypair_state *s, uint8_t *pk, uint8_t *sk, mldsa_poly *t, unsigned i) {
    spare_row spare;
    const word *const s2 = step_input(sk + MLDSA_SK_S + (MLDSA_L + i) * SMALL_BYTES, s->small, SMALL_BYTES);
    uint8_t *const t1 = pk + MLDSA_PK_T1 + i * sizeof spare.t1;
    uint8_t *const t0 = sk + MLDSA_SK_T0 + i * sizeof spare.t0;
    mldsa_round_key(step_output(t1, spare.t1), step_output(t0, spare.t0), t, s2, &s->memory.nibbles.spare);
    commit_step_output(t1, spare.t1, sizeof spare.t1);
    commit_step_output(t0, spare.t0, sizeof spare.t0);
}

static NEVER_INLINE void generate(uint8_t *pk, uint8_t *sk, const uint8_t *xi, mldsa_rows_matrix *matrix) {
    keypair_state s;
    mldsa_set_modulus();
    derive_seeds(&s, pk, sk, xi);
    mldsa_sample_secrets(sk + MLDSA_SK_S, s.small, &s.memory.nibbles, &s.rho_prime); /* ExpandS */
    copy_block(s.rho.words, pk);
    begin_matrix(&s.memory.rows, matrix, &s.rho);
    const mldsa_vector s1 = {sk + MLDSA_SK_S, SMALL_BYTES, mldsa_ntt_small};
    begin_rows(&s.memory.rows, &s1);
    for (unsigned i = 0; i < MLDSA_K; i++) {
        store_row(&s, pk, sk, multiply_row(&s.memory.rows, &s.memory.work, &s.rho, &s1, i, false), i);
        sample_ahead(&s.memory.rows);
    }
    hash_public_key(sk + MLDSA_SK_PUBLIC_HASH, pk);
}

int crypto_sign_keypair_derand(uint8_t *pk, uint8_t *sk, const uint8_t *coins) {
    if (keypair_buffers_overlap(pk, sk, coins)) {
        return -1;
    }
    vx_units *const interrupted = CLAIM_UNITS();
    mldsa_rows_matrix matrix; /* in this frame, which is not wiped */
    generate(pk, sk, coins, &matrix);
    mldsa_forget_samples();
    wipe_traces(STACK_BELOW(crypto_sign_keypair_derand));
    release_units(interrupted);
    return 0;
}
