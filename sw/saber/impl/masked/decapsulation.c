/* Saber's decapsulation on two shares. The steps are those of saber/kem.c and saber/pke.h. */
#include "masking/gadgets.h"
#include "masking/hash.h"
#include "masking/kem.h"
#include "masking/pads.h"
#include "saber/impl/masked/edges.h"
#include "saber/impl/masked/product.h"
#include "saber/parts.h"

#define SEED SABER_SEED_BYTES
#define SEED_WORDS (SEED / 4)
#define V SABER_L /* the number of the last polynomial of a ciphertext */

typedef struct {
    word message[SEED_WORDS], key[SEED_WORDS], seed[SEED_WORDS]; /* G writes the last two */
    word rejection[SEED_WORDS];
    word noise[SABER_L * NOISE_DISTANCE / 4];
    saber_poly secret[SABER_L], sum; /* s, and then s' */
} side;

typedef struct {
    masking masking;
    side sides[MASK_SHARES];
    mask_zeros above;
    prepared_share prepared[MASK_SHARES];
    mask_zeros last_zeros;

    /* The rest is public. */
    unsigned row_number;
    public_term row[SABER_L];
    mask_poly edges[MASK_SUMS];
    packed_poly spare;
} memory;

_Static_assert(offsetof(memory, prepared) <= MASK_FENCE_BYTES, "the zeros reach every part of the RAM");
_Static_assert(sizeof(prepared_share[MASK_SHARES]) < MASK_FENCE_BYTES, "and so do the next");

/* The row becomes the polynomials of a public key or a ciphertext, and the edges those of the latter's v. */
static void load_rounded_row(memory *w, const uint8_t *rounded, const uint8_t *ct) {
    for (unsigned j = 0; j < SABER_L; j++) {
        load_term_10(&w->row[j], rounded_input(rounded, j, w->spare));
    }
    saber_edges_v(w->edges, aligned_input(ct + SABER_ROUNDED_BYTES, w->spare, SABER_BYTES(SABER_ET)));
}

/* Prepares the secret vector, and multiplies it by that row. */
static void multiply_rounded_row(memory *w, unsigned share) {
    side *const own = &w->sides[share];
    prepare_share(&w->prepared[share], own->secret);
    multiply_share(&own->sum, w->row, &w->prepared[share], SABER_EP);
}

/* v = b' . s */
SHARE_WISE(enter_decryption, memory, w) {
    multiply_rounded_row(w, share);
    mask_enter(&w->masking, share, 0, &w->sides[share].sum, (mask_factor){.whole = 1 << V_SHIFT}, w->edges,
               1);
}

/* v' = b . s' + 512 m */
SHARE_WISE(enter_v, memory, w) {
    multiply_rounded_row(w, share);
    mask_enter(&w->masking, share, V, &w->sides[share].sum, (mask_factor){.whole = 1 << V_SHIFT}, w->edges,
               MASK_SUMS);
    mask_add_message(&w->masking, share, V);
}

/* One polynomial of A s' */
SHARE_WISE(enter_u, memory, w) {
    saber_poly *const sum = &w->sides[share].sum;
    multiply_share(sum, w->row, &w->prepared[share], SABER_EQ);
    mask_enter(&w->masking, share, w->row_number, sum, (mask_factor){.whole = 1 << U_SHIFT}, w->edges,
               MASK_SUMS);
}

static void decrypt(memory *w, const uint8_t *ct) {
    load_rounded_row(w, ct, ct);
    mask_scale(w->edges, w->edges, (mask_factor){.whole = 1},
               ((SABER_H2 - SABER_H1) << V_SHIFT) - MASK_HALF_TURN);
    enter_decryption(w);
    mask_decide_message(&w->masking, SHARES_IN(w->sides, message), SABER_EP);
}

static void sample_secret(memory *w) {
    masking *const m = &w->masking;
    mask_hash(m, SHAKE128_RATE, SHAKE_SUFFIX, SHARES_IN(w->sides, noise),
              (SABER_L - 1) * NOISE_DISTANCE + NOISE_BYTES, SHARES_IN(w->sides, seed), NULL, 0);
    for (unsigned j = 0; j < SABER_L; j++) {
        const mask_shares s = SHARES_IN(w->sides, secret[j]);
        const mask_shares bits = SHARES_IN(w->sides, noise[j * NOISE_DISTANCE / 4]);
        mask_draw_polynomials(m, SABER_MU);
        mask_noise_1(s.of[0], s.of[1], bits.of[0], bits.of[1], m->pads, FENCE(m));
    }
}

/* Leaves the re-encryption in the planes, beside the edges of the ciphertext. */
static void encrypt(memory *w, const uint8_t *ct, const uint8_t *pk) {
    sample_secret(w);
    load_rounded_row(w, pk, ct);
    enter_v(w);

    const uint8_t *const matrix_seed = pk + SABER_ROUNDED_BYTES;
    fast_sponge hash;
    saber_start_matrix(&hash, matrix_seed);
    for (w->row_number = 0; w->row_number < SABER_L; w->row_number++) {
        for (unsigned j = 0; j < SABER_L; j++) {
            saber_expand_entry(w->spare, &hash, matrix_seed, w->row_number, j);
            load_term_13(&w->row[j], w->spare);
        }
        saber_edges_u(w->edges, rounded_input(ct, w->row_number, w->spare));
        enter_u(w);
    }
}

int mask_decapsulate(uint8_t *shares, const uint8_t *ct, uint8_t *masked_sk, const uint8_t *coins) {
    memory w;
    masking *const m = &w.masking;
    const mask_shares message = SHARES_IN(w.sides, message), key = SHARES_IN(w.sides, key);
    mask_start(m, coins, &w.above, &w.last_zeros, masked_sk);
    mask_refresh_key(m, SHARES_IN(w.sides, secret), SHARES_IN(w.sides, rejection));
    decrypt(&w, ct);

    /* (key, seed) = G(message || H(pk)) */
    mask_hash(m, SHA3_512_RATE, SHA3_SUFFIX, key, 2 * SEED, message, masked_sk + MASKED_PUBLIC_HASH, SEED);
    encrypt(&w, ct, masked_sk);
    mask_keep_if_all_set(m, key, SHARES_IN(w.sides, rejection), SABER_EQ);

    /* ss = H(key || H(ct)) */
    uint8_t ciphertext_hash[SEED] WORD_ALIGNED;
    fast_sha3_256(ciphertext_hash, ct, CRYPTO_CIPHERTEXTBYTES);
    mask_hash(m, SHA3_256_RATE, SHA3_SUFFIX, message, SEED, key, ciphertext_hash, SEED);
    mask_give_secret(m, shares, message);
    return 0;
}
