/* The name under which code from pqm4, PQClean and NIST's submissions looks for randombytes. */
#ifndef COMPAT_RANDOMBYTES_H
#define COMPAT_RANDOMBYTES_H

#include <stddef.h>
#include <stdint.h>

/* A macro as in PQClean, since some code has declared the function already, with NIST's wider length. */
#ifndef randombytes
#define randombytes vx_declared_randombytes
int randombytes(uint8_t *out, size_t length) __asm__("randombytes");
#else
#include "common/randombytes.h"
#endif

#endif
