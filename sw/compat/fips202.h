/*
 * The fips202.h that pqm4 and PQClean code expects, over the SoC's fastest Keccak.
 *
 * With VX_CRYSTALS_FIPS202 it is that of the reference code of Kyber and Dilithium instead. There
 * shake128_absorb takes a part of the message, and in PQClean all of it.
 */
#ifndef COMPAT_FIPS202_H
#define COMPAT_FIPS202_H

#include <stddef.h>
#include <stdint.h>

#define SHAKE128_RATE 168
#define SHAKE256_RATE 136
#define SHA3_256_RATE 136
#define SHA3_384_RATE 104
#define SHA3_512_RATE 72

typedef struct {
    uint32_t lanes[50];
    size_t position;
} vx_sponge;

typedef vx_sponge shake128ctx, shake256ctx, shake128incctx, shake256incctx;
typedef vx_sponge sha3_256incctx, sha3_384incctx, sha3_512incctx;

void vx_sponge_init(vx_sponge *hash);
void vx_sponge_absorb(vx_sponge *hash, size_t rate, const uint8_t *in, size_t length);
void vx_sponge_finish(vx_sponge *hash, size_t rate, uint8_t suffix);
void vx_sponge_squeeze(vx_sponge *hash, size_t rate, uint8_t *out, size_t length);

/* These have names of their own in the link, as hash/fips202.h has the plain ones. */
void vx_shake128(uint8_t *out, size_t out_length, const uint8_t *in, size_t length);
void vx_shake256(uint8_t *out, size_t out_length, const uint8_t *in, size_t length);
void vx_sha3_256(uint8_t *out, const uint8_t *in, size_t length);
void vx_sha3_384(uint8_t *out, const uint8_t *in, size_t length);
void vx_sha3_512(uint8_t *out, const uint8_t *in, size_t length);

/* cSHAKE (SP 800-185) with no name, and a customization of two little-endian bytes. */
void vx_cshake_simple(vx_sponge *hash, size_t rate, uint16_t customization, const uint8_t *in, size_t length);

#define VX_CONTEXT(name)                                                                                     \
    static inline void name##_ctx_clone(vx_sponge *copy, const vx_sponge *hash) {                            \
        *copy = *hash;                                                                                       \
    }                                                                                                        \
    static inline void name##_ctx_release(vx_sponge *hash) {                                                 \
        (void)hash;                                                                                          \
    }

#define VX_INCREMENTAL(name, rate)                                                                           \
    VX_CONTEXT(name##_inc)                                                                                   \
    static inline void name##_inc_init(vx_sponge *hash) {                                                    \
        vx_sponge_init(hash);                                                                                \
    }                                                                                                        \
    static inline void name##_inc_absorb(vx_sponge *hash, const uint8_t *in, size_t length) {                \
        vx_sponge_absorb(hash, rate, in, length);                                                            \
    }

#define VX_SHAKE(name, rate)                                                                                 \
    VX_CONTEXT(name)                                                                                         \
    VX_INCREMENTAL(name, rate)                                                                               \
    static inline void name(uint8_t *out, size_t out_length, const uint8_t *in, size_t length) {             \
        vx_##name(out, out_length, in, length);                                                              \
    }                                                                                                        \
    static inline void name##_inc_finalize(vx_sponge *hash) {                                                \
        vx_sponge_finish(hash, rate, 0x1F);                                                                  \
    }                                                                                                        \
    static inline void name##_inc_squeeze(uint8_t *out, size_t length, vx_sponge *hash) {                    \
        vx_sponge_squeeze(hash, rate, out, length);                                                          \
    }                                                                                                        \
    static inline void name##_absorb_once(vx_sponge *hash, const uint8_t *in, size_t length) {               \
        name##_inc_init(hash);                                                                               \
        name##_inc_absorb(hash, in, length);                                                                 \
        name##_inc_finalize(hash);                                                                           \
    }                                                                                                        \
    static inline void name##_squeezeblocks(uint8_t *out, size_t blocks, vx_sponge *hash) {                  \
        vx_sponge_squeeze(hash, rate, out, blocks * rate);                                                   \
    }

#define VX_SHA3(name, rate)                                                                                  \
    VX_INCREMENTAL(name, rate)                                                                               \
    static inline void name(uint8_t *out, const uint8_t *in, size_t length) {                                \
        vx_##name(out, in, length);                                                                          \
    }                                                                                                        \
    static inline void name##_inc_finalize(uint8_t *out, vx_sponge *hash) {                                  \
        vx_sponge_finish(hash, rate, 0x06);                                                                  \
        vx_sponge_squeeze(hash, rate, out, (200 - rate) / 2);                                                \
    }

#define VX_SIMPLE(name, rate)                                                                                \
    static inline void name##_absorb(vx_sponge *hash, uint16_t customization, const uint8_t *in,             \
                                     size_t length) {                                                        \
        vx_cshake_simple(hash, rate, customization, in, length);                                             \
    }                                                                                                        \
    static inline void name##_squeezeblocks(uint8_t *out, size_t blocks, vx_sponge *hash) {                  \
        vx_sponge_squeeze(hash, rate, out, blocks * rate);                                                   \
    }                                                                                                        \
    static inline void name(uint8_t *out, size_t out_length, uint16_t customization, const uint8_t *in,      \
                            size_t length) {                                                                 \
        vx_sponge hash;                                                                                      \
        name##_absorb(&hash, customization, in, length);                                                     \
        vx_sponge_squeeze(&hash, rate, out, out_length);                                                     \
    }

VX_SIMPLE(cshake128_simple, SHAKE128_RATE)
VX_SIMPLE(cshake256_simple, SHAKE256_RATE)
VX_SHAKE(shake128, SHAKE128_RATE)
VX_SHAKE(shake256, SHAKE256_RATE)
VX_SHA3(sha3_256, SHA3_256_RATE)
VX_SHA3(sha3_384, SHA3_384_RATE)
VX_SHA3(sha3_512, SHA3_512_RATE)

#ifdef VX_CRYSTALS_FIPS202
typedef vx_sponge keccak_state;
#define shake128_init shake128_inc_init
#define shake128_absorb shake128_inc_absorb
#define shake128_finalize shake128_inc_finalize
#define shake128_squeeze shake128_inc_squeeze
#define shake256_init shake256_inc_init
#define shake256_absorb shake256_inc_absorb
#define shake256_finalize shake256_inc_finalize
#define shake256_squeeze shake256_inc_squeeze
#else
#define shake128_absorb shake128_absorb_once
#define shake256_absorb shake256_absorb_once
#endif

#endif
