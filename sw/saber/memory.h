/*
 * Memory strategies. pke.h needs four kinds of sums of products. A strategy decides in which order their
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
 *
 * A strategy that multiplies in the background has time for more, and says so by defining these.
 *
 * clear_multiplier()      Erases what a unit holds, after the last sum of an operation.
 * EARLY_KEY_BYTES         So much of pk is in sk, and its whole blocks are in a digest, at the last sum.
 * EARLY_CIPHERTEXT_BYTES  The whole blocks of so much of seeds->output are in a digest at the last sum.
 * DECRYPTION_BLOCKS       So many blocks of ct are in a digest after start_decryption.
 * KEEPS_MEMORY            The memory lies in the frame of the public function. So it lasts from one step of
 *                         the KEM to the next, and wipe_traces spends no time on it. The strategy then gives
 *   prepare_encryption(memory, pk)       What message_sum needs of pk at once. It may precede decryption_sum.
 *   hash_and_prepare(memory, hash, pk)   The same, and H(pk).
 *   wipe_keypair_memory(memory)          After clear_multiplier, these leave only what is public.
 *   wipe_encryption_memory(memory, has_compared)
 */
#ifndef SABER_MEMORY_H
#define SABER_MEMORY_H

#include "saber/api.h"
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

#ifndef clear_multiplier
#define clear_multiplier() ((void)0)
#endif
#ifndef EARLY_KEY_BYTES
#define EARLY_KEY_BYTES 0
#endif
#ifndef EARLY_CIPHERTEXT_BYTES
#define EARLY_CIPHERTEXT_BYTES 0
#endif
#ifndef DECRYPTION_BLOCKS
#define DECRYPTION_BLOCKS 0
#endif

#ifndef KEEPS_MEMORY
#define KEEPS_MEMORY false
#define prepare_encryption(memory, pk) ((void)0)
#define hash_and_prepare(memory, hash, pk) fast_sha3_256(hash, pk, CRYPTO_PUBLICKEYBYTES)
#define wipe_keypair_memory(memory) ((void)0)
#define wipe_encryption_memory(memory, has_compared) ((void)(memory), (void)(has_compared))
#endif

#endif
