/* FIPS 204, table 1. Compile with MLDSA_K = 4, 6 or 8. */
#ifndef MLDSA_PARAMS_H
#define MLDSA_PARAMS_H

#if MLDSA_K != 4 && MLDSA_K != 6 && MLDSA_K != 8
#error "MLDSA_K must be 4, 6 or 8"
#endif
#define MLDSA_BY_SET(for_44, for_65, for_87) (MLDSA_K == 4 ? (for_44) : MLDSA_K == 6 ? (for_65) : (for_87))

#define MLDSA_N 256
#define MLDSA_Q 8380417
#define MLDSA_Q_INVERSE 58728449u /* modulo 2^32 */
#define MLDSA_D 13
#define MLDSA_L MLDSA_BY_SET(4, 5, 7)
#define MLDSA_ETA MLDSA_BY_SET(2, 4, 2)
#define MLDSA_TAU MLDSA_BY_SET(39, 49, 60)
#define MLDSA_OMEGA MLDSA_BY_SET(80, 55, 75)
#define MLDSA_BETA (MLDSA_TAU * MLDSA_ETA)
#define MLDSA_GAMMA1 (1 << (MLDSA_Z_BITS - 1))
#define MLDSA_GAMMA2 ((MLDSA_Q - 1) / (2 * MLDSA_W1_VALUES))
#define MLDSA_C_T0_CAN_EXCEED ((MLDSA_TAU << (MLDSA_D - 1)) >= MLDSA_GAMMA2) /* only in ML-DSA-44 */

#define MLDSA_W1_VALUES MLDSA_BY_SET(44, 16, 16)
#define MLDSA_W1_BITS MLDSA_BY_SET(6, 4, 4)
#define MLDSA_Z_BITS MLDSA_BY_SET(18, 20, 20)
#define MLDSA_ETA_BITS MLDSA_BY_SET(3, 4, 3)
#define MLDSA_T1_BITS 10

#define MLDSA_SEED_BYTES 32
#define MLDSA_HASH_BYTES 64
#define MLDSA_CHALLENGE_BYTES (8 * MLDSA_K)
#define MLDSA_BYTES(width) (MLDSA_N * (width) / 8)
#define MLDSA_WORDS(width) (MLDSA_N * (width) / 32)

/* Where the parts of keys and signatures start: algorithms 22, 24 and 26. */
#define MLDSA_PK_T1 MLDSA_SEED_BYTES
#define MLDSA_SK_KEY MLDSA_SEED_BYTES
#define MLDSA_SK_PUBLIC_HASH (2 * MLDSA_SEED_BYTES)
#define MLDSA_SK_S (MLDSA_SK_PUBLIC_HASH + MLDSA_HASH_BYTES)
#define MLDSA_SK_T0 (MLDSA_SK_S + (MLDSA_L + MLDSA_K) * MLDSA_BYTES(MLDSA_ETA_BITS))
#define MLDSA_SIGNATURE_Z MLDSA_CHALLENGE_BYTES
#define MLDSA_SIGNATURE_HINTS (MLDSA_SIGNATURE_Z + MLDSA_L * MLDSA_BYTES(MLDSA_Z_BITS))

#endif
