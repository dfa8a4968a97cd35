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

#if MLDSA_SAMPLES_IN_UNIT && defined(SPONGE_GATHERS)
#define MLDSA_GATHERS 1
#else
#define MLDSA_GATHERS 0
#endif

/* The unit's products need the kernels of halfwords.h, whose portable forms only `lean` is content with. */
#if defined(VX_HAS_TOEPLITZ) && (defined(VX_PROVIDES_mldsa_lower_row) || defined(MLDSA_LEAN))
#define MLDSA_MULTIPLIES_IN_UNIT 1
#else
#define MLDSA_MULTIPLIES_IN_UNIT 0
#endif

/* The matrix is gathered between the kernels of passes.h, which have no portable forms. */
#if MLDSA_GATHERS && MLDSA_MULTIPLIES_IN_UNIT && defined(VX_PROVIDES_mldsa_dot_pair) && !defined(MLDSA_LEAN)
#define MLDSA_SAMPLES_AHEAD 1
#else
#define MLDSA_SAMPLES_AHEAD 0
#endif

#endif
