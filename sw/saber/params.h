/* The round-3 parameter sets. The build defines SABER_L: 2 LightSaber, 3 Saber, 4 FireSaber. */
#ifndef SABER_PARAMS_H
#define SABER_PARAMS_H

#if SABER_L == 2
#define SABER_MU 10
#define SABER_ET 3
#elif SABER_L == 3
#define SABER_MU 8
#define SABER_ET 4
#elif SABER_L == 4
#define SABER_MU 6
#define SABER_ET 6
#else
#error "define SABER_L as 2, 3 or 4"
#endif

#define SABER_N 256
#define SABER_EQ 13
#define SABER_EP 10

/* The rounding constants. */
#define SABER_H1 (1 << (SABER_EQ - SABER_EP - 1))
#define SABER_H2 ((1 << (SABER_EP - 2)) - (1 << (SABER_EP - SABER_ET - 1)) + SABER_H1)

/* The size of one polynomial at `width` bits a coefficient. */
#define SABER_BYTES(width) (SABER_N / 8 * (width))
#define SABER_WORDS(width) (SABER_N / 32 * (width))

/* Seeds, messages, hashes and shared secrets. */
#define SABER_SEED_BYTES 32

#define SABER_PKE_SECRET_BYTES (SABER_L * SABER_BYTES(SABER_EQ))
#define SABER_ROUNDED_BYTES (SABER_L * SABER_BYTES(SABER_EP))

#endif
