/* FIPS 203, table 2. Compile with MLKEM_K = 2, 3 or 4. */
#ifndef MLKEM_PARAMS_H
#define MLKEM_PARAMS_H

#if MLKEM_K < 2 || MLKEM_K > 4
#error "MLKEM_K must be 2, 3 or 4"
#endif

#define MLKEM_N 256
#define MLKEM_Q 3329
#define MLKEM_ETA1 (MLKEM_K == 2 ? 3 : 2)
#define MLKEM_ETA2 2
#define MLKEM_DU (MLKEM_K == 4 ? 11 : 10)
#define MLKEM_DV (MLKEM_K == 4 ? 5 : 4)

#define MLKEM_SEED_BYTES 32
#define MLKEM_BYTES(width) (MLKEM_N * (width) / 8)
#define MLKEM_VECTOR_BYTES(width) (MLKEM_K * MLKEM_BYTES(width))
#define MLKEM_EK_BYTES (MLKEM_VECTOR_BYTES(12) + MLKEM_SEED_BYTES)

#endif
