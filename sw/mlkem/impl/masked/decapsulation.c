/* ML-KEM's decapsulation on two shares. The names are those of FIPS 203, algorithms 14, 15 and 18. */
#include "masking/gadgets.h"
#include "masking/hash.h"
#include "masking/kem.h"
#include "masking/pads.h"
#include "mlkem/impl/masked/edges.h"
#include "mlkem/memory.h"

#define SEED MLKEM_SEED_BYTES
#define SEED_WORDS (SEED / 4)
#define ENCODED_BYTES MLKEM_BYTES(12)
#define U_BYTES MLKEM_BYTES(MLKEM_DU)
#define V MLKEM_K /* the number of the last polynomial of a ciphertext */
#define FRACTION ((mask_factor){FRACTION_WHOLE, FRACTION_PART})

/*
 * A residue lies at least 4.9 units of a fraction from a quarter turn. Three fractions and one dropped plane
 * of each share make the sum from 5.2 too small to 0.2 too large.
 */
#define DECRYPTED_PLANES 15
#define DECRYPTION_MARGIN 2

typedef struct {
    word message[SEED_WORDS], key[SEED_WORDS], seed[SEED_WORDS]; /* G writes the last two */
    word z[SEED_WORDS], rejection_key[SEED_WORDS];
    word noise[MLKEM_BYTES(2 * MLKEM_ETA1) / 4];
    mlkem_poly secret[MLKEM_K]; /* s, and then y */
    mlkem_poly error, mu, sum, result;
} side;

typedef struct {
    masking masking;
    side sides[MASK_SHARES];
    mask_zeros above;
    mlkem_vector y[MASK_SHARES];
    mask_zeros last_zeros;

    /* The rest is public. Sampling may run from the row on into `spare`. */
    unsigned row_number;
    mlkem_vector u;
    mlkem_poly row[MLKEM_K], spare;
    mask_poly edges[MASK_SUMS];
} memory;

_Static_assert(offsetof(memory, y) <= MASK_FENCE_BYTES, "the zeros reach every part of the RAM");

/* w = v - s^T u, of which the edges have v. */
SHARE_WISE(enter_decryption, memory, w) {
    side *const own = &w->sides[share];
    multiply_plainly(&own->result, own->secret, &w->u, &own->sum);
    mask_enter(&w->masking, share, 0, &own->result, (mask_factor){-FRACTION_WHOLE, -FRACTION_PART}, w->edges,
               1);
}

static void decrypt(memory *w, const uint8_t *c) {
    for (unsigned i = 0; i < MLKEM_K; i++, c += U_BYTES) {
        mlkem_poly *const u = element_place(&w->u, i, &w->row[0]);
        begin_u_transform(u, c, &w->spare);
        finish_transform(u);
        keep_element(&w->u, i, u);
    }
    mlkem_decompress_v(&w->row[0], aligned_input(c, (word *)&w->spare, MLKEM_BYTES(MLKEM_DV)));
    mask_scale(w->edges, &w->row[0], FRACTION, MASK_HALF_TURN / 2 + DECRYPTION_MARGIN);
    enter_decryption(w);
    mask_decide_message(&w->masking, SHARES_IN(w->sides, message), DECRYPTED_PLANES);
}

/* SamplePolyCBD of PRF(r, counter) */
ALWAYS_INLINE void sample(memory *w, mask_shares out, uint8_t counter, unsigned eta, mask_bit_sum convert) {
    masking *const m = &w->masking;
    const mask_shares bits = SHARES_IN(w->sides, noise);
    mask_hash(m, SHAKE256_RATE, SHAKE_SUFFIX, bits, MLKEM_BYTES(2 * eta), SHARES_IN(w->sides, seed), &counter,
              1);
    mask_draw_polynomials(m, 2 * eta);
    convert(out.of[0], out.of[1], bits.of[0], bits.of[1], m->pads, FENCE(m));
}

SHARE_WISE(transform_y, memory, w) {
    for (unsigned i = 0; i < MLKEM_K; i++) {
        transform_plainly(&w->y[share], i, &w->sides[share].secret[i], &w->sides[share].sum);
    }
}

