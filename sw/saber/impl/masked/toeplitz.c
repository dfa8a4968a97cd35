/*
 * product.h on the Toeplitz unit. The public operand is the small one, a signed nibble at a time. The
 * generator gives load_term_13 and load_term_10.
 */
#include "masking/planes.h"
#include "saber/impl/masked/product.h"
#include "saber/memory.h"

void prepare_share(prepared_share *out, const saber_poly share[SABER_L]) {
    *out = share;
}

/* Each digit's sum is shifted and added while the next grows. */
void multiply_share(saber_poly *out, const public_term row[SABER_L], const prepared_share *share,
                    unsigned bits) {
    saber_poly part;
    ROLLED for (unsigned digit = 0; digit < DIGITS(bits); digit++) {
        UNROLLED for (unsigned j = 0; j < SABER_L; j++) {
            start_term(*share + j, row[j].digits[digit], j);
            if (j == 0 && digit > 1) {
                mask_accumulate(out, &part, 1 << 4 * (digit - 1));
            }
        }
        vx_tstore(digit == 0 ? out : &part);
    }
    clear_multiplier();
    mask_accumulate(out, &part, 1 << 4 * (DIGITS(bits) - 1));
}
