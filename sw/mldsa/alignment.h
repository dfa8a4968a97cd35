/*
 * The fused steps of poly.h demand word-aligned strings, and these make the copies for that. Our vector forms
 * need none. Their generator says so with an empty function, mldsa_steps_take_any_address, which the build
 * leaves out if it leaves out any of them.
 */
#ifndef MLDSA_ALIGNMENT_H
#define MLDSA_ALIGNMENT_H

#include <vexsaber/kernels.h>

#include "common/bytes.h"

#ifdef VX_PROVIDES_mldsa_steps_take_any_address
#define STEPS_TAKE_ANY_ADDRESS true
#else
#define STEPS_TAKE_ANY_ADDRESS false
#endif

ALWAYS_INLINE const word *step_input(const uint8_t *in, word *spare, size_t length) {
    return STEPS_TAKE_ANY_ADDRESS ? (const word *)in : aligned_input(in, spare, length);
}

ALWAYS_INLINE word *step_output(uint8_t *out, word *spare) {
    return STEPS_TAKE_ANY_ADDRESS ? (word *)out : aligned_output(out, spare);
}

ALWAYS_INLINE void commit_step_output(uint8_t *out, const word *spare, size_t length) {
    if (!STEPS_TAKE_ANY_ADDRESS) {
        commit_output(out, spare, length);
    }
}

#endif