/* One polynomial of A^T y + e1, or else t^T y + e2 + mu. It is within 4 q. */
SHARE_WISE(enter_polynomial, memory, w) {
    side *const own = &w->sides[share];
    multiply_plainly(&own->result, w->row, &w->y[share], &own->sum);
    mask_accumulate(&own->result, &own->error, 1);
    if (w->row_number == V) {
        mask_accumulate(&own->result, &own->mu, 1);
    }
    mask_enter(&w->masking, share, w->row_number, &own->result, FRACTION, w->edges, MASK_SUMS);
}

/* The row of A^T with that number, or else t, and the edges of its polynomial in the ciphertext. */
static void load_row(memory *w, const uint8_t *c, const uint8_t *ek) {
    word *const spare = (word *)&w->spare;
    if (w->row_number == V) {
        for (unsigned j = 0; j < MLKEM_K; j++) {
            mlkem_decode(&w->row[j], aligned_input(ek + j * ENCODED_BYTES, spare, ENCODED_BYTES));
        }
        mlkem_edges_v(w->edges, aligned_input(c + V * U_BYTES, spare, MLKEM_BYTES(MLKEM_DV)));
        return;
    }
    mlkem_sampler sampler;
    word rho[MLKEM_PADDED_SEED_WORDS];
    int16_t *const entries = (int16_t *)((uint8_t *)w + offsetof(memory, row));
    copy_block(rho, ek + MLKEM_K * ENCODED_BYTES);
    ROLLED for (unsigned column = 0; column < MLKEM_K; column++) {
        start_entry(&sampler, rho, entry_indices(w->row_number, column, true));
        read_entry(&sampler, entries + column * MLKEM_N, true);
    }
    mlkem_edges_u(w->edges, aligned_input(c + w->row_number * U_BYTES, spare, U_BYTES));
}

/* Leaves the re-encryption in the planes, beside the edges of the ciphertext. */
static void encrypt(memory *w, const uint8_t *c, const uint8_t *ek) {
    masking *const m = &w->masking;
    ROLLED for (uint8_t i = 0; i < MLKEM_K; i++) {
        sample(w, SHARES_IN(w->sides, secret[i]), i, MLKEM_ETA1, mask_noise_1);
    }
    transform_y(w);

    const mask_shares mu = SHARES_IN(w->sides, mu), message = SHARES_IN(w->sides, message);
    mask_draw_polynomials(m, 1);
    mask_decompress_message(mu.of[0], mu.of[1], message.of[0], message.of[1], m->pads, FENCE(m));
    ROLLED for (w->row_number = 0; w->row_number <= V; w->row_number++) {
        sample(w, SHARES_IN(w->sides, error), (uint8_t)(MLKEM_K + w->row_number), MLKEM_ETA2, mask_noise_2);
        load_row(w, c, ek);
        enter_polynomial(w);
    }
}

/* Section 7.3. It sees only public parts. */
static NEVER_INLINE bool key_has_its_hash(const uint8_t *masked_sk) {
    uint8_t hash[SEED] WORD_ALIGNED;
    fast_sha3_256(hash, masked_sk, CRYPTO_PUBLICKEYBYTES);
    return secret_difference(hash, masked_sk + MASKED_PUBLIC_HASH, SEED) == 0;
}

int mask_decapsulate(uint8_t *shares, const uint8_t *c, uint8_t *masked_sk, const uint8_t *coins) {
    if (!key_has_its_hash(masked_sk)) {
        zero_bytes(shares, CRYPTO_MASKED_BYTES);
        return -1;
    }
    memory w;
    masking *const m = &w.masking;
    const mask_shares key = SHARES_IN(w.sides, key), rejection_key = SHARES_IN(w.sides, rejection_key);
    mask_start(m, coins, &w.above, &w.last_zeros, masked_sk);
    mask_refresh_key(m, SHARES_IN(w.sides, secret), SHARES_IN(w.sides, z));
    set_up_stages();
    decrypt(&w, c);

    /* (key, r) = G(message || H(ek)), and the other key is J(z || c) */
    mask_hash(m, SHA3_512_RATE, SHA3_SUFFIX, key, 2 * SEED, SHARES_IN(w.sides, message),
              masked_sk + MASKED_PUBLIC_HASH, SEED);
    mask_hash(m, SHAKE256_RATE, SHAKE_SUFFIX, rejection_key, SEED, SHARES_IN(w.sides, z), c,
              CRYPTO_CIPHERTEXTBYTES);
    encrypt(&w, c, masked_sk);
    mask_keep_if_all_set(m, key, rejection_key, COMPARED_PLANES);
    mask_give_secret(m, shares, key);
    return 0;
}
