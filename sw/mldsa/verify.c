/* ML-DSA.Verify_internal, algorithm 8, given mu. Everything here is public. */
#include "common/secret.h"
#include "mldsa/api.h"
#include "mldsa/sample.h"

/* The checks of algorithm 21. Positions are bytes, so each is within a polynomial. */
static bool hints_are_well_formed(const uint8_t *positions, const uint8_t *ends) {
    unsigned next = 0;
    for (unsigned i = 0; i < MLDSA_K; i++) {
        if (ends[i] < next || ends[i] > MLDSA_OMEGA) {
            return false;
        }
        for (const unsigned first = next; next < ends[i]; next++) {
            if (next > first && positions[next - 1] >= positions[next]) {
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

/* Algorithm 40, on a field that is already packed and may lie across two bytes. */
static void use_hint(uint8_t *w1, unsigned position, int32_t low) {
    const unsigned first = position * MLDSA_W1_BITS / 8, shift = position * MLDSA_W1_BITS % 8;
    const unsigned last = first + (shift + MLDSA_W1_BITS > 8);
    const unsigned high = (unsigned)(w1[first] | w1[last] << 8) >> shift & ((1u << MLDSA_W1_BITS) - 1);
    const unsigned above = high == MLDSA_W1_VALUES - 1 ? 0 : high + 1;
    const unsigned below = (high == 0 ? MLDSA_W1_VALUES : high) - 1;
    const unsigned change = (high ^ (low > 0 ? above : below)) << shift;
    w1[first] ^= (uint8_t)change;
    w1[last] ^= (uint8_t)(change >> 8);
}

int crypto_sign_verify_extmu(const uint8_t *sig, size_t siglen, const uint8_t *mu, const uint8_t *pk) {
    if (siglen != CRYPTO_BYTES) {
        return -1;
    }
    const uint8_t *positions = sig + MLDSA_SIGNATURE_HINTS, *ends = positions + MLDSA_OMEGA;
    if (!hints_are_well_formed(positions, ends)) {
        return -1;
    }
    mldsa_scratch scratch;
    mldsa_poly z[MLDSA_L], c, w;
    for (unsigned i = 0; i < MLDSA_L; i++) {
        const uint8_t *packed = sig + MLDSA_SIGNATURE_Z + i * sizeof scratch.bytes;
        mldsa_unpack_z(&z[i], aligned_input(packed, scratch.bytes, sizeof scratch.bytes));
        if (mldsa_exceeds(&z[i], MLDSA_GAMMA1 - MLDSA_BETA)) {
            return -1;
        }
        mldsa_ntt(&z[i]);
    }
    mldsa_sample_challenge(&scratch, &c, sig);

    mldsa_commitment commitment;
    for (unsigned i = 0, next = 0; i < MLDSA_K; i++) {
        mldsa_row row;
        mldsa_sample_row(&scratch, &row, pk, i);
        mldsa_dot(&w, row.entries, z);

        mldsa_poly *const t1 = &row.entries[0], *const product = &row.entries[1];
        const size_t length = MLDSA_BYTES(MLDSA_T1_BITS);
        mldsa_unpack_t1(t1, aligned_input(pk + MLDSA_PK_T1 + i * length, scratch.bytes, length));
        mldsa_ntt(t1);
        mldsa_multiply(product, &c, t1);
        mldsa_subtract(&w, product);
        mldsa_intt(&w);
        mldsa_decompose(commitment.w1[i], &w);
        for (; next < ends[i]; next++) {
            use_hint((uint8_t *)commitment.w1[i], positions[next], w.coefficients[positions[next]]);
        }
    }
    uint8_t *const challenge = (uint8_t *)scratch.bytes;
    copy_bytes(commitment.mu, mu, MLDSA_HASH_BYTES);
    shake256(challenge, MLDSA_CHALLENGE_BYTES, (uint8_t *)&commitment, sizeof commitment);
    return secret_difference(challenge, sig, MLDSA_CHALLENGE_BYTES) ? -1 : 0;
}
