/* ML-DSA.KeyGen, algorithms 1 and 6. */
#include "common/coins.h"
#include "mldsa/api.h"
#include "mldsa/sample.h"

typedef struct {
    mldsa_scratch scratch;
    mldsa_poly s1[MLDSA_L], t;
    mldsa_row row;
    mldsa_small small;
    word t1[MLDSA_WORDS(MLDSA_T1_BITS)];
    uint16_t t0[MLDSA_N];
    uint8_t seeds[2 * MLDSA_SEED_BYTES + MLDSA_HASH_BYTES]; /* rho, rho' and K */
} keypair_memory;

static void sample_and_store(keypair_memory *m, uint8_t *sk, unsigned index) {
    const size_t length = MLDSA_BYTES(MLDSA_ETA_BITS);
    mldsa_sample_small(&m->scratch, &m->small, m->seeds + MLDSA_SEED_BYTES, index);
    mldsa_pack_small(m->scratch.bytes, &m->small.poly);
    copy_bytes(sk + MLDSA_SK_S + index * length, m->scratch.bytes, length);
}

static NEVER_INLINE void generate(uint8_t *pk, uint8_t *sk, const uint8_t *coins) {
    keypair_memory m;
    copy_bytes(m.seeds, coins, MLDSA_SEED_BYTES);
    m.seeds[MLDSA_SEED_BYTES] = MLDSA_K;
    m.seeds[MLDSA_SEED_BYTES + 1] = MLDSA_L;
    shake256(m.seeds, sizeof m.seeds, m.seeds, MLDSA_SEED_BYTES + 2);
    declassify(m.seeds, MLDSA_SEED_BYTES, "the seed of the matrix");

    for (unsigned i = 0; i < MLDSA_L; i++) {
        sample_and_store(&m, sk, i);
        copy_bytes(&m.s1[i], &m.small.poly, sizeof m.s1[i]);
        mldsa_ntt(&m.s1[i]);
    }
    for (unsigned i = 0; i < MLDSA_K; i++) {
        mldsa_sample_row(&m.scratch, &m.row, m.seeds, i);
        mldsa_dot(&m.t, m.row.entries, m.s1);
        mldsa_intt(&m.t);
        sample_and_store(&m, sk, MLDSA_L + i);
        mldsa_add(&m.t, &m.small.poly);
        mldsa_power2round(m.t1, m.t0, &m.t);
        mldsa_pack_t0(m.scratch.bytes, m.t0);
        copy_bytes(pk + MLDSA_PK_T1 + i * sizeof m.t1, m.t1, sizeof m.t1);
        copy_bytes(sk + MLDSA_SK_T0 + i * MLDSA_BYTES(MLDSA_D), m.scratch.bytes, MLDSA_BYTES(MLDSA_D));
    }
    copy_bytes(pk, m.seeds, MLDSA_SEED_BYTES);
    copy_bytes(sk, m.seeds, MLDSA_SEED_BYTES);
    copy_bytes(sk + MLDSA_SK_KEY, m.seeds + MLDSA_SEED_BYTES + MLDSA_HASH_BYTES, MLDSA_SEED_BYTES);
    shake256(sk + MLDSA_SK_PUBLIC_HASH, MLDSA_HASH_BYTES, pk, CRYPTO_PUBLICKEYBYTES);
}

int crypto_sign_keypair_derand(uint8_t *pk, uint8_t *sk, const uint8_t *coins) {
    generate(pk, sk, coins);
    keccak_forget();
    wipe_traces(MLDSA_STACK_BYTES(keypair_memory));
    return 0;
}

int crypto_sign_keypair(uint8_t *pk, uint8_t *sk) {
    WITH_COINS(CRYPTO_KEYPAIRCOINBYTES, crypto_sign_keypair_derand(pk, sk, coins));
}
