/*
 * Each operation, with each pair of its buffers laid over each other in several ways. A call must give what
 * it gives for buffers that lie apart, or else return -1 and leave its inputs as they were.
 */
#include <stdio.h>
#include <string.h>

#include "api.h"

#define COUNT(array) (sizeof array / sizeof *array)
#define MOST_BUFFERS 5
#define SLOT_BYTES 2688

typedef struct {
    uint8_t *content; /* of an input, or what an output must hold */
    size_t length;
    enum { IN, OUT } role;
} buffer;

typedef int operation(uint8_t *const at[]);

static uint8_t arena[(MOST_BUFFERS + 2) * SLOT_BYTES] __attribute__((aligned(4)));
static uint8_t coins[96] = {1, 2, 3, [40] = 4, [70] = 5};
static uint8_t pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES];
static unsigned wrong, right, refused;

int randombytes(uint8_t *out, size_t length) {
    memcpy(out, coins, length);
    return 0;
}

static int run(operation *call, const buffer *buffers, unsigned count, uint8_t *const at[]) {
    for (unsigned i = 0; i < count; i++) {
        if (buffers[i].role == IN) {
            memcpy(at[i], buffers[i].content, buffers[i].length);
        }
    }
    return call(at);
}

/* A refusal may set a length to 0. */
static void judge(const char *name, int status, const buffer *buffers, unsigned count, uint8_t *const at[],
                  unsigned moved) {
    int is_wrong = status != 0 && status != -1;
    for (unsigned i = 0; i < count; i++) {
        const int matters = status == 0 ? buffers[i].role == OUT
                                        : buffers[i].role == IN && buffers[moved].length != sizeof(size_t);
        is_wrong |= matters && memcmp(at[i], buffers[i].content, buffers[i].length) != 0;
    }
    if (is_wrong) {
        printf("%s is wrong with buffer %u moved, status %d\n", name, moved, status);
    }
    *(is_wrong ? &wrong : status == 0 ? &right : &refused) += 1;
}

static void try_overlaps(const char *name, operation *call, const buffer *buffers, unsigned count) {
    uint8_t *at[MOST_BUFFERS];
    for (unsigned i = 0; i < count; i++) {
        at[i] = arena + (i + 1) * SLOT_BYTES;
    }
    wrong += run(call, buffers, count, at) != 0;
    for (unsigned i = 0; i < count; i++) {
        memcpy(buffers[i].content, at[i], buffers[i].length);
    }
    for (unsigned moved = 0; moved < count; moved++) {
        for (unsigned fixed = 0; fixed < count && buffers[moved].role == OUT; fixed++) {
            /* Alone in the arena's middle: its start, its last word, and just touching on either side. */
            const int length = (int)buffers[fixed].length, own = (int)buffers[moved].length;
            const int offsets[] = {0, (length - 1) & ~3, -((own - 1) & ~3), (length + 3) & ~3,
                                   -((own + 3) & ~3)};
            for (unsigned n = 0; n < COUNT(offsets) && fixed != moved; n++) {
                static uint8_t pair[3 * SLOT_BYTES] __attribute__((aligned(4)));
                uint8_t *placed[MOST_BUFFERS];
                memcpy(placed, at, sizeof at);
                placed[fixed] = pair + SLOT_BYTES;
                placed[moved] = placed[fixed] + offsets[n];
                const int status = run(call, buffers, count, placed);
                judge(name, status, buffers, count, placed,
                      buffers[fixed].length == sizeof(size_t) ? fixed : moved);
                wrong += n >= 3 && status != 0;
            }
        }
    }
}

#define TRY(call, ...)                                                                                       \
    do {                                                                                                     \
        const buffer buffers[] = {__VA_ARGS__};                                                              \
        try_overlaps(#call, call, buffers, COUNT(buffers));                                                  \
    } while (0)
#define WHOLE(object, role) {(uint8_t *)&object, sizeof object, role}

#ifdef CRYPTO_CIPHERTEXTBYTES

static int keygen(uint8_t *const at[]) {
    return crypto_kem_keypair_derand(at[0], at[1], at[2]);
}

static int encaps(uint8_t *const at[]) {
    return crypto_kem_enc_derand(at[0], at[1], at[2], at[3]);
}

static int decaps(uint8_t *const at[]) {
    return crypto_kem_dec(at[0], at[1], at[2]);
}

static void try_operations(void) {
    static uint8_t ct[CRYPTO_CIPHERTEXTBYTES], ss[CRYPTO_BYTES];
    TRY(encaps, WHOLE(ct, OUT), WHOLE(ss, OUT), WHOLE(pk, IN), {coins, CRYPTO_ENCCOINBYTES, IN});
    TRY(decaps, WHOLE(ss, OUT), WHOLE(ct, IN), WHOLE(sk, IN));
    ct[0] ^= 1;
    TRY(decaps, WHOLE(ss, OUT), WHOLE(ct, IN), WHOLE(sk, IN));
}

#else

#define MESSAGE_BYTES 64

static int keygen(uint8_t *const at[]) {
    return crypto_sign_keypair_derand(at[0], at[1], at[2]);
}

static int sign_mu(uint8_t *const at[]) {
    return crypto_sign_signature_extmu(at[0], (size_t *)at[1], at[2], at[3], at[4]);
}

static int sign_hedged(uint8_t *const at[]) {
    return crypto_sign_signature_ctx(at[0], (size_t *)at[1], at[2], MESSAGE_BYTES, at[3], 12, at[4]);
}

static int sign_attached(uint8_t *const at[]) {
    return crypto_sign(at[0], (size_t *)at[1], at[2], MESSAGE_BYTES, at[3]);
}

static int open_attached(uint8_t *const at[]) {
    return crypto_sign_open(at[0], (size_t *)at[1], at[2], CRYPTO_BYTES + MESSAGE_BYTES, at[3]);
}

static void try_operations(void) {
    static uint8_t sig[CRYPTO_BYTES], sm[CRYPTO_BYTES + MESSAGE_BYTES], m[MESSAGE_BYTES] = {7, [63] = 8};
    static size_t length;
    TRY(sign_mu, WHOLE(sig, OUT), WHOLE(length, OUT), WHOLE(m, IN), WHOLE(sk, IN), {coins, 32, IN});
    TRY(sign_hedged, WHOLE(sig, OUT), WHOLE(length, OUT), WHOLE(m, IN), {coins, 12, IN}, WHOLE(sk, IN));
    TRY(sign_attached, WHOLE(sm, OUT), WHOLE(length, OUT), WHOLE(m, IN), WHOLE(sk, IN));
    TRY(open_attached, WHOLE(m, OUT), WHOLE(length, OUT), WHOLE(sm, IN), WHOLE(pk, IN));
}

#endif

int main(void) {
    TRY(keygen, WHOLE(pk, OUT), WHOLE(sk, OUT), {coins, CRYPTO_KEYPAIRCOINBYTES, IN});
    try_operations();
    printf("%u wrong, %u right, %u refused\n", wrong, right, refused);
    return 0;
}
