/* The portable kernels that take each coefficient by itself. */
#include "common/binomial.h"
#include "mlkem/poly.h"
#include "mlkem/reduce.h"
#include "mlkem/sample.h"

#define AT(poly) ((poly)->coefficients[PLACE])

/* The 2 lifts an exact multiple of q over the fraction's error. */
ALWAYS_INLINE int32_t canonical(int16_t x) {
    return x - ((mlkem_fraction(x) + 2) >> 26) * MLKEM_Q;
}

/* x 2^d / q is at least 1 / 2q from a tie, which is 4.9 units of the fraction at d = 11. */
ALWAYS_INLINE int32_t compressed(int16_t x, unsigned d) {
    return (mlkem_fraction(x) + (1 << (25 - d))) >> (26 - d);
}

ALWAYS_INLINE int16_t decompressed(uint32_t y, unsigned d) {
    return (int16_t)((y * MLKEM_Q + (1u << (d - 1))) >> d);
}

REPLACEABLE void mlkem_add(mlkem_poly *restrict f, const mlkem_poly *restrict addend) {
    EACH_COEFFICIENT(16, AT(f) = (int16_t)(AT(f) + AT(addend)));
}

REPLACEABLE void mlkem_subtract(mlkem_poly *restrict f, const mlkem_poly *restrict subtrahend) {
    EACH_COEFFICIENT(16, AT(f) = (int16_t)(AT(f) - AT(subtrahend)));
}

REPLACEABLE int16_t *mlkem_reject(int16_t *restrict out, const word *restrict block) {
    ROLLED for (const word *end = block + MLKEM_BLOCK_FIELDS * 12 / 32; block != end; block += 6) {
        UNROLLED for (unsigned i = 0; i < 16; i++) {
            const uint32_t candidate = unsigned_field(block, i, 12);
            *out = (int16_t)candidate;
            out += candidate < MLKEM_Q;
        }
    }
    return out;
}

int16_t *mlkem_reject_up_to(int16_t *restrict out, const word *restrict block, const int16_t *end) {
    ROLLED for (const word *last = block + MLKEM_BLOCK_FIELDS * 12 / 32; block != last; block += 3) {
        UNROLLED for (unsigned i = 0; i < 8; i++) {
            const uint32_t candidate = unsigned_field(block, i, 12);
            *out = (int16_t)candidate;
            out += candidate < MLKEM_Q;
            if (out == end) {
                return out;
            }
        }
    }
    return out;
}

#if MLKEM_GATHERS
/* Three lanes at a time, since a few coefficients are missing, and a whole block would take stack. */
void mlkem_complete_entry(mlkem_poly *entry, size_t count, word padded_seed[MLKEM_PADDED_SEED_WORDS],
                          uint32_t indices) {
    enum { LANES = 3, FIELDS = 64 * LANES / 12 };
    fast_sponge hash;
    end_message(padded_seed, MLKEM_SEED_BYTES + 2, indices, SHAKE_SUFFIX);
    fast_sponge_load_padded(&hash, SHAKE128_RATE, padded_seed, MLKEM_SEED_BYTES + 2);
    ROLLED for (unsigned block = 0; block <= MLKEM_GATHERED_BLOCKS; block++) {
        fast_sponge_next_block(&hash);
    }
    for (size_t lane = 0;; lane += LANES) {
        if (lane == SHAKE128_RATE / KECCAK_LANE_BYTES) {
            fast_sponge_next_block(&hash);
            lane = 0;
        }
        word fields[2 * LANES];
        keccak_squeeze(&hash.state, lane, fields, LANES);
        UNROLLED for (unsigned i = 0; i < FIELDS; i++) {
            const uint32_t candidate = unsigned_field(fields, i, 12);
            entry->coefficients[count] = (int16_t)candidate;
            count += candidate < MLKEM_Q;
            if (count == MLKEM_N) {
                return;
            }
        }
    }
}
#endif

ALWAYS_INLINE void sample(mlkem_poly *restrict out, const word *restrict noise, unsigned eta) {
    EACH_COEFFICIENT(2 * eta, AT(out) = (int16_t)binomial_field(GROUP_OF(noise, 2 * eta), i, eta));
}

REPLACEABLE void mlkem_sample_1(mlkem_poly *out, const word *noise) {
    sample(out, noise, MLKEM_ETA1);
}

REPLACEABLE void mlkem_sample_2(mlkem_poly *out, const word *noise) {
    sample(out, noise, MLKEM_ETA2);
}

REPLACEABLE void mlkem_encode(word *packed_12, const mlkem_poly *f) {
    PACK_EACH(packed_12, 12, 0, canonical(AT(f)));
}

REPLACEABLE void mlkem_decode(mlkem_poly *restrict out, const word *restrict packed_12) {
    EACH_COEFFICIENT(12, AT(out) = (int16_t)FIELD(packed_12, 12));
}

/* At the top of a word, the bits below a field cannot change the comparison. */
REPLACEABLE bool mlkem_is_reduced(const word *packed_12) {
    uint32_t excess = 0;
    EACH_COEFFICIENT(12, excess |= field_at_top(GROUP_OF(packed_12, 12), i, 12) >= (uint32_t)MLKEM_Q << 20);
    return excess == 0;
}

#define COMPRESSION(name, d)                                                                                 \
    REPLACEABLE void mlkem_compress_##name(word *packed, const mlkem_poly *f) {                              \
        PACK_EACH(packed, d, 0, compressed(AT(f), d));                                                       \
    }                                                                                                        \
    REPLACEABLE void mlkem_decompress_##name(mlkem_poly *restrict out, const word *restrict packed) {        \
        EACH_COEFFICIENT(d, AT(out) = decompressed(FIELD(packed, d), d));                                    \
    }

COMPRESSION(u, MLKEM_DU)
COMPRESSION(v, MLKEM_DV)
COMPRESSION(message, 1)
