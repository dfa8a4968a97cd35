/*
 * NIST's generator in firmware, for a folder that only the SoC can run. What it gives depends on the
 * sizes of the requests, so an unmeasured run notes those, and the measured one gets its coins ready.
 * vexsaber/schemes/outside/oracles.py is the other end.
 */
#include <string.h>

#include "aes.h"

#define MOST_SERIES 64

struct {
    uint8_t key[AES256_KEYBYTES], counter[AES_BLOCKBYTES];
    uint32_t count; /* past MOST_SERIES if the notes overflowed */
    struct {
        uint32_t length, requests;
    } series[MOST_SERIES]; /* of requests of one length */
} vx_generator;

static void note(size_t length) {
    uint32_t count = vx_generator.count;
    if (count == 0 || count > MOST_SERIES || vx_generator.series[count - 1].length != length) {
        vx_generator.count = ++count;
    }
    if (count <= MOST_SERIES) {
        vx_generator.series[count - 1].length = length;
        vx_generator.series[count - 1].requests++;
    }
}

static void stream(uint8_t *out, size_t length, const aes256ctx *key) {
    for (size_t at = 0; at < length; at += AES_BLOCKBYTES) {
        uint8_t block[AES_BLOCKBYTES];
        for (int i = AES_BLOCKBYTES - 1; i >= 0 && ++vx_generator.counter[i] == 0; i--) {
        }
        aes256_ecb(block, vx_generator.counter, 1, key);
        memcpy(out + at, block, length - at < sizeof block ? length - at : sizeof block);
    }
}

/* The link has --wrap=randombytes. */
int __wrap_randombytes(uint8_t *out, size_t length) {
    aes256ctx key;
    uint8_t next[sizeof vx_generator.key + sizeof vx_generator.counter];
    note(length);
    aes256_ecb_keyexp(&key, vx_generator.key);
    stream(out, length, &key);
    stream(next, sizeof next, &key);
    memcpy(vx_generator.key, next, sizeof vx_generator.key);
    memcpy(vx_generator.counter, next + sizeof vx_generator.key, sizeof vx_generator.counter);
    return 0;
}
