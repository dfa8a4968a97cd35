#include "mldsa/sample.h"

#include "common/secret.h"

#define LOW_BIT_OF_EACH_NIBBLE 0x11111111u

/* The seed, and then two bytes of counter. */
static const uint8_t *numbered(mldsa_scratch *scratch, const uint8_t *seed, size_t length, unsigned counter) {
    uint8_t *input = (uint8_t *)scratch->bytes;
    copy_bytes(input, seed, length);
    input[length] = (uint8_t)counter;
    input[length + 1] = (uint8_t)(counter >> 8);
    return input;
}

static const word *squeezed(mldsa_scratch *scratch, size_t length) {
    sponge_squeeze(&scratch->hash, (uint8_t *)scratch->bytes, length);
    return scratch->bytes;
}

/* Algorithms 30 and 32. */
void mldsa_sample_row(mldsa_scratch *scratch, mldsa_row *out, const uint8_t *rho, unsigned row) {
    for (unsigned column = 0; column < MLDSA_L; column++) {
        const uint8_t *input = numbered(scratch, rho, MLDSA_SEED_BYTES, row << 8 | column);
        shake128_start(&scratch->hash, input, MLDSA_SEED_BYTES + 2);
        int32_t *const first = out->stream + column * MLDSA_N;
        for (int32_t *next = first; next < first + MLDSA_N;) {
            next = mldsa_reject(next, squeezed(scratch, SHAKE128_RATE));
        }
    }
}

/* The low bit of each nibble that algorithm 15 keeps: those below 15 for eta = 2, or below 9 for eta = 4. */
static uint32_t kept_nibbles(uint32_t x) {
    const uint32_t low_bits = MLDSA_ETA == 2 ? x & x >> 1 & x >> 2 : x | x >> 1 | x >> 2;
    uint32_t kept = ~(x >> 3 & low_bits) & LOW_BIT_OF_EACH_NIBBLE;
    declassify(&kept, sizeof kept, "which candidates for the secret are discarded");
    return kept;
}

/* Algorithms 31 and 33. For b < 16, b / 5 = 13 b / 64. */
void mldsa_sample_small(mldsa_scratch *scratch, mldsa_small *out, const uint8_t *seed, unsigned counter) {
    shake256_start(&scratch->hash, numbered(scratch, seed, MLDSA_HASH_BYTES, counter), MLDSA_HASH_BYTES + 2);
    int32_t *next = out->stream, *const end = next + MLDSA_N;
    while (next < end) {
        const word *block = squeezed(scratch, SHAKE256_RATE);
        for (unsigned w = 0; w < SHAKE256_RATE / 4 && next < end; w++) {
            const uint32_t nibbles = block[w], kept = kept_nibbles(nibbles);
            UNROLLED for (unsigned shift = 0; shift < 32; shift += 4) {
                const int32_t b = nibbles >> shift & 15;
                *next = MLDSA_ETA - (MLDSA_ETA == 2 ? b - 5 * (13 * b >> 6) : b);
                next += kept >> shift & 1;
            }
        }
    }
}

/* One polynomial of algorithm 34. */
void mldsa_sample_mask(mldsa_scratch *scratch, mldsa_poly *out, const uint8_t *seed, unsigned counter) {
    shake256_start(&scratch->hash, numbered(scratch, seed, MLDSA_HASH_BYTES, counter), MLDSA_HASH_BYTES + 2);
    mldsa_unpack_z(out, squeezed(scratch, MLDSA_BYTES(MLDSA_Z_BITS)));
}

/* Algorithm 29. */
void mldsa_sample_challenge(mldsa_scratch *scratch, mldsa_poly *out, const uint8_t *seed) {
    shake256_start(&scratch->hash, seed, MLDSA_CHALLENGE_BYTES);
    wipe(out, sizeof *out);
    const word *block = squeezed(scratch, SHAKE256_RATE);
    uint64_t signs = (uint64_t)block[1] << 32 | block[0];
    for (unsigned i = MLDSA_N - MLDSA_TAU, used = sizeof signs; i < MLDSA_N;) {
        if (used == SHAKE256_RATE) {
            squeezed(scratch, SHAKE256_RATE);
            used = 0;
        }
        const unsigned j = ((const uint8_t *)block)[used++];
        if (j <= i) {
            out->coefficients[i++] = out->coefficients[j];
            out->coefficients[j] = 1 - 2 * (int32_t)(signs & 1);
            signs >>= 1;
        }
    }
    mldsa_ntt(out);
}
