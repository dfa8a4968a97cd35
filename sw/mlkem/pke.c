#include "mlkem/pke.h"

#include "common/secret.h"

#define SEED MLKEM_SEED_BYTES

/* Algorithm 7 for a row of A, or of its transpose. The seed is public. */
static void sample_row(mlkem_memory *m, const uint8_t *seed, unsigned row, bool transposed) {
    uint8_t input[SEED + 2] WORD_ALIGNED;
    copy_bytes(input, seed, SEED);
    input[SEED + !transposed] = (uint8_t)row;
    for (unsigned column = 0; column < MLKEM_K; column++) {
        input[SEED + transposed] = (uint8_t)column;
        shake128_start(&m->hash, input, sizeof input);
        int16_t *const first = (int16_t *)((uint8_t *)m + offsetof(mlkem_memory, row)) + column * MLKEM_N;
        for (int16_t *next = first; next < first + MLKEM_N; next = mlkem_reject(next, m->bytes)) {
            sponge_squeeze(&m->hash, (uint8_t *)m->bytes, SHAKE128_RATE);
        }
    }
}

/* PRF of section 4.1. */
static const word *noise(mlkem_memory *m, const uint8_t *seed, unsigned counter, unsigned eta) {
    uint8_t *bytes = (uint8_t *)m->bytes;
    copy_bytes(bytes, seed, SEED);
    bytes[SEED] = (uint8_t)counter;
    shake256_start(&m->hash, bytes, SEED + 1);
    sponge_squeeze(&m->hash, bytes, MLKEM_BYTES(2 * eta));
    return m->bytes;
}

static void sample_transform(mlkem_memory *m, mlkem_poly *out, const uint8_t *seed, unsigned counter) {
    mlkem_sample_1(out, noise(m, seed, counter, MLKEM_ETA1));
    mlkem_ntt(out);
}

static void encode(mlkem_memory *m, uint8_t *vector, unsigned index) {
    uint8_t *out = vector + index * MLKEM_BYTES(12);
    mlkem_encode(aligned_output(out, m->bytes), &m->sum);
    commit_output(out, m->bytes, MLKEM_BYTES(12));
}

static void decode_row(mlkem_memory *m, const uint8_t *vector) {
    for (unsigned i = 0; i < MLKEM_K; i++) {
        mlkem_decode(&m->row[i], aligned_input(vector + i * MLKEM_BYTES(12), m->bytes, MLKEM_BYTES(12)));
    }
}

/* Algorithm 13. */
void mlkem_pke_keypair(mlkem_memory *m, uint8_t *ek, uint8_t *dk, const uint8_t *d) {
    uint8_t seeds[2 * SEED] WORD_ALIGNED, *const rho = seeds, *const sigma = seeds + SEED;
    copy_bytes(seeds, d, SEED);
    seeds[SEED] = MLKEM_K;
    sha3_512(seeds, seeds, SEED + 1);
    declassify(rho, SEED, "the seed of the matrix");
    for (unsigned i = 0; i < MLKEM_K; i++) {
        sample_transform(m, &m->sum, sigma, i);
        mlkem_prepare(&m->secret[i], &m->sum);
        encode(m, dk, i);
    }
    for (unsigned i = 0; i < MLKEM_K; i++) {
        sample_row(m, rho, i, false);
        mlkem_dot(&m->sum, m->row, m->secret);
        sample_transform(m, m->row, sigma, MLKEM_K + i);
        mlkem_add(&m->sum, m->row); /* within 2 q + 7.8 q, since the noise starts within 3 */
        encode(m, ek, i);
    }
    copy_bytes(ek + MLKEM_VECTOR_BYTES(12), rho, SEED);
}

/* Section 7.2: encoding what was decoded gives the key back. */
bool mlkem_pke_key_is_reduced(mlkem_memory *m, const uint8_t *ek) {
    uint32_t difference = 0;
    decode_row(m, ek);
    for (unsigned i = 0; i < MLKEM_K; i++) {
        mlkem_encode(m->bytes, &m->row[i]);
        difference |= secret_difference((uint8_t *)m->bytes, ek + i * MLKEM_BYTES(12), MLKEM_BYTES(12));
    }
    return difference == 0;
}

/* sum = NTT^-1(row . secret) + noise */
static void noisy_product(mlkem_memory *m, const uint8_t *seed, unsigned counter) {
    mlkem_dot(&m->sum, m->row, m->secret);
    mlkem_intt(&m->sum);
    mlkem_sample_2(m->row, noise(m, seed, counter, MLKEM_ETA2));
    mlkem_add(&m->sum, m->row);
}

static uint32_t put_or_compare(mlkem_memory *m, uint8_t *out, const uint8_t *expected, size_t offset,
                               size_t length) {
    if (!out) {
        return secret_difference((uint8_t *)m->bytes, expected + offset, length);
    }
    copy_bytes(out + offset, m->bytes, length);
    return 0;
}

/* Algorithm 14. */
uint32_t mlkem_pke_encrypt(mlkem_memory *m, uint8_t *out, const uint8_t *expected, const uint8_t *ek,
                           const word *message, const uint8_t *seed) {
    uint32_t difference = 0;
    for (unsigned i = 0; i < MLKEM_K; i++) {
        sample_transform(m, &m->sum, seed, i);
        mlkem_prepare(&m->secret[i], &m->sum);
    }
    for (unsigned i = 0; i < MLKEM_K; i++) {
        sample_row(m, ek + MLKEM_VECTOR_BYTES(12), i, true);
        noisy_product(m, seed, MLKEM_K + i);
        mlkem_compress_u(m->bytes, &m->sum);
        difference |= put_or_compare(m, out, expected, i * MLKEM_BYTES(MLKEM_DU), MLKEM_BYTES(MLKEM_DU));
    }
    decode_row(m, ek);
    noisy_product(m, seed, 2 * MLKEM_K);
    mlkem_decompress_message(m->row, message);
    mlkem_add(&m->sum, m->row);
    mlkem_compress_v(m->bytes, &m->sum);
    return difference | put_or_compare(m, out, expected, MLKEM_VECTOR_BYTES(MLKEM_DU), MLKEM_BYTES(MLKEM_DV));
}

/* Algorithm 15. */
void mlkem_pke_decrypt(mlkem_memory *m, word *message, const uint8_t *ciphertext, const uint8_t *dk) {
    for (unsigned i = 0; i < MLKEM_K; i++, ciphertext += MLKEM_BYTES(MLKEM_DU)) {
        mlkem_decompress_u(&m->sum, aligned_input(ciphertext, m->bytes, MLKEM_BYTES(MLKEM_DU)));
        mlkem_ntt(&m->sum);
        mlkem_prepare(&m->secret[i], &m->sum);
    }
    decode_row(m, dk);
    mlkem_dot(&m->sum, m->row, m->secret);
    mlkem_intt(&m->sum);
    mlkem_decompress_v(m->row, aligned_input(ciphertext, m->bytes, MLKEM_BYTES(MLKEM_DV)));
    mlkem_subtract(m->row, &m->sum);
    mlkem_compress_message(message, m->row);
}
