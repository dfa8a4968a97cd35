/* The steps of the search that numpy is slow at, each for many rows at once. The host is little-endian. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define N 256
#define WAYS 8
#define UNROLLED _Pragma("GCC unroll 25")

/* The same lane of several states. */
typedef uint64_t lanes __attribute__((vector_size(8 * WAYS)));
#define ROTATED(x, n) ((x) << (n) | (x) >> (64 - (n)) % 64)

/* Keccak-f[1600], with its offsets and round constants worked out as FIPS 202 defines them. */
static void permute(lanes *restrict a) {
    for (unsigned round = 0, lfsr = 1; round < 24; round++) {
        lanes parity[5], b[25];
        UNROLLED for (unsigned x = 0; x < 5; x++) {
            parity[x] = a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20];
        }
        UNROLLED for (unsigned i = 0; i < 25; i++) {
            a[i] ^= parity[(i + 4) % 5] ^ ROTATED(parity[(i + 1) % 5], 1);
        }
        b[0] = a[0];
        unsigned x = 1, y = 0;
        UNROLLED for (unsigned t = 0; t < 24; t++) {
            const unsigned next = (2 * x + 3 * y) % 5;
            b[y + 5 * next] = ROTATED(a[x + 5 * y], (t + 1) * (t + 2) / 2 % 64);
            x = y, y = next;
        }
        UNROLLED for (unsigned i = 0; i < 25; i++) {
            a[i] = b[i] ^ (~b[i / 5 * 5 + (i + 1) % 5] & b[i / 5 * 5 + (i + 2) % 5]);
        }
        uint64_t constant = 0;
        UNROLLED for (unsigned j = 0; j < 7; j++) {
            constant |= (uint64_t)(lfsr & 1) << ((1 << j) - 1);
            lfsr = lfsr << 1 ^ (lfsr >> 7) * 0x171;
        }
        a[0] ^= constant;
    }
}

/* Each row of `in` is padded already. Sizes count lanes, and `rows` is a multiple of WAYS. */
void sponge(uint64_t *out, size_t out_size, const uint64_t *in, size_t in_size, size_t rate, size_t rows) {
    for (; rows > 0; rows -= WAYS, in += WAYS * in_size, out += WAYS * out_size) {
        lanes state[25] = {0};
        for (size_t i = 0, lane = 0; i < in_size; i++, lane++) {
            if (lane == rate) {
                permute(state), lane = 0;
            }
            for (unsigned way = 0; way < WAYS; way++) {
                state[lane][way] ^= in[way * in_size + i];
            }
        }
        for (size_t i = 0, lane = rate; i < out_size; i++, lane++) {
            if (lane == rate) {
                permute(state), lane = 0;
            }
            for (unsigned way = 0; way < WAYS; way++) {
                out[way * out_size + i] = state[lane][way];
            }
        }
    }
}

/* Fields of at most 24 bits, in groups of eight. It reads up to three bytes too many. */
void unpack(int32_t *restrict out, const uint8_t *restrict in, size_t bits, size_t count) {
    for (; count > 0; count -= 8, in += bits) {
        UNROLLED for (unsigned i = 0; i < 8; i++) {
            uint32_t word;
            memcpy(&word, in + i * bits / 8, sizeof word);
            *out++ = word >> i * bits % 8 & ((1u << bits) - 1);
        }
    }
}

/* For each row: N candidates below the bound, how many that took, and the most rejections in a row. */
void reject(int32_t *restrict out, int32_t *taken, int32_t *longest_runs, const int32_t *restrict candidates,
            size_t size, size_t bound, size_t rows) {
    for (; rows > 0; rows--, out += N, candidates += size) {
        size_t i = 0;
        int32_t longest = 0;
        for (int32_t kept = 0, run = 0; kept < N && i < size; i++) {
            const int32_t is_kept = candidates[i] < (int32_t)bound;
            out[kept] = candidates[i];
            kept += is_kept;
            run = (run + 1) & (is_kept - 1);
            longest = run > longest ? run : longest;
        }
        *taken++ = (int32_t)i, *longest_runs++ = longest;
    }
}

/* Algorithm 29 of FIPS 204 on each row of `streams`, and how many bytes it took. `out` starts as zeros. */
void sample_in_ball(int32_t *out, int32_t *taken, const uint8_t *streams, size_t size, size_t tau,
                    size_t rows) {
    for (; rows > 0; rows--, out += N, streams += size) {
        size_t next = 8;
        for (size_t term = 0, i = N - tau; i < N && next < size; next++) {
            if (streams[next] <= i) {
                out[i++] = out[streams[next]];
                out[streams[next]] = 1 - 2 * (streams[term / 8] >> term % 8 & 1);
                term++;
            }
        }
        *taken++ = (int32_t)next;
    }
}
