/*
 * Key generation on the Toeplitz unit in the least time. It takes A by columns, so each sum grows in the unit
 * until it is whole. The stream gives A by rows, so the entries that come too early wait in RAM. This is a
 * part of toeplitz.h.
 *
 *   unit      one secret, and the sum that is growing
 *   waiting   A without its first column and its last row, packed
 *   operand   the next term
 *   noise     that of the later secrets, during the first column, unless SAMPLES_FROM_KECCAK
 *   result    the last sum, after that
 *   spare     the next term packed, or the caller's
 *   small     live
 */
#ifndef SABER_MEMORY_TOEPLITZ_COLUMNS_H
#define SABER_MEMORY_TOEPLITZ_COLUMNS_H

#define EARLY_KEY_BYTES (LAST * P_BYTES)

typedef struct {
    packed_poly waiting[SEEDS_EACH_ENTRY ? 0 : LAST][LAST];
    saber_poly operand;
    packed_poly spare;
    union {
        saber_poly result;
        word noise[SAMPLES_FROM_KECCAK ? 0 : LAST][SABER_WORDS(SABER_MU)];
    };
    small_vector small;
} keypair_memory;

/* Makes the operand of the term after that of A[row][column], if there is one. */
ALWAYS_INLINE void load_next_term(keypair_memory *memory, const saber_seeds *seeds, unsigned row,
                                  unsigned column) {
    const unsigned next_row = row < LAST ? row + 1 : 0, next_column = row < LAST ? column : column + 1;
    if (next_column == SABER_L) {
        return;
    }
    if (SEEDS_EACH_ENTRY || next_column == 0 || next_row == LAST) {
        load_entry(&memory->operand, seeds, next_row * SABER_L + next_column, memory->spare, false);
    } else {
        saber_unpack_residues(&memory->operand, memory->waiting[next_row][next_column - 1]);
    }
}

/* Readies the secret of the next row, and brings the stream to the end of this one. */
ALWAYS_INLINE void finish_row(keypair_memory *memory, const saber_seeds *seeds, unsigned row) {
    if (!SAMPLES_FROM_KECCAK) {
        saber_sample(memory->small[row + 1], memory->noise[row]);
    }
    UNROLLED for (unsigned column = 1; !SEEDS_EACH_ENTRY && column < SABER_L; column++) {
        word *const place = memory->waiting[row][column - 1];
        read_stream(place, seeds->hash, seek_entry(place, seeds->hash, seeds->matrix, row, column, true),
                    Q_BYTES);
    }
}

/* Starts the product with A[row][column], and does the jobs beside it. */
ALWAYS_INLINE void start_keypair_term(keypair_memory *memory, const saber_seeds *seeds, uint8_t *sk,
                                      unsigned row, unsigned column) {
    start_term(&memory->operand, memory->small[row], row);
    if (column == 0 && row < LAST) {
        finish_row(memory, seeds, row);
    }
    /* Beside products that have time left. The last entry then overwrites what this leaves in `spare`. */
    if (row == (column < LAST ? LAST : LAST - 1)) {
        write_secret_key(sk, column, memory->small[column], memory->spare);
    }
    load_next_term(memory, seeds, row, column);
}

ALWAYS_INLINE void start_keypair(keypair_memory *memory, const saber_seeds *seeds, uint8_t *sk) {
    fast_shake128_start(seeds->hash, seeds->secret, SABER_SEED_BYTES);
    UNROLLED for (unsigned j = 0; j < SABER_L; j++) {
        if (j == 0 || SAMPLES_FROM_KECCAK) {
            read_secret(memory->small[j], seeds, j, memory->spare);
        } else {
            read_noise(memory->noise[j - 1], seeds, j);
        }
    }
    seek_matrix(seeds->hash, seeds->matrix);
    load_entry(&memory->operand, seeds, 0, memory->spare, false);
    start_keypair_term(memory, seeds, sk, 0, 0);
}

ALWAYS_INLINE const saber_poly *keypair_sum(keypair_memory *memory, const saber_seeds *seeds, uint8_t *sk,
                                            unsigned i) {
    if (i > 0) {
        const size_t before = (i - 1) * P_BYTES;
        copy_whole_blocks(sk + SABER_PKE_SECRET_BYTES + before, seeds->output + before, P_BYTES);
    }
    UNROLLED for (unsigned row = 1; row < SABER_L; row++) {
        start_keypair_term(memory, seeds, sk, row, i);
    }
    if (i == LAST) {
        digest_blocks(seeds->output, 0, 1);
        wipe_blocks((word *)(&memory->result + 1),
                    (uint8_t *)(memory + 1) - (uint8_t *)(&memory->result + 1));
        digest_blocks(seeds->output, 1, DIGEST_BLOCKS(EARLY_KEY_BYTES) - 1);
    }
    vx_tstore(&memory->result);
    if (i < LAST) {
        start_keypair_term(memory, seeds, sk, 0, i + 1);
    }
    return &memory->result;
}

ALWAYS_INLINE void wipe_keypair_memory(keypair_memory *memory) {
    wipe_last_sum(&memory->result, memory + 1);
}

#endif
