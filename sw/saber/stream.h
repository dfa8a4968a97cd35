/*
 * Reading a SHAKE128 stream at constant places. On the Keccak unit a read is then a few instructions, and
 * does not move the sponge's position, so it cannot be mixed with fast_sponge_squeeze.
 *
 * `offset` is where the stream stands, in bytes from the start of any earlier block. It and the length are
 * constants, and whole lanes. No read is longer than a matrix entry.
 */
#ifndef SABER_STREAM_H
#define SABER_STREAM_H

#include "hash/fast.h"
#include "saber/steps.h"

#ifdef KECCAK_IN_UNIT

/* The compiler unrolls nested loops whole only if their counts are fixed, so each runs to its most. */
#define MOST_PIECES (SABER_BYTES(SABER_EQ) / SHAKE128_RATE + 2)

/* Reads on from byte `done` of `out`, to the end of a block at most. Returns how many bytes are done then. */
ALWAYS_INLINE size_t read_piece(word *out, size_t offset, size_t length, size_t done) {
    const size_t position = (offset + done) % SHAKE128_RATE, room = SHAKE128_RATE - position;
    const size_t bytes = length - done < room ? length - done : room;
    if (bytes > 0) {
        vx_ksqueeze(out + done / 4, position / KECCAK_LANE_BYTES, (int)(bytes / KECCAK_LANE_BYTES));
    }
    if (bytes == room) {
        vx_kpermute();
    }
    return done + bytes;
}

ALWAYS_INLINE void read_stream(word *out, fast_sponge *hash, size_t offset, size_t length) {
    (void)hash;
    size_t done = 0;
    UNROLLED for (unsigned piece = 0; piece < MOST_PIECES; piece++) {
        done = read_piece(out, offset, length, done);
    }
}

/* The bytes from `offset` to the end of a block that has been begun. */
#define HEAD_BYTES(offset) ((SHAKE128_RATE - (offset) % SHAKE128_RATE) % SHAKE128_RATE)

#else

#define HEAD_BYTES(offset) 0

ALWAYS_INLINE void read_stream(word *out, fast_sponge *hash, size_t offset, size_t length) {
    (void)offset;
    fast_sponge_squeeze(hash, (uint8_t *)out, length);
}

#endif

#if defined(KECCAK_IN_UNIT) && defined(VX_HAS_BITFIELD)
#define UNPACKS_INLINE

/* Vector n has eight coefficients, and passes through register n % 16. It is stored four loads later. */
#define LOADS_AHEAD 4
#define MOST_VECTORS (2 * SHAKE128_RATE / SABER_EQ + 1)
ALWAYS_INLINE const void *unpack_vectors(saber_poly *out, const void *fields, int width, unsigned first,
                                         unsigned end) {
    UNROLLED for (unsigned step = 0; step < MOST_VECTORS + LOADS_AHEAD; step++) {
        const unsigned n = first + step;
        if (n < end) {
            fields = vx_vldb_h(n % 16, fields, width);
        }
        if (step >= LOADS_AHEAD && n - LOADS_AHEAD < end) {
            vx_vst((n - LOADS_AHEAD) % 16, out, 16 * (int)(n - LOADS_AHEAD));
        }
    }
    return fields;
}

#endif

/*
 * read_residues is read_stream of 13-bit fields into `packed`, and then saber_unpack_residues. The first
 * `head` bytes have been read already, and are less than a block.
 */
#if defined(UNPACKS_INLINE) && !defined(VX_PROVIDES_saber_unpack_residues) &&                                \
    !defined(VX_PROVIDES_saber_unpack_13)

/* Each piece is unpacked while the next block is permuted. */
ALWAYS_INLINE void read_residues(saber_poly *out, packed_poly packed, fast_sponge *hash, size_t offset,
                                 size_t head) {
    (void)hash;
    const size_t length = SABER_BYTES(SABER_EQ), vector_bytes = SABER_EQ;
    const void *fields = packed;
    size_t done = head;
    UNROLLED for (unsigned piece = 0; piece < MOST_PIECES; piece++) {
        const size_t unpacked = piece == 0 ? 0 : done;
        done = read_piece(packed, offset, length, done);
        fields = unpack_vectors(out, fields, SABER_EQ, unpacked / vector_bytes, done / vector_bytes);
    }
}

#else

ALWAYS_INLINE void read_residues(saber_poly *out, packed_poly packed, fast_sponge *hash, size_t offset,
                                 size_t head) {
    read_stream(packed + head / 4, hash, offset + head, SABER_BYTES(SABER_EQ) - head);
    saber_unpack_residues(out, packed);
}

#endif
#endif
