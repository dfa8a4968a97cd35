/*
 * Calls of the library, interrupted by a handler in plain C that calls the library too. Each job gives a
 * checksum of its outputs, which must be the same as when it runs alone. Prints every pair that fails.
 */
#include <stdio.h>
#include <string.h>
#include <vexsaber/lightsaber.h>
#include <vexsaber/ml-dsa-44.h>
#include <vexsaber/ml-kem-512.h>

#include "common/secret.h"
#include "hash/fips202.h"
#include "platform/platform.h"

#define COUNT(array) (sizeof array / sizeof *array)

typedef struct {
    uint8_t first[2560], second[2560];
    size_t length;
} outputs;

static const uint8_t coins[200] WORD_ALIGNED = {1, 2, 3, [40] = 4, [70] = 5};
/* No more than is needed, for the stack takes the rest of the RAM, and two signings must fit there. */
static outputs saber_keys, kem_keys, dsa_keys, dsa_signed, outer_out;
static uint8_t saber_sealed[LIGHTSABER_CRYPTO_CIPHERTEXTBYTES] WORD_ALIGNED;
static uint8_t kem_sealed[ML_KEM_512_CRYPTO_CIPHERTEXTBYTES] WORD_ALIGNED;

static int hash(outputs *out) {
    sha3_256(out->first, coins, sizeof coins);
    return 0;
}

static int stream(outputs *out) {
    sponge state;
    sponge_start(&state, SHAKE256_RATE);
    sponge_absorb(&state, coins, sizeof coins);
    sponge_finish(&state, SHAKE_SUFFIX);
    sponge_squeeze(&state, out->first, 144);
    wipe(&state, sizeof state);
    keccak_forget();
    return 0;
}

static int check_keys(outputs *out) {
    (void)out;
    return ml_kem_512_crypto_kem_check_pk(kem_keys.first, ML_KEM_512_CRYPTO_PUBLICKEYBYTES) |
           ml_kem_512_crypto_kem_check_sk(kem_keys.second, ML_KEM_512_CRYPTO_SECRETKEYBYTES);
}

#define KEM_JOBS(name, prefix)                                                                               \
    static int name##_keygen(outputs *out) {                                                                 \
        return prefix##crypto_kem_keypair_derand(out->first, out->second, coins);                            \
    }                                                                                                        \
    static int name##_encaps(outputs *out) {                                                                 \
        return prefix##crypto_kem_enc_derand(out->first, out->second, name##_keys.first, coins);             \
    }                                                                                                        \
    static int name##_decaps(outputs *out) {                                                                 \
        return prefix##crypto_kem_dec(out->first, name##_sealed, name##_keys.second);                        \
    }
KEM_JOBS(saber, lightsaber_)
KEM_JOBS(kem, ml_kem_512_)

#ifdef WITH_SIGNATURES
static int dsa_keygen(outputs *out) {
    return ml_dsa_44_crypto_sign_keypair_derand(out->first, out->second, coins);
}

static int dsa_sign(outputs *out) {
    return ml_dsa_44_crypto_sign_signature_ctx_derand(out->first, &out->length, coins, sizeof coins, NULL, 0,
                                                      dsa_keys.second, coins);
}

static int dsa_verify(outputs *out) {
    (void)out;
    return ml_dsa_44_crypto_sign_verify(dsa_signed.first, dsa_signed.length, coins, sizeof coins,
                                        dsa_keys.first);
}
#endif

/* Some leave their outputs for the later ones. */
static struct {
    int (*run)(outputs *);
    void *kept;
    size_t kept_bytes;
    uint32_t checksum, cycles;
} jobs[] = {
    {hash},
    {stream},
    {saber_keygen, &saber_keys, sizeof saber_keys},
    {saber_encaps, &saber_sealed, sizeof saber_sealed},
    {saber_decaps},
    {kem_keygen, &kem_keys, sizeof kem_keys},
    {kem_encaps, &kem_sealed, sizeof kem_sealed},
    {kem_decaps},
    {check_keys},
#ifdef WITH_SIGNATURES
    {dsa_keygen, &dsa_keys, sizeof dsa_keys},
    {dsa_sign, &dsa_signed, sizeof dsa_signed},
    {dsa_verify},
#endif
};

/* The first bytes of each output depend on all the work. */
#define CHECKED_BYTES 32
static uint32_t checksum(int status, outputs *out) {
    uint32_t sum = (uint32_t)status;
    for (unsigned i = 0; i < CHECKED_BYTES; i++) {
        sum = 31 * sum + out->first[i] + 256u * out->second[i];
        sum += out->second[700 + i];
    }
    return sum;
}

static void clear(outputs *out) {
    memset(out->first, 0, CHECKED_BYTES);
    memset(out->second, 0, CHECKED_BYTES);
    memset(out->second + 700, 0, CHECKED_BYTES);
}

static volatile unsigned inner_job, inner_is_right, has_fired;

__attribute__((interrupt, aligned(4))) static void handler(void) {
    static outputs out;
    __asm__ volatile("csrw mie, zero");
    clear(&out);
    inner_is_right = checksum(jobs[inner_job].run(&out), &out) == jobs[inner_job].checksum;
    has_fired = 1;
}

static unsigned fails(unsigned outer, unsigned inner, uint32_t delay) {
    clear(&outer_out);
    inner_job = inner;
    has_fired = 0;
    VX_REGISTER(VX_TIMER) = delay;
    __asm__ volatile("csrw mie, %0" : : "r"(0x80) : "memory");
    const int status = jobs[outer].run(&outer_out);
    while (!has_fired) {
    }
    const unsigned outer_is_right = checksum(status, &outer_out) == jobs[outer].checksum;
    if (!outer_is_right || !inner_is_right) {
        printf("job %u (%u), after %lu cycles job %u (%u)\n", outer, outer_is_right, delay, inner,
               inner_is_right);
    }
    return !outer_is_right || !inner_is_right;
}

int main(void) {
    for (unsigned i = 0; i < COUNT(jobs); i++) {
        clear(&outer_out);
        const uint32_t start = (uint32_t)vx_cycles();
        const int status = jobs[i].run(&outer_out);
        jobs[i].cycles = (uint32_t)vx_cycles() - start;
        jobs[i].checksum = checksum(status, &outer_out);
        if (status != 0) {
            return 2;
        }
        if (jobs[i].kept) {
            memcpy(jobs[i].kept, &outer_out, jobs[i].kept_bytes);
        }
    }
    __asm__ volatile("csrw mtvec, %0; csrsi mstatus, 8" : : "r"(handler));
    unsigned failures = 0, runs = 0;
    for (unsigned outer = 0; outer < COUNT(jobs); outer++) {
        for (unsigned n = 0; n < INTERRUPTS_EACH; n++, runs++) {
            const unsigned inner = (outer * INTERRUPTS_EACH + 5 * n + outer) % COUNT(jobs);
            failures += fails(outer, inner, jobs[outer].cycles / (INTERRUPTS_EACH + 1) * (n + 1));
        }
    }
#ifdef EACH_CYCLE
    /* Which takes in every instruction of a claim and of a release. */
    for (uint32_t delay = 1; delay < jobs[0].cycles; delay++, runs++) {
        failures += fails(0, 0, delay);
    }
#endif
    printf("%u of %u failed\n", failures, runs);
    return 0;
}
