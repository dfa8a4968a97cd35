/*
 * The steps that multiply by the challenge c. Each of the two files in challenge/ gives all of this:
 *
 *   mldsa_challenge      c, as that file's products need it
 *   mldsa_signing_key    s1, s2 and t0, likewise
 *   mldsa_parts          a row of w, for the checks; in the end, its `hints` hold a bit a coefficient
 *   mldsa_product        room for one product, which is free between steps
 *   mldsa_offsets        what recover_row needs beside c
 *
 *   set_challenge(c, c_tilde)                       algorithm 29
 *   forget_challenge()                              erases whatever is kept outside RAM
 *
 * Signing. An attempt takes the last three in this order, each for every index in turn, and may stop early.
 *
 *   expand_signing_key(key, sk, index)              for every index below k + l
 *   split_row(parts, w1, w)                         also packs w1
 *   subtract_c_s2(c, key, product, parts, i)        1 if a low part reaches gamma2 - beta, and else 0
 *   add_c_s1(c, key, product, y, j)                 turns y into z; 1 if it reaches gamma1 - beta, else 0
 *   find_hints(c, key, products, parts, i)          their number, or more than omega if c t0 is too large;
 *                                                   it takes two products
 *
 * Verification. It takes the first once, and the last two for every row in turn.
 *
 *   begin_recovery(c, pk)
 *   find_offsets(offsets, c)
 *   recover_row(c, offsets, products, w, pk, i)     from a row of A z in w, to A z - 2^d c t1 within 7/8 q;
 *                                                   it takes RECOVERY_PRODUCTS products, and a transform if
 *                                                   it RECOVERS_FROM_TRANSFORM
 *   pack_high_bits(w1, w)                           of a w within 15/16 q, which it may destroy
 */
#ifndef MLDSA_CHALLENGE_H
#define MLDSA_CHALLENGE_H

#include "mldsa/sample.h"

#if defined(MLDSA_LEAN) || MLDSA_MULTIPLIES_IN_UNIT
#include "mldsa/challenge/halfwords.h"
#else
#include "mldsa/challenge/transforms.h"
#endif

#endif
