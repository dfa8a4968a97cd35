/*
 * A public function of the library claims the units before it uses one, and releases them as it returns:
 *
 *     vx_units *const interrupted = CLAIM_UNITS();
 *     ...
 *     release_units(interrupted);
 *
 * If they are in use, the caller is a handler that has interrupted another such function. That one's state
 * then waits on the stack. So code that runs under a claim calls no public function, but those of
 * hash/fast.h.
 */
#ifndef COMMON_CLAIM_H
#define COMMON_CLAIM_H

#include "common/secret.h"
#include "hash/keccak.h"
#include "platform/units.h"

#if VX_UNITS_HOLD_STATE

/* A macro, as the room must be in the caller's frame. Only a call that interrupts another takes it. */
#define CLAIM_UNITS()                                                                                        \
    claim_units(__builtin_expect(vx_units_in_use, 0) ? __builtin_alloca(sizeof(vx_units)) : NULL)

ALWAYS_INLINE vx_units *claim_units(vx_units *room) {
    if (room) {
        vx_save_units(room);
    }
    vx_units_in_use = 1;
    return room;
}

ALWAYS_INLINE void release_units(vx_units *interrupted) {
    if (__builtin_expect(interrupted != NULL, 0)) {
        vx_restore_units(interrupted);
        wipe(interrupted, sizeof *interrupted);
    } else {
        vx_units_in_use = 0;
        keccak_forget();
    }
}

#else

#define CLAIM_UNITS() NULL

ALWAYS_INLINE void release_units(vx_units *interrupted) {
    (void)interrupted;
}

#endif

/* For a function that only hashes: software leaves the units alone. */
#ifdef KECCAK_IN_UNIT
#define CLAIM_KECCAK() CLAIM_UNITS()
#define release_keccak(interrupted) release_units(interrupted)
#else
#define CLAIM_KECCAK() NULL
#define release_keccak(interrupted) (void)(interrupted)
#endif

#endif
