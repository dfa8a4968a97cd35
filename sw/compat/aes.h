/* AES encryption (FIPS 197), under the names that PQClean's and pqm4's code expects. */
#ifndef COMPAT_AES_H
#define COMPAT_AES_H

#include <stddef.h>
#include <stdint.h>

#define AES128_KEYBYTES 16
#define AES192_KEYBYTES 24
#define AES256_KEYBYTES 32
#define AESCTR_NONCEBYTES 12
#define AES_BLOCKBYTES 16

typedef struct {
    uint32_t round_keys[15][8]; /* in bit planes: see aes.c */
    unsigned rounds;
} vx_aes_key;

typedef vx_aes_key aes128ctx, aes192ctx, aes256ctx;

void vx_aes_expand(vx_aes_key *key, const uint8_t *bytes, size_t length);
void vx_aes_ecb(uint8_t *out, const uint8_t *in, size_t blocks, const vx_aes_key *key);

/* The stream of the blocks that hold the nonce and then a big-endian counter from 0. */
void vx_aes_ctr(uint8_t *out, size_t length, const uint8_t *nonce, const vx_aes_key *key);

#define VX_AES(name, suffix, key_bytes)                                                                      \
    static inline void name##_ecb_keyexp##suffix(vx_aes_key *key, const uint8_t *bytes) {                    \
        vx_aes_expand(key, bytes, key_bytes);                                                                \
    }                                                                                                        \
    static inline void name##_ctr_keyexp##suffix(vx_aes_key *key, const uint8_t *bytes) {                    \
        vx_aes_expand(key, bytes, key_bytes);                                                                \
    }                                                                                                        \
    static inline void name##_ecb##suffix(uint8_t *out, const uint8_t *in, size_t blocks,                    \
                                          const vx_aes_key *key) {                                           \
        vx_aes_ecb(out, in, blocks, key);                                                                    \
    }                                                                                                        \
    static inline void name##_ctr##suffix(uint8_t *out, size_t length, const uint8_t *nonce,                 \
                                          const vx_aes_key *key) {                                           \
        vx_aes_ctr(out, length, nonce, key);                                                                 \
    }                                                                                                        \
    static inline void name##_ctx_release##suffix(vx_aes_key *key) {                                         \
        (void)key;                                                                                           \
    }

VX_AES(aes128, , AES128_KEYBYTES)
VX_AES(aes192, , AES192_KEYBYTES)
VX_AES(aes256, , AES256_KEYBYTES)

#endif
