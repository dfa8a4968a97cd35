#include "masking/masking.h"

#include "masking/kem.h"

#define ROW_BYTES 16 /* a word of each bank */

void mask_start(masking *m, const uint8_t *coins, mask_zeros *above, mask_zeros *last_zeros,
                uint8_t *masked_sk) {
    zero_words(m->below.words, sizeof m->below);
    zero_words(above->words, sizeof *above);
    zero_words(last_zeros->words, sizeof *last_zeros);
    m->above = above;
    m->last_zeros = last_zeros;
    m->key = masked_sk;
    copy_block(m->seed, coins);
    m->draws = 0;
}

ALWAYS_INLINE void read_row(const void *row) {
    UNROLLED for (unsigned offset = 0; offset < ROW_BYTES; offset += 4) {
        (void)((const volatile uint8_t *)row)[offset];
    }
}

SEALED void mask_forget(const masking *m) {
    read_row(&m->below);
    read_row(m->above);
    read_row(m->last_zeros);
    read_row(m->key);
    read_row(m->key + CRYPTO_MASKED_SECRETKEYBYTES - ROW_BYTES);
}
