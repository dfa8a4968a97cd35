/*
 * Memory strategies. pke.c needs four kinds of sums of products. A strategy decides in which order their
 * terms are made and what is kept meanwhile. Each is one file in memory/, and gives what follows.
 *
 * keypair_memory     For b = A^T s.
 *   start_keypair(memory, seeds, sk)
 *   keypair_sum(memory, seeds, sk, i)    b[i], for i = 0, 1, ... in turn. s[i] is in sk by then.
 *
 * encryption_memory  For v' = b . s', and then b' = A s'.
 *   message_sum(memory, seeds, pk)       v'
 *   row_sum(memory, seeds, i)            b'[i], for i = 0, 1, ... in turn.
 *
 *                    For v = b' . s. The caller may hash between the two calls.
 *   start_decryption(memory, ct, sk)
 *   decryption_sum(memory)               v
 *
 * A sum, and the memory's member `spare`, are the caller's until its next call. The caller unrolls its loops,
 * so each i is a constant.
 *
 * multiply_matrix(out, a, s, rank)       For `bench --kernels`: a s by the steps of row_sum. The rank is a
 *                                        constant, 1 or SABER_L.
 */
#ifndef SABER_MEMORY_H
#define SABER_MEMORY_H

#include "saber/parts.h"

#if defined(SABER_TOEPLITZ)
#include "saber/memory/toeplitz.h"
#elif defined(SABER_PLUS) && SABER_L == 2
#include "saber/memory/fast.h"
#elif defined(SABER_PLUS) && SABER_L == 3
#include "saber/memory/columns.h"
#elif defined(SABER_PLUS) || (defined(SABER_LEAN) && !defined(VX_PROVIDES_saber_multiply_finish))
#include "saber/memory/one_secret.h"
#elif defined(SABER_LEAN)
#include "saber/memory/lean.h"
#elif defined(VX_PROVIDES_saber_multiply_row)
#include "saber/memory/rows.h"
#else
#include "saber/memory/fast.h"
#endif

#endif
