/* Which work goes to a unit. None does if that would pass by a kernel of the implementation. */
#ifndef MLDSA_UNITS_H
#define MLDSA_UNITS_H

#include <vexsaber/kernels.h>

#include "hash/sampling.h"

#if defined(SPONGE_SAMPLES) && !defined(VX_PROVIDES_mldsa_reject) &&                                         \
    !defined(VX_PROVIDES_mldsa_reject_nibbles)
#define MLDSA_SAMPLES_IN_UNIT 1
#else
#define MLDSA_SAMPLES_IN_UNIT 0
#endif

#if MLDSA_SAMPLES_IN_UNIT && defined(VX_PROVIDES_mldsa_intt_sampling)
#define MLDSA_OVERLAPS_SAMPLING 1
#else
#define MLDSA_OVERLAPS_SAMPLING 0
#endif

/* The unit's products need the kernels of halfwords.h, whose portable forms only `lean` is content with. */
#if defined(VX_HAS_TOEPLITZ) && (defined(VX_PROVIDES_mldsa_split) || defined(MLDSA_LEAN))
#define MLDSA_MULTIPLIES_IN_UNIT 1
#else
#define MLDSA_MULTIPLIES_IN_UNIT 0
#endif

#endif
