/* Ways through the headers of sw/hash, for test_hashing.py. */
#include "hash/fips202.h"
#include "hash/sampling.h"
#include "platform/units.h"

#define EXPORTED __attribute__((visibility("default")))

/* Each buffer starts `skew` bytes late. The output is 32 + 64 + `length` bytes. */
EXPORTED void one_call(uint8_t *out, const uint8_t *in, size_t length, size_t skew) {
    sha3_256(out + skew, in + skew, length);
    sha3_512(out + skew + 32, in + skew, length);
    shake128(out + skew + 96, length, in + skew, length);
}

/* SHAKE256, absorbed and squeezed in pieces. */
EXPORTED void in_pieces(uint8_t *out, const uint8_t *in, size_t piece, size_t pieces) {
    sponge hash;
    sponge_start(&hash, SHAKE256_RATE);
    for (size_t i = 0; i < pieces; i++) {
        sponge_absorb(&hash, in + i * piece, piece);
    }
    sponge_finish(&hash, SHAKE_SUFFIX);
    for (size_t i = 0; i < pieces; i++) {
        sponge_squeeze(&hash, out + i * piece, piece);
    }
}

/* Lengths that the compiler knows: SHA3-256 of two whole blocks, then SHAKE256 in pieces that cross blocks.
 */
EXPORTED void known_lengths(uint8_t *out, const uint8_t *in) {
    fast_sponge hash;
    fast_sha3_256(out, in, 2 * SHA3_256_RATE);
    fast_sponge_start(&hash, SHAKE256_RATE);
    fast_sponge_absorb(&hash, in, 32);
    fast_sponge_absorb(&hash, in + 32, 104);
    fast_sponge_absorb(&hash, in + 136, 40);
    fast_sponge_absorb(&hash, in + 176, 360);
    fast_sponge_finish(&hash, SHAKE_SUFFIX);
    fast_sponge_squeeze(&hash, out + 32, 8);
    fast_sponge_squeeze(&hash, out + 40, 280);
}

/* Three streams of 200 bytes, squeezed in turn: SHAKE128, SHAKE256, and a copy of the first. */
EXPORTED void side_by_side(uint8_t *out, const uint8_t *in, size_t length) {
    sponge streams[3];
    shake128_start(&streams[0], in, length);
    sponge_start(&streams[1], SHAKE256_RATE);
    sponge_absorb(&streams[1], in, length);
    streams[2] = streams[0];
    sponge_finish(&streams[1], SHAKE_SUFFIX);
    for (size_t done = 0; done < 200; done += 40) {
        for (size_t i = 0; i < 3; i++) {
            uint8_t digest[32];
            sha3_256(digest, in, length);
            sponge_squeeze(&streams[i], out + 200 * i + done, 40);
        }
    }
}

/* Two blocks and a lane of SHAKE128, of a seed and a two-byte counter. */
EXPORTED void padded(word *out, word seed[PADDED_WORDS(34)], uint32_t counter) {
    fast_sponge hash;
    end_message(seed, 34, counter, SHAKE_SUFFIX);
    fast_sponge_start_padded(&hash, SHAKE128_RATE, seed, 34);
    fast_sponge_read(&hash, SHAKE128_RATE, out, 2 * SHAKE128_RATE);
    fast_sponge_next_block(&hash);
    fast_sponge_read(&hash, SHAKE128_RATE, out + 2 * SHAKE128_RATE / 4, 8);
}

#ifdef SPONGE_SAMPLES
/* Halfwords from SHAKE128's first block, and words from its second. Each list ends with -1. */
EXPORTED void sampled(int16_t *halfwords, int32_t *words, const uint8_t *seed) {
    fast_sponge hash;
    fast_shake128_start(&hash, seed, 32);
    *fast_sponge_sample_halfwords(halfwords, SHAKE128_RATE, 3000, 12) = -1;
    fast_sponge_next_block(&hash);
    *fast_sponge_sample_words(words, SHAKE128_RATE, 5000000, 24) = -1;
}
#endif

#ifdef SPONGE_GATHERS
/*
 * Halfwords from three blocks of SHAKE128, and then words from five, each in 1,024 bytes. A switch of tasks
 * comes between. `out` ends with the two counts, and with the buffer after its wipe.
 */
EXPORTED void gathered(uint8_t *out, word seed[PADDED_WORDS(34)]) {
    static _Alignas(16) struct {
        uint32_t offset; /* since a task's block from malloc may lie anywhere */
        vx_units units;
    } task;
    _Static_assert(_Alignof(vx_units) == 4, "a word's alignment is enough");
    struct {
        _Alignas(GATHERED_ROW_BYTES) uint8_t halfwords[GATHERED_BYTES], words[GATHERED_BYTES];
        uint32_t counts[4];
        uint8_t wiped[GATHERED_BYTES];
    } result = {0};
    fast_sponge hash;
    end_message(seed, 34, 0, SHAKE_SUFFIX);
    fast_sponge_load_padded(&hash, SHAKE128_RATE, seed, 34);
    fast_sponge_gather_halfwords(SHAKE128_RATE, 3000, 12, 3);
    fast_sponge_load_padded(&hash, SHAKE128_RATE, seed, 34);
    result.counts[0] = fast_sponge_deliver(result.halfwords, GATHERED_BYTES);
    fast_sponge_gather_words(SHAKE128_RATE, 8000000, 24, 5);
    vx_save_units(&task.units);
    fast_sponge_wipe_gathered();
    vx_restore_units(&task.units);
    result.counts[1] = fast_sponge_deliver(result.words, GATHERED_BYTES);
    fast_sponge_wipe_gathered();
    fast_sponge_deliver(result.wiped, GATHERED_BYTES);
    fast_sponge_wipe_gathered();
    __builtin_memcpy(out, &result, sizeof result);
}
#endif
