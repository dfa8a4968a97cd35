/* A toy KEM that rejects as round-3 Kyber does, and hashes the ciphertext into its secret. FAULT spoils it.
 */
#include <string.h>

#include "fips202.h"
#include "randombytes.h"

#define N 32
#define CRYPTO_ALGNAME "Rejecting toy"
#define CRYPTO_PUBLICKEYBYTES N
#define CRYPTO_SECRETKEYBYTES (2 * N)
#define CRYPTO_CIPHERTEXTBYTES (2 * N)
#define CRYPTO_BYTES N

enum {
    NONE,
    NO_COMPARISON,
    SKIPS_A_BYTE,
    SIGNED_FOLD,
    SUM_FOLD,
    XOR_FOLD,
    PUBLIC_SECRET,
    PUBLIC_AND_NO_COINS,
    COPIED_SECRET,
    ONE_SECRET_BYTE,
    UNHASHED,
    HYBRID,
    FEW_BITS,
    SELDOM_WRONG,
    FAR_STORE,
    EXPLICIT
};

/* The secret key is the public one, which is the pad, and then the secret of rejection. */
int crypto_kem_keypair(uint8_t *pk, uint8_t *sk) {
    randombytes(pk, N);
    memcpy(sk, pk, N);
    if (FAULT == PUBLIC_AND_NO_COINS) {
        memset(sk + N, 0, N);
    } else if (FAULT == COPIED_SECRET) {
        memcpy(sk + N, pk + N / 2, N / 2);
        memset(sk + N + N / 2, 0, N / 2);
    } else {
        randombytes(sk + N, N);
    }
    return 0;
}

/* The ciphertext is the padded message, and then a tag. */
static void encrypt(uint8_t *ct, const uint8_t *message, const uint8_t *pk) {
    for (unsigned i = 0; i < N; i++) {
        ct[i] = message[i] ^ pk[i];
    }
    shake256(ct + N, N, message, N);
}

static void derive(uint8_t *ss, const uint8_t *key, const uint8_t *ct) {
    uint8_t both[3 * N];
    memcpy(both, key, N);
    memcpy(both + N, ct, FAULT == FEW_BITS ? 0 : 2 * N);
    shake256(ss, N, both, FAULT == FEW_BITS ? N : sizeof both);
}

int crypto_kem_enc(uint8_t *ct, uint8_t *ss, const uint8_t *pk) {
    uint8_t message[N];
    randombytes(message, N);
    encrypt(ct, message, pk);
    derive(ss, message, ct);
    ss[0] ^= FAULT == SELDOM_WRONG && ss[1] % 64 == 63;
#ifdef __riscv
    if (FAULT == FAR_STORE) {
        ct[-700] = 1;
    }
#endif
    return 0;
}

static int differs(const uint8_t *left, const uint8_t *right) {
    uint8_t fold = 0;
    for (unsigned i = 0; i < 2 * N; i++) {
        const uint8_t difference = (FAULT == SKIPS_A_BYTE && i == N + 5) || (FAULT == HYBRID && i >= N + 16)
                                       ? 0
                                       : left[i] ^ right[i];
        fold = FAULT == SUM_FOLD   ? fold + difference
               : FAULT == XOR_FOLD ? fold ^ difference
                                   : fold | difference;
    }
    return FAULT == SIGNED_FOLD ? (uint8_t)-fold >> 7 : FAULT != NO_COMPARISON && fold;
}

int crypto_kem_dec(uint8_t *ss, const uint8_t *ct, const uint8_t *sk) {
    uint8_t message[N], again[2 * N];
    for (unsigned i = 0; i < N; i++) {
        message[i] = ct[i] ^ sk[i];
    }
    encrypt(again, message, sk);
    const int rejects = differs(again, ct);
    uint8_t secret[N] = {0};
    memcpy(secret, FAULT == PUBLIC_SECRET || FAULT == PUBLIC_AND_NO_COINS ? sk : sk + N,
           FAULT == ONE_SECRET_BYTE ? 1 : N);
    derive(ss, rejects && FAULT != FEW_BITS ? secret : message, ct);
    ss[0] ^= FAULT == FEW_BITS && rejects ? sk[N] | 1 : 0;
    for (unsigned i = 0; i < N && FAULT == UNHASHED && rejects; i++) {
        ss[i] = secret[i] ^ ct[i];
    }
    return FAULT == EXPLICIT ? -rejects : 0;
}
