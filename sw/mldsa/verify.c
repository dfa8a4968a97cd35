/* ML-DSA.Verify_internal, algorithm 8, given mu. The names are those of FIPS 204. All here is public. */
#include "common/claim.h"
#include "mldsa/api.h"
#include "mldsa/memory.h"
#include "mldsa/rounding.h"

#define Z_BYTES MLDSA_BYTES(MLDSA_Z_BITS)

typedef struct {
    mldsa_verify_memory memory;
    mldsa_challenge c;
    mldsa_matrix_seed rho;
    mldsa_commitment commitment;
} verify_state;

/* The checks of algorithm 21. Positions are bytes, so each is within a polynomial. */
static bool hints_are_well_formed(const uint8_t *positions, const uint8_t *ends) {
    unsigned next = 0;
    for (unsigned i = 0; i < MLDSA_K; i++) {
        if (ends[i] < next || ends[i] > MLDSA_OMEGA) {
            return false;
        }
        for (int previous = -1; next < ends[i]; previous = positions[next++]) {
            if (previous >= positions[next]) {
                return false;
            }
        }
    }
    for (; next < MLDSA_OMEGA; next++) {
        if (positions[next] != 0) {
            return false;
        }
    }
    return true;
}

/* Algorithm 40, before the high part is taken: a step of 2 gamma2 moves that by one, modulo its range. */
ALWAYS_INLINE void use_hint(int32_t *w) {
    *w += scaled_low(*w) > 0 ? 2 * MLDSA_GAMMA2 : -2 * MLDSA_GAMMA2;
}

static NEVER_INLINE bool z_is_short(const uint8_t *z, mldsa_verify_memory *memory) {
    word copy[Z_BYTES / 4];
    for (unsigned j = 0; j < MLDSA_L; j++) {
        if (mldsa_z_exceeds(step_input(z + j * Z_BYTES, copy, Z_BYTES), &memory->spare)) {
            return false;
        }
        sample_ahead(&memory->rows);
    }
    return true;
}

/* Row i of w1' = UseHint(h, A z - c t1 2^d), which goes into the commitment. `w` has the row of A z. */
static NEVER_INLINE void recommit(verify_state *s, mldsa_poly *w, const uint8_t *pk, const uint8_t *positions,
                                  unsigned i) {
    recover_row(&s->c, offsets_for_row(&s->memory, &s->c, i), s->memory.products, w, pk, i);
    sample_ahead(&s->memory.rows);
    const uint8_t *const ends = positions + MLDSA_OMEGA;
    for (unsigned next = i == 0 ? 0 : ends[i - 1], end = ends[i]; next < end; next++) {
        use_hint(&w->coefficients[positions[next]]);
    }
    word spare[MLDSA_WORDS(MLDSA_W1_BITS)];
    word *const w1 = place_for_w1(&s->commitment, spare, i);
    pack_high_bits(w1, w);
    commit_row(&s->commitment, w1);
}

/* Whether c_tilde = H(mu || w1'). */
static NEVER_INLINE bool has_challenge(mldsa_commitment *commitment, const uint8_t *c_tilde) {
    uint8_t hash[MLDSA_CHALLENGE_BYTES] WORD_ALIGNED;
    finish_commitment(commitment, hash);
    return secret_difference(hash, c_tilde, sizeof hash) == 0;
}

static NEVER_INLINE int verify(const uint8_t *sig, const uint8_t *mu, const uint8_t *pk) {
    verify_state s;
    mldsa_rows_matrix matrix;
    const uint8_t *const c_tilde = sig, *const h = sig + MLDSA_SIGNATURE_HINTS;
    const mldsa_vector z = {sig + MLDSA_SIGNATURE_Z, Z_BYTES, mldsa_ntt_z};
    mldsa_set_modulus();
    copy_block(s.rho.words, pk);
    begin_matrix(&s.memory.rows, &matrix, &s.rho);
    if (!hints_are_well_formed(h, h + MLDSA_OMEGA) || !z_is_short(z.packed, &s.memory)) {
        return -1;
    }
    set_challenge(&s.c, c_tilde);
    begin_recovery(&s.c, pk);
    begin_commitment(&s.commitment, mu);
    begin_rows(&s.memory.rows, &z);
    for (unsigned i = 0; i < MLDSA_K; i++) {
        mldsa_poly *const w =
            multiply_row(&s.memory.rows, &s.memory.work, &s.rho, &z, i, RECOVERS_FROM_TRANSFORM);
        recommit(&s, w, pk, h, i);
        sample_ahead(&s.memory.rows);
    }
    return has_challenge(&s.commitment, c_tilde) ? 0 : -1;
}

int crypto_sign_verify_extmu(const uint8_t *sig, size_t siglen, const uint8_t *mu, const uint8_t *pk) {
    vx_units *const interrupted = CLAIM_UNITS();
    const int status = siglen == CRYPTO_BYTES ? verify(sig, mu, pk) : -1;
    release_units(interrupted);
    return status;
}
